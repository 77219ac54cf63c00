// Generates the TypeInfo of a C++ type at compile time.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "quire/core/detail/copying.hpp"
#include "quire/core/detail/enum_description.hpp"
#include "quire/core/detail/member_check.hpp"
#include "quire/core/detail/shapes.hpp"
#include "quire/core/type_info.hpp"

namespace quire {
namespace detail {

/// May be copied byte by byte, and needs no destructor.
template <class T>
inline constexpr bool is_trivial = std::is_trivially_copyable_v<T> && std::is_trivially_destructible_v<T>;

template <class T>
// NOLINTNEXTLINE(bugprone-sizeof-expression)
inline constexpr bool is_tag = std::is_empty_v<T> && is_trivial<T> && sizeof(T) == 1;

// The lifetime functions of a trivial type need only its size, so all such types share these.
void copy_bytes(const TypeInfo& type, void* memory, const void* source);
void move_bytes(const TypeInfo& type, void* memory, void* source);
void destroy_nothing(const TypeInfo& type, void* value) noexcept;
/// The copy of a type that has no copy constructor because it holds a unique_ptr.
void construct_and_copy_listed(const TypeInfo& type, void* memory, const void* source);

template <class T>
void replace(T& target, T& source) {
  if constexpr (std::is_move_assignable_v<T>) {
    target = std::move(source);
  } else {
    // Nothing could mend the gap that a throw would leave between these two steps.
    [&]() noexcept {  // NOLINT(bugprone-exception-escape)
      target.~T();
      ::new (static_cast<void*>(std::addressof(target))) T(std::move(source));
    }();
  }
}

/// Gives a C array the constructors that it lacks.
template <class Array>
struct WrappedArray {
  Array value;
};

template <class Type, bool Copy>
consteval Lifetime lifetime_of() {
  using T = std::conditional_t<std::is_array_v<Type>, WrappedArray<Type>, Type>;
  Lifetime lifetime;
  if constexpr (std::is_default_constructible_v<T>) {
    lifetime.construct = [](const TypeInfo&, void* memory) { ::new (memory) T(); };
  }
  if constexpr (is_trivial<T>) {
    lifetime.copy_construct = Copy ? &copy_bytes : nullptr;
    lifetime.move_construct = &move_bytes;
    lifetime.move_assign = &move_bytes;
    lifetime.destroy = &destroy_nothing;
  } else {
    if constexpr (Copy) {
      lifetime.copy_construct = [](const TypeInfo&, void* memory, const void* source) {
        ::new (memory) T(*static_cast<const T*>(source));
      };
    }
    if constexpr (std::is_move_constructible_v<T>) {
      lifetime.move_construct = [](const TypeInfo&, void* memory, void* source) {
        ::new (memory) T(std::move(*static_cast<T*>(source)));
      };
      lifetime.move_assign = [](const TypeInfo&, void* target, void* source) {
        replace(*static_cast<T*>(target), *static_cast<T*>(source));
      };
    }
    lifetime.destroy = [](const TypeInfo&, void* value) noexcept { static_cast<T*>(value)->~T(); };
  }
  return lifetime;
}

template <class T>
consteval ContainerAccess codec_access() {
  using Stored = typename CodecOf<T>::Stored;
  using Decoded = decltype(CodecOf<T>::decode(std::declval<Stored>()));
  ContainerAccess access;
  access.may_refuse = std::is_same_v<Decoded, Result<T>>;
  access.encode = [](const void* value, void* memory) {
    ::new (memory) Stored(CodecOf<T>::encode(*static_cast<const T*>(value)));
  };
  access.decode = [](void* value, void* stored) -> Result<void> {
    if constexpr (std::is_same_v<Decoded, Result<T>>) {
      Result<T> decoded = CodecOf<T>::decode(std::move(*static_cast<Stored*>(stored)));
      if (!decoded) return decoded.error();
      replace(*static_cast<T*>(value), *decoded);
    } else {
      T decoded = CodecOf<T>::decode(std::move(*static_cast<Stored*>(stored)));
      replace(*static_cast<T*>(value), decoded);
    }
    return {};
  };
  if constexpr (HasShape<T> && Set<T>) {
    access.size = [](const void* self) -> std::size_t { return static_cast<const T*>(self)->size(); };
  }
  return access;
}

template <std::size_t I, class Alternative, class T>
void* emplace_alternative([[maybe_unused]] T& variant) {
  if constexpr (std::is_default_constructible_v<Alternative>) {
    return std::addressof(variant.template emplace<I>());
  } else {
    return nullptr;
  }
}

template <class T, class... Alternatives>
consteval ContainerAccess variant_access(TypeList<Alternatives...> /*alternatives*/) {
  return []<std::size_t... I>(std::index_sequence<I...>) {
    ContainerAccess access;
    access.index = [](const void* self) -> std::size_t { return static_cast<const T*>(self)->index(); };
    access.data = [](const void* self) -> void* {
      T& variant = *const_cast<T*>(static_cast<const T*>(self));
      void* held = nullptr;
      static_cast<void>(((variant.index() == I && (held = std::addressof(get<I>(variant)), true)) || ...));
      return held;
    };
    access.emplace = [](void* self, std::size_t index) -> void* {
      void* made = nullptr;
      static_cast<void>(
          ((index == I && (made = emplace_alternative<I, Alternatives>(*static_cast<T*>(self)), true)) || ...));
      return made;
    };
    return access;
  }(std::index_sequence_for<Alternatives...>{});
}

template <class T>
consteval ContainerAccess access_of() {
  constexpr TypeKind kind = kind_of<T>();
  ContainerAccess access;
  if constexpr (kind == TypeKind::custom) {
    access = codec_access<T>();
  } else if constexpr (kind == TypeKind::variant) {
    access = variant_access<T>(typename Shape<T>::Parts{});
  } else if constexpr (kind == TypeKind::optional) {
    using Element = typename Shape<T>::Element;
    access.size = [](const void* self) -> std::size_t { return *static_cast<const T*>(self) ? 1 : 0; };
    access.clear = [](void* self) { static_cast<T*>(self)->reset(); };
    access.data = [](const void* self) -> void* {
      T& optional = *const_cast<T*>(static_cast<const T*>(self));
      return optional ? std::addressof(*optional) : nullptr;
    };
    if constexpr (std::is_default_constructible_v<Element>) {
      access.resize = [](void* self, std::size_t size) {
        T& optional = *static_cast<T*>(self);
        if (size == 0) optional.reset();
        if (size == 0 || optional) return;
        if constexpr (std::is_same_v<T, std::unique_ptr<Element>>) {
          optional = std::make_unique<Element>();
        } else {
          optional.emplace();
        }
      };
    }
  } else {
    access.size = [](const void* self) -> std::size_t { return static_cast<const T*>(self)->size(); };
    access.clear = [](void* self) { static_cast<T*>(self)->clear(); };
    if constexpr (kind == TypeKind::vector) {
      access.data = [](const void* self) -> void* { return const_cast<T*>(static_cast<const T*>(self))->data(); };
      if constexpr (std::is_default_constructible_v<typename T::value_type>) {
        access.resize = [](void* self, std::size_t size) { static_cast<T*>(self)->resize(size); };
      }
    } else {
      using Key = typename T::key_type;
      using Value = typename T::mapped_type;
      access.visit = [](const void* self, FunctionRef<void(const void*, const void*)> visitor) {
        for (const auto& [key, value] : *static_cast<const T*>(self)) visitor(&key, &value);
      };
      access.insert = [](void* self, void* key, void* value) {
        return static_cast<T*>(self)
            ->try_emplace(std::move(*static_cast<Key*>(key)), std::move(*static_cast<Value*>(value)))
            .second;
      };
      access.rewrite = [](void* self, FunctionRef<void(void*, void*)> visitor) {
        T& map = *static_cast<T*>(self);
        T old = std::move(map);
        map.clear();
        for (auto& [old_key, value] : old) {
          Key key = old_key;
          visitor(&key, &value);
          map.try_emplace(std::move(key), std::move(value));
        }
      };
    }
  }
  return access;
}

template <class T>
QUIRE_DETAIL_PER_MODULE inline constexpr ContainerAccess container_access = access_of<T>();

template <class T>
constexpr bool is_field_type() {
  if constexpr (HasShape<T>) {
    return
        []<class... Parts>(TypeList<Parts...>) { return (is_field_type<Parts>() && ...); }(typename Shape<T>::Parts{});
  } else {
    return kind_of<T>() != TypeKind::opaque;
  }
}

template <class T>
struct CheckedField {
  static_assert(is_field_type<T>(),
                "quire: this type cannot be a field. Describe it with QUIRE_FIELDS, specialise quire::Codec for it, "
                "or list the member as QUIRE_SKIP(member)");
  static_assert(!std::is_const_v<T>, "quire: a const member cannot be loaded. List it as QUIRE_SKIP(member)");
  // After a refusal, the layout of the type would only add errors.
  using Type = Reflected<std::conditional_t<is_field_type<T>() && !std::is_const_v<T>, T, int>>;
};

/// Not a function, which GCC could not call again while it compiles it, as it must for types that hold each other.
template <class T>
using FieldType = typename CheckedField<T>::Type;

template <class T, bool Copy>
consteval TypeInfo layout_of() {
  TypeInfo type;
  type.trivial = is_trivial<T>;
  type.empty = is_tag<T>;
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  type.size = sizeof(T);
  type.alignment = alignof(T);
  if constexpr (!std::is_abstract_v<T> && std::is_destructible_v<T>) type.lifetime = lifetime_of<T, Copy>();
  return type;
}

/// Appends the fields of the `T` at `self`, which lies in an unmade `Whole` and is null if that has no bases. The
/// members of a base become fields of the derived type, in the base's place in the list.
template <class Whole, class T, class Binding, class... Entries>
constexpr void add_fields([[maybe_unused]] const T* self, const Members<Binding, Entries...>& members, Field*& next) {
  [[maybe_unused]] std::size_t start = 0;
  if constexpr (!std::is_same_v<Whole, T>) start = unmade<Whole>.offset_of(self);
  [[maybe_unused]] const Extent* extent = members.extents.data();
  [[maybe_unused]] const auto add = [&]<class Entry>(TypeTag<Entry>) {
    if constexpr (Entry::is_base) {
      add_fields<Whole>(Entry::within(self), members_of<typename Entry::Type>, next);
    } else if constexpr (Entry::is_listed) {
      *next++ = {extent->name, start + extent->offset, &FieldType<typename Entry::Type>::info};
    }
    ++extent;
  };
  (add(TypeTag<Entries>{}), ...);
}

/// The type of each number in a member, or void if it has anything else.
template <class Member>
consteval auto number_in() {
  if constexpr (std::is_array_v<Member>) {
    return number_in<std::remove_extent_t<Member>>();
  } else if constexpr (std::is_enum_v<Member>) {
    return TypeTag<std::underlying_type_t<Member>>{};
  } else {
    return TypeTag<std::conditional_t<std::is_arithmetic_v<Member> && !std::is_const_v<Member>, Member, void>>{};
  }
}

/// As add_fields, for the numbers that are skipped.
template <class Whole, class T, class Binding, class... Entries>
constexpr void add_skipped([[maybe_unused]] const T* self, const Members<Binding, Entries...>& members,
                           SkippedNumber*& next) {
  [[maybe_unused]] std::size_t start = 0;
  if constexpr (!std::is_same_v<Whole, T>) start = unmade<Whole>.offset_of(self);
  [[maybe_unused]] const Extent* extent = members.extents.data();
  [[maybe_unused]] const auto add = [&]<class Entry>(TypeTag<Entry>) {
    if constexpr (Entry::is_base) {
      add_skipped<Whole>(Entry::within(self), members_of<typename Entry::Type>, next);
    } else if constexpr (!Entry::is_listed) {
      using Number = decltype(number_in<typename Entry::Type>());
      if (extent->placed && !std::is_same_v<Number, TypeTag<void>>)
        *next++ = {start + extent->offset, extent->size, std::is_same_v<Number, TypeTag<bool>>};
    }
    ++extent;
  };
  (add(TypeTag<Entries>{}), ...);
}

template <class T>
QUIRE_DETAIL_PER_MODULE inline constexpr auto skipped_numbers_of = [] {
  std::array<SkippedNumber, count_members<true>(members_of<T>) - count_members<false>(members_of<T>)> numbers{};
  SkippedNumber* next = numbers.data();
  const T* self = nullptr;
  if constexpr (members_of<T>.has_bases) self = std::addressof(unmade<T>.value);
  add_skipped<T>(self, members_of<T>, next);
  return numbers;
}();

template <class T>
consteval auto listed_fields() {
  if constexpr (!check_members<T>(members_of<T>) || std::is_abstract_v<T>) {
    return std::array<Field, 0>{};
  } else {
    std::array<Field, count_members<false>(members_of<T>)> fields{};
    Field* next = fields.data();
    const T* self = nullptr;
    if constexpr (members_of<T>.has_bases) self = std::addressof(unmade<T>.value);
    add_fields<T>(self, members_of<T>, next);
    return fields;
  }
}

template <class T>
TypeList<> type_arguments(TypeTag<T>);
template <template <class...> class Template, class... Arguments>
TypeList<Arguments...> type_arguments(TypeTag<Template<Arguments...>>);

/// Appends the name of a type, and then those of the types that it is made of, each after an underscore.
template <class T>
constexpr void spell_alternative(char* letters, std::size_t& size) {
  const auto append = [&](std::string_view word) {
    for (const char letter : word) {
      if (letters != nullptr) letters[size] = letter;
      ++size;
    }
  };
  [[maybe_unused]] const auto append_parts = [&]<class... Parts>(TypeList<Parts...>) {
    ((append("_"), spell_alternative<std::remove_cv_t<Parts>>(letters, size)), ...);
  };
  if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
    append(std::is_floating_point_v<T> ? "f" : kind_of<T>() == TypeKind::signed_integer ? "i" : "u");
    append(sizeof(T) == 1 ? "8" : sizeof(T) == 2 ? "16" : sizeof(T) == 4 ? "32" : "64");
  } else if constexpr (std::is_same_v<T, std::string>) {
    append("string");
  } else {
    append(unqualified_name<T>());
    // The argument of a template may be a mere tag, which is incomplete.
    if constexpr (requires { sizeof(T); }) {
      if constexpr (Shape<T>::kind != TypeKind::opaque) {
        append_parts(typename Shape<T>::Parts{});
      } else {
        append_parts(decltype(type_arguments(TypeTag<T>{})){});
      }
    }
  }
}

/// What files call an alternative of a variant, with a zero after it for the C API.
template <class T>
QUIRE_DETAIL_PER_MODULE inline constexpr auto alternative_name = [] {
  constexpr std::size_t length = [] {
    std::size_t counted = 0;
    spell_alternative<T>(nullptr, counted);
    return counted;
  }();
  std::array<char, length + 1> letters{};
  std::size_t size = 0;
  spell_alternative<T>(letters.data(), size);
  return letters;
}();

template <class T, class... Parts, std::size_t... I>
constexpr auto standard_fields(TypeList<Parts...> /*parts*/, std::index_sequence<I...> /*places*/) {
  using Fields = std::array<Field, sizeof...(Parts)>;
  if constexpr (Shape<T>::kind == TypeKind::structure) {
    return Fields{
        Field{ordinal<I>(), unmade<T>.offset_of(std::addressof(get<I>(unmade<T>.value))), &FieldType<Parts>::info}...};
  } else {
    Fields fields{Field{alternative_name<Parts>.data(), 0, &FieldType<Parts>::info}...};
    const std::array places{ordinal<I>()...};
    for (std::size_t i = fields.size(); i-- != 0;) {
      for (std::size_t earlier = 0; earlier < i; ++earlier) {
        if (fields[earlier].name == fields[i].name) fields[i].name = places[i];
      }
    }
    return fields;
  }
}

template <class T>
QUIRE_DETAIL_PER_MODULE inline constexpr auto fields_of = listed_fields<T>();
template <HasShape T>
QUIRE_DETAIL_PER_MODULE inline constexpr auto fields_of<T> = []<class... Parts>(TypeList<Parts...> parts) {
  return standard_fields<T>(decltype(parts){}, std::index_sequence_for<Parts...>{});
}(typename Shape<T>::Parts{});

/// A type's traits, with the renamed fields of its bases.
template <class T>
Traits evolution_with_bases() {
  Traits traits;
  if constexpr (Described<T>) traits = quire_description(TypeTag<T>{}).traits;
  [&]<class Binding, class... Entries>(const Members<Binding, Entries...>&) {
    [[maybe_unused]] const auto inherit = [&]<class Entry>(TypeTag<Entry>) {
      if constexpr (Entry::is_base) {
        for (const RenamedField& field : evolution_with_bases<typename Entry::Type>().attributes.renamed) {
          traits.attributes.renamed.push_back(field);
        }
      }
    };
    (inherit(TypeTag<Entries>{}), ...);
  }(members_of<T>);
  return traits;
}

template <class T>
consteval TypeInfo reflect() {
  constexpr TypeKind kind = kind_of<T>();
  TypeInfo type = layout_of<T, known_to_copy<T>()>();
  type.kind = kind;
  if constexpr (!known_to_copy<T>() && !HasCodec<T>) {
    type.copies_by_fields = listed_in_full<T>();
    if (type.copies_by_fields) type.lifetime.copy_construct = &construct_and_copy_listed;
  }
  if constexpr (kind == TypeKind::custom) {
    type.element = &FieldType<typename CodecOf<T>::Stored>::info;
    type.access = &container_access<T>;
  } else if constexpr (NamedEnum<T>) {
    type.listed_members = enum_members_of<T>;
    type.shared_enum = enum_description<T>.shared_name;
  } else if constexpr (Described<T> && kind == TypeKind::structure) {
    static_assert(!repeats_a_name(fields_of<T>),
                  "quire: two fields have one name. List each member once, and rename one that a base has too");
    type.fields = fields_of<T>;
    type.skips_nothing = type_skips_nothing<T>();
    if constexpr (!std::is_abstract_v<T> && count_members<true>(members_of<T>) != count_members<false>(members_of<T>))
      type.skipped_numbers = skipped_numbers_of<T>;
    type.transparent = Transparent<T> && !is_tag<T> && !members_of<T>.has_bases;
    if constexpr (DescriptionOf<T>::evolves || members_of<T>.has_bases) {
      type.evolution = [](const TypeInfo&) { return evolution_with_bases<T>(); };
    }
  } else if constexpr (kind == TypeKind::structure || kind == TypeKind::variant) {
    type.fields = fields_of<T>;
    type.skips_nothing = true;
    if constexpr (kind == TypeKind::variant) type.access = &container_access<T>;
  } else if constexpr (HasShape<T>) {
    type.element = &FieldType<typename Shape<T>::Element>::info;
    type.length = Shape<T>::length;
    type.quaternion = requires { typename Shape<T>::Quaternion; };
    if constexpr (kind == TypeKind::map) type.key = &FieldType<typename T::key_type>::info;
    if constexpr (kind == TypeKind::duration) {
      type.period_numerator = T::period::num;
      type.period_denominator = T::period::den;
    } else if constexpr (kind != TypeKind::array) {
      type.access = &container_access<T>;
    }
  }
  return type;
}

template <class T>
constinit const TypeInfo Reflected<T>::info = reflect<T>();

template <class T>
QUIRE_DETAIL_PER_MODULE inline constexpr TypeInfo opaque_type =
    layout_of<T, is_trivial<T> && std::is_copy_constructible_v<T>>();

}  // namespace detail

/// The layout of any type that may be a field.
template <class T>
[[nodiscard]] constexpr const TypeInfo& type_of() noexcept {
  return detail::FieldType<T>::info;
}

}  // namespace quire
