// The attributes that a description may list after its fields.
#pragma once

#include <array>
#include <cstdint>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "quire/core/detail/function.hpp"
#include "quire/core/detail/per_module.hpp"
#include "quire/core/error.hpp"

namespace quire {

class SavedValue;

/// An area of a program that components belong to. Make your own with `constexpr quire::Domain ai{"ai"};`.
/// Two domains with one name are the same.
class Domain {
 public:
  static constexpr std::size_t max_name_length = 31;

  /// A name longer than max_name_length is a compile error, or at run time a failure.
  constexpr explicit Domain(std::string_view name) {
    if (name.size() > max_name_length) name_is_too_long(name);
    for (std::size_t i = 0; i < name.size(); ++i) name_[i] = name[i];
  }

  [[nodiscard]] constexpr std::string_view name() const noexcept { return name_.data(); }
  friend constexpr bool operator==(const Domain&, const Domain&) noexcept = default;

  static const Domain spatial, render, physics, audio, ui;

 private:
  [[noreturn]] static void name_is_too_long(std::string_view name);

  std::array<char, max_name_length + 1> name_{};
};

inline constexpr Domain Domain::spatial{"spatial"};
inline constexpr Domain Domain::render{"render"};
inline constexpr Domain Domain::physics{"physics"};
inline constexpr Domain Domain::audio{"audio"};
inline constexpr Domain Domain::ui{"ui"};

/// A field that older files know by another name.
struct RenamedField {
  std::string from;
  std::string to;

  friend bool operator==(const RenamedField&, const RenamedField&) = default;
};

/// How finely clients get the floating-point numbers of a field, or with an empty `field` those of the whole component.
struct FieldPrecision {
  std::string field;
  double step = 0;

  friend bool operator==(const FieldPrecision&, const FieldPrecision&) = default;
};

/// The attributes of one component, as the registry holds them.
struct Attributes {
  bool pooled = false;
  bool move_only = false;
  bool debuggable = false;
  bool resource_only = false;
  bool exclusive = false;
  bool acyclic = false;
  bool cascade = false;
  std::vector<Domain> domains{};
  bool transient = false;
  std::vector<std::string> formerly{};
  std::vector<RenamedField> renamed{};
  std::uint32_t version = 0;
  bool replicated = false;
  bool owner_only = false;
  bool predicted = false;
  bool guest_visible = false;
  bool guest_readonly = false;
  bool entity_only = false;
  bool external = false;
  /// Transient only because its manifest does not say Store, so a save does not leave it out unasked.
  bool lacks_store = false;
  /// Snapshots and files hold it, but it is no part of the game, so checksums do not count it.
  bool uncounted = false;
  bool symmetric = false;
  /// Set by quire::needs and by ComponentDeclaration::needs. ComponentId::needs lists them.
  bool has_needs = false;
  bool interpolated = false;
  std::vector<FieldPrecision> precision{};
  /// The fields that are angles in radians.
  std::vector<std::string> angles{};

  friend bool operator==(const Attributes&, const Attributes&) = default;
};

namespace detail {

using Migration = Function<Result<void>(void* value, const SavedValue& old)>;

/// What the attributes of a description write to.
struct Traits {
  Attributes attributes;
  void (*make_default)(void* memory) = nullptr;
  Migration migrate;
  /// A declaration made at run time may stand for the same component.
  bool shared = false;
};

struct Attribute {};

template <bool Attributes::* Member, bool Value = true>
struct Flag : Attribute {
  template <class T>
  void apply(Traits& traits) const {
    traits.attributes.*Member = Value;
  }
};

struct External : Flag<&Attributes::pooled> {
  template <class T>
  void apply(Traits& traits) const {
    traits.attributes.pooled = traits.attributes.external = true;
  }
};

/// For generated descriptions.
inline constexpr Flag<&Attributes::lacks_store> lacks_store{};
/// For the library's own records.
inline constexpr Flag<&Attributes::uncounted> uncounted{};

struct HasNeeds : Flag<&Attributes::has_needs> {};
template <class... Ts>
struct Needs : HasNeeds {
  static_assert(sizeof...(Ts) != 0, "quire: needs takes at least one component, as in quire::needs<Transform>");
};

struct Unchecked : Attribute {
  template <class T>
  void apply(Traits& /*traits*/) const {}
};

/// For generated descriptions.
struct Generated : Attribute {
  template <class T>
  void apply(Traits& traits) const {
    traits.shared = true;
  }
};

template <std::size_t N>
struct InDomain : Attribute {
  std::array<Domain, N> domains;

  template <class T>
  void apply(Traits& traits) const {
    for (const Domain& domain : domains) traits.attributes.domains.push_back(domain);
  }
};

struct MakesDefault : Attribute {};

template <class F>
struct MakeDefault : MakesDefault {
  F make;

  template <class T>
  QUIRE_DETAIL_PER_MODULE void apply(Traits& traits) const {
    static const F kept = make;
    traits.make_default = [](void* memory) {
      if constexpr (std::is_same_v<std::remove_cvref_t<decltype(kept())>, T>) {
        ::new (memory) T(kept());
      } else {
        ::new (memory) T{kept()};  // the bare value of a QUIRE_COMPONENTS entry
      }
    };
  }
};

struct Formerly : Attribute {
  std::string_view name;

  template <class T>
  void apply(Traits& traits) const {
    traits.attributes.formerly.emplace_back(name);
  }
};

struct WithPrecision : Attribute {
  std::string_view field;
  double step;

  template <class T>
  void apply(Traits& traits) const {
    traits.attributes.precision.push_back({std::string(field), step});
  }
};

struct IsAngle : Attribute {
  std::string_view field;

  template <class T>
  void apply(Traits& traits) const {
    traits.attributes.angles.emplace_back(field);
  }
};

/// Marks the attributes that a reader needs wherever the type appears, inside other values too.
struct Evolves : Attribute {};

struct Renamed : Evolves {
  std::string_view from;
  std::string_view to;

  template <class T>
  void apply(Traits& traits) const {
    traits.attributes.renamed.push_back({std::string(from), std::string(to)});
  }
};

struct BareVersion : Evolves {
  std::uint32_t number;

  template <class T>
  void apply(Traits& traits) const {
    traits.attributes.version = number;
  }
};

template <class F>
struct Version : Evolves {
  std::uint32_t number;
  F migrate;

  template <class T>
  void apply(Traits& traits) const {
    static_assert(std::is_invocable_v<const F&, T&, const SavedValue&>,
                  "quire: a migration takes (T& value, const quire::SavedValue& old)");
    traits.attributes.version = number;
    traits.migrate = [run = migrate](void* value, const SavedValue& old) -> Result<void> {
      if constexpr (std::is_void_v<std::invoke_result_t<const F&, T&, const SavedValue&>>) {
        run(*static_cast<T*>(value), old);
        return {};
      } else {
        return run(*static_cast<T*>(value), old);
      }
    };
  }
};

}  // namespace detail

/// Lives in a sparse set instead of in pages, so adding and removing it moves no other component.
inline constexpr detail::Flag<&Attributes::pooled> pooled{};
/// Never copied: prefabs and snapshots refuse it by name. Also needed by a type whose copy constructor is declared
/// but does not compile, such as one that skips a vector of unique_ptr.
inline constexpr detail::Flag<&Attributes::move_only> move_only{};
/// World::describe prints the component's value, and not only its name.
inline constexpr detail::Flag<&Attributes::debuggable> debuggable{};
/// Left out of files and of checksums. As a resource, it keeps its value through a load.
inline constexpr detail::Flag<&Attributes::transient> transient{};
/// Belongs to something outside the simulation, such as a renderer or a body in a physics engine. Files, checksums,
/// snapshots and prefabs leave it out. As a resource it stays through a restore or a load. As a component it is pooled,
/// stays on an entity that lives through a restore, and otherwise goes, with on_remove.
inline constexpr detail::External external{};
/// A server sends it to its clients: on entities that have a NetworkIdentity, as a relation, and as a resource.
inline constexpr detail::Flag<&Attributes::replicated> replicated{};
/// Replicated, but only to the client that has authority over the entity.
inline constexpr detail::Flag<&Attributes::owner_only> owner_only{};
/// Replicated, and Client::rewind puts it back to the server's value.
inline constexpr detail::Flag<&Attributes::predicted> predicted{};
/// Client::sample and Server::as_seen_by blend its floating-point numbers from one tick to the next.
inline constexpr detail::Flag<&Attributes::interpolated> interpolated{};
/// Scripts and other guests may read and write it. With neither this nor guest_readonly, only the host knows of it.
inline constexpr detail::Flag<&Attributes::guest_visible> guest_visible{};
/// Guests may read it and not write it, even if it is guest_visible too.
inline constexpr detail::Flag<&Attributes::guest_readonly> guest_readonly{};
/// Putting it on an entity is a failure.
inline constexpr detail::Flag<&Attributes::resource_only> resource_only{};
/// Making it a resource is a failure.
inline constexpr detail::Flag<&Attributes::entity_only> entity_only{};
/// A resource or on entities, which is also the default.
inline constexpr detail::Flag<&Attributes::resource_only, false> maybe_resource{};
/// As a relation, a source has one target: a new one replaces the old.
inline constexpr detail::Flag<&Attributes::exclusive> exclusive{};
/// As a relation, a link that would close a cycle is refused.
inline constexpr detail::Flag<&Attributes::acyclic> acyclic{};
/// As a relation, sources die with their target.
inline constexpr detail::Flag<&Attributes::cascade> cascade{};
/// As a relation, a link goes both ways: the two directions are made and broken together, and share one value.
inline constexpr detail::Flag<&Attributes::symmetric> symmetric{};
/// Inserting the component also inserts the default of each of Ts that is absent, and of all that those need, in the
/// same change and before any hook. A cycle of needs is a failure.
template <class... Ts>
inline constexpr detail::Needs<Ts...> needs{};
/// Turns off the check that every member is listed or skipped, and the need for QUIRE_FRIEND. For a type that cannot be
/// edited, or one with an anonymous union.
inline constexpr detail::Unchecked unchecked_members{};

template <class... Domains>
  requires(std::is_same_v<Domains, Domain> && ...)
[[nodiscard]] constexpr detail::InDomain<sizeof...(Domains)> in_domain(const Domains&... domains) {
  return {{}, {domains...}};
}

/// `make()` returns the value that add<T> and ensure<T> insert.
template <class F>
[[nodiscard]] constexpr detail::MakeDefault<F> make_default(F make) {
  return {{}, std::move(make)};
}

/// Clients get the component's floating-point numbers to within half of `step`, which takes fewer bytes. For a glm
/// quaternion it is in radians. The server, files and snapshots keep exact values.
[[nodiscard]] constexpr detail::WithPrecision precision(double step) { return {{}, {}, step}; }
/// The precision of one field, such as "heading" or "arm.length", in place of the whole component's. 0 is exact.
[[nodiscard]] constexpr detail::WithPrecision precision(std::string_view field, double step) {
  return {{}, field, step};
}

/// The field is an angle in radians, so `interpolated` turns it the short way.
[[nodiscard]] constexpr detail::IsAngle angle(std::string_view field) { return {{}, field}; }

/// Older files know the component by this name. List it once for each name that the component has had.
[[nodiscard]] constexpr detail::Formerly formerly(std::string_view name) { return {{}, name}; }

/// Older files know the field `to` as `from`. A field that is renamed again takes a second of these.
[[nodiscard]] constexpr detail::Renamed renamed(std::string_view from, std::string_view to) { return {{}, from, to}; }

/// For a change of meaning. A type without this is at version 0. A value that was saved under a lower version gets
/// the fields that still match, and then goes to `migrate(T& value, const SavedValue& old)`, which returns nothing or
/// a Result<void>. What `migrate` reads from `old` with success no longer counts as lost.
template <class F>
[[nodiscard]] constexpr detail::Version<F> version(std::uint32_t number, F migrate) {
  return {{}, number, std::move(migrate)};
}

/// A version with no migration. Older values load by their fields, and older programs refuse the new ones.
[[nodiscard]] constexpr detail::BareVersion version(std::uint32_t number) { return {{}, number}; }

}  // namespace quire
