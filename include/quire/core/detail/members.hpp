// The list of bases and members that a description leaves behind.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>

#include "quire/core/detail/description.hpp"

namespace quire::detail {

/// The bytes of a type that one entry of its list accounts for.
struct Extent {
  std::string_view name{};
  std::size_t offset = 0;
  std::size_t size = 0;
  std::size_t alignment = 1;
  /// False where C++ does not tell: for a bit-field, a reference, and the base of an abstract class.
  bool placed = false;
};

template <class Member, bool Listed>
struct MemberEntry {
  using Type = Member;
  static constexpr bool is_base = false;
  static constexpr bool is_listed = Listed;

  Extent extent;
};

/// `Cast` turns a pointer to the derived type into one to the base, which may be private.
template <class Base, class Cast>
struct BaseEntry {
  using Type = Base;
  static constexpr bool is_base = true;
  static constexpr bool is_listed = true;

  static constexpr const Base* within(const auto* derived) { return Cast{}(derived); }

  Extent extent;
};

template <class Member, bool Listed = true>
constexpr MemberEntry<Member, Listed> member_entry(std::string_view name, std::size_t offset, std::size_t alignment) {
  return {{name, offset, sizeof(Member), alignment, true}};  // NOLINT(bugprone-sizeof-expression)
}

template <class Base, class Cast>
constexpr BaseEntry<Base, Cast> base_entry(Cast /*cast*/) {
  return {};
}

/// In place of a binding, for a list that was generated with its type and so cannot miss anything.
struct Trusted {};
/// In place of a binding, for a list with no entries.
struct NoBinding {};

/// `Binding` is a callable that compiles only for a value with as many members as there are entries.
template <class Binding, class... Entries>
struct Members {
  static constexpr bool has_bases = (Entries::is_base || ...);

  std::array<Extent, sizeof...(Entries)> extents;
};

template <class Binding, class... Entries>
constexpr Members<Binding, Entries...> member_list(Binding /*binding*/, const Entries&... entries) {
  return {{entries.extent...}};
}

/// A base that is not described has an empty list.
template <class T>
inline constexpr auto members_of = member_list(NoBinding{});
template <Described T>
inline constexpr auto members_of<T> = quire_fields(TypeTag<T>{})(TypeTag<T>{});

template <class T>
concept Befriended = requires { quire_is_friend(TypeTag<T>{}); };

/// False if the list is not even looked at, since its names may be private.
template <class T>
inline constexpr bool may_list_members = std::is_aggregate_v<T> || Befriended<T> || DescriptionOf<T>::is_unchecked;

/// Room for a T that is never made. Comparing addresses in it gives the offsets that offsetof cannot.
template <class T>
union Unmade {
  constexpr Unmade() {}
  constexpr ~Unmade() {}  // NOLINT(modernize-use-equals-default): that would delete it

  template <class Part>
  [[nodiscard]] constexpr std::size_t offset_of(const Part* part) const {
    constexpr std::size_t step = alignof(Part) < alignof(T) ? alignof(Part) : alignof(T);
    std::size_t offset = 0;
    while (static_cast<const void*>(&bytes[offset]) != static_cast<const void*>(part)) offset += step;
    return offset;
  }

  char none{};
  char bytes[sizeof(T)];  // NOLINT(modernize-avoid-c-arrays): a member function could not be called on it
  T value;
};

// Clang takes no such union as a literal type. Its address is a constant all the same.
#ifdef __clang__
template <class T>
[[clang::no_destroy]] inline const Unmade<T> unmade;
#else
template <class T>
inline constexpr Unmade<T> unmade;
#endif

/// How many members the list has, with those of its bases.
template <bool WithSkipped, class Binding, class... Entries>
constexpr std::size_t count_members(const Members<Binding, Entries...>& /*members*/) {
  [[maybe_unused]] const auto count = []<class Entry>(TypeTag<Entry>) -> std::size_t {
    if constexpr (Entry::is_base) {
      return count_members<WithSkipped>(members_of<typename Entry::Type>);
    } else {
      return WithSkipped || Entry::is_listed ? 1 : 0;
    }
  };
  return (std::size_t{0} + ... + count(TypeTag<Entries>{}));
}

/// True if neither the type nor any base in its list says unchecked_members.
template <class T>
constexpr bool is_checked() {
  return []<class Binding, class... Entries>(const Members<Binding, Entries...>&) {
    return !DescriptionOf<T>::is_unchecked &&
           (is_checked<std::conditional_t<Entries::is_base, typename Entries::Type, NoBinding>>() && ...);
  }(members_of<T>);
}

}  // namespace quire::detail
