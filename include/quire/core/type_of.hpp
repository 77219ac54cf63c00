// Generates the TypeInfo of a C++ type at compile time.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "quire/core/detail/description.hpp"
#include "quire/core/entity.hpp"
#include "quire/core/type_info.hpp"

namespace quire {
namespace detail {

/// The field types that hold other values. Maps and durations are recognised by their members, which spares every
/// user the cost of their headers.
template <class T>
struct Shape {
  static constexpr TypeKind kind = TypeKind::opaque;
};

template <TypeKind Kind, class E, std::size_t Length = 0>
struct ShapeOf {
  static constexpr TypeKind kind = Kind;
  static constexpr std::size_t length = Length;
  using Element = E;
};

template <class E, std::size_t N>
struct Shape<E[N]> : ShapeOf<TypeKind::array, E, N> {};  // NOLINT(modernize-avoid-c-arrays)
template <class E, std::size_t N>
struct Shape<std::array<E, N>> : ShapeOf<TypeKind::array, E, N> {};
template <class E, class Allocator>
struct Shape<std::vector<E, Allocator>> : ShapeOf<TypeKind::vector, E> {};
template <class E>
struct Shape<std::optional<E>> : ShapeOf<TypeKind::optional, E> {};

template <class T>
  requires requires(T map, typename T::key_type key, typename T::mapped_type value) {
    map.try_emplace(std::move(key), std::move(value));
  }
struct Shape<T> : ShapeOf<TypeKind::map, typename T::mapped_type> {};

template <class T>
  requires requires(T duration) {
    { duration.count() } -> std::same_as<typename T::rep>;
    T::period::num;
  }
struct Shape<T> : ShapeOf<TypeKind::duration, typename T::rep> {};

template <class T>
concept HasCodec = requires { typename Codec<T>::Stored; };

template <class T>
consteval TypeKind kind_of() {
  if constexpr (HasCodec<T>) {
    return TypeKind::custom;
  } else if constexpr (std::is_enum_v<T>) {
    return kind_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return TypeKind::boolean;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    // Plain char is signed on some processors and not on others; stored data must not depend on which.
    return std::is_signed_v<T> || std::is_same_v<T, char> ? TypeKind::signed_integer : TypeKind::unsigned_integer;
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return TypeKind::floating;
  } else if constexpr (std::is_same_v<T, Entity>) {
    return TypeKind::entity;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return TypeKind::string;
  } else if constexpr (Described<T>) {
    return TypeKind::structure;
  } else {
    return Shape<T>::kind;
  }
}

/// is_copy_constructible is true of any container, whatever it holds, so only known types are trusted.
template <class T>
consteval bool known_to_copy() {
  if constexpr (std::is_array_v<T>) {
    return known_to_copy<std::remove_extent_t<T>>();
  } else if constexpr (DescriptionOf<T>::is_move_only || !std::is_copy_constructible_v<T>) {
    return false;
  } else if constexpr (std::is_trivially_copyable_v<T> || Described<T> || std::is_same_v<T, std::string>) {
    return true;
  } else if constexpr (Shape<T>::kind != TypeKind::opaque) {
    return known_to_copy<typename Shape<T>::Element>();
  } else {
    return false;
  }
}

/// May be copied byte by byte, and needs no destructor.
template <class T>
inline constexpr bool is_trivial = std::is_trivially_copyable_v<T> && std::is_trivially_destructible_v<T>;

template <class T>
inline constexpr bool is_tag = std::is_empty_v<T> && is_trivial<T> && sizeof(T) == 1;

// The lifetime functions of a trivial type need only its size, so all such types share these.
void copy_bytes(const TypeInfo& type, void* memory, const void* source);
void move_bytes(const TypeInfo& type, void* memory, void* source);
void destroy_nothing(const TypeInfo& type, void* value) noexcept;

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

template <class Type, bool Copy>
consteval Lifetime lifetime_of() {
  // Wrapping gives a C array the constructors that it lacks.
  struct Wrapped {
    Type value;
  };
  using T = std::conditional_t<std::is_array_v<Type>, Wrapped, Type>;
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
consteval ContainerAccess access_of() {
  constexpr TypeKind kind = kind_of<T>();
  ContainerAccess access;
  if constexpr (kind == TypeKind::custom) {
    using Stored = typename Codec<T>::Stored;
    access.encode = [](const void* value, void* memory) {
      ::new (memory) Stored(Codec<T>::encode(*static_cast<const T*>(value)));
    };
    access.decode = [](void* value, void* stored) {
      T decoded = Codec<T>::decode(std::move(*static_cast<Stored*>(stored)));
      replace(*static_cast<T*>(value), decoded);
    };
  } else if constexpr (kind == TypeKind::optional) {
    access.size = [](const void* self) -> std::size_t { return static_cast<const T*>(self)->has_value() ? 1 : 0; };
    access.clear = [](void* self) { static_cast<T*>(self)->reset(); };
    access.data = [](const void* self) -> void* {
      T& optional = *const_cast<T*>(static_cast<const T*>(self));
      return optional ? std::addressof(*optional) : nullptr;
    };
    if constexpr (std::is_default_constructible_v<typename T::value_type>) {
      access.resize = [](void* self, std::size_t size) {
        T& optional = *static_cast<T*>(self);
        if (size == 0) optional.reset();
        if (size != 0 && !optional) optional.emplace();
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
inline constexpr ContainerAccess container_access = access_of<T>();

template <class T>
inline constexpr auto fields_of = listed_fields([] { return quire_fields(TypeTag<T>{})(TypeTag<T>{}); });

/// The address of `info` is a constant even while it is being defined, which lets a type hold a vector of itself.
template <class T>
struct Reflected {
  static const TypeInfo info;
};

template <class T>
consteval bool is_field_type() {
  if constexpr (kind_of<T>() == TypeKind::opaque) {
    return false;
  } else if constexpr (kind_of<T>() == TypeKind::map) {
    return is_field_type<typename T::key_type>() && is_field_type<typename T::mapped_type>();
  } else if constexpr (kind_of<T>() == Shape<T>::kind) {
    return is_field_type<typename Shape<T>::Element>();
  } else {
    return true;
  }
}

template <class T>
consteval const TypeInfo* field_type() {
  static_assert(is_field_type<T>(),
                "quire: this type cannot be a field. Describe it with QUIRE_FIELDS, specialise quire::Codec for it, "
                "or list the member as QUIRE_SKIP(member)");
  static_assert(!std::is_const_v<T>, "quire: a const member cannot be loaded. List it as QUIRE_SKIP(member)");
  return &Reflected<T>::info;
}

template <class T, bool Copy>
consteval TypeInfo layout_of() {
  TypeInfo type;
  type.trivial = is_trivial<T>;
  type.empty = is_tag<T>;
  type.size = sizeof(T);
  type.alignment = alignof(T);
  type.lifetime = lifetime_of<T, Copy>();
  return type;
}

template <class T>
consteval TypeInfo reflect() {
  constexpr TypeKind kind = kind_of<T>();
  TypeInfo type = layout_of<T, known_to_copy<T>()>();
  type.kind = kind;
  if constexpr (kind == TypeKind::structure) {
    type.fields = fields_of<T>;
    type.transparent = Transparent<T> && !is_tag<T>;
    if constexpr (DescriptionOf<T>::evolves) {
      type.evolution = [](const TypeInfo&) { return quire_description(TypeTag<T>{}).traits; };
    }
  } else if constexpr (kind == TypeKind::custom) {
    type.element = field_type<typename Codec<T>::Stored>();
    type.access = &container_access<T>;
  } else if constexpr (kind == Shape<T>::kind) {
    type.element = field_type<typename Shape<T>::Element>();
    type.length = Shape<T>::length;
    if constexpr (kind == TypeKind::map) type.key = field_type<typename T::key_type>();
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
inline constexpr TypeInfo opaque_type = layout_of<T, is_trivial<T> && std::is_copy_constructible_v<T>>();

/// A bool that a vector stores whole.
enum class Bit : bool {};

}  // namespace detail

template <class Allocator>
struct Codec<std::vector<bool, Allocator>> {
  using Stored = std::vector<detail::Bit>;

  static Stored encode(const std::vector<bool, Allocator>& bits) {
    Stored stored;
    for (const bool bit : bits) stored.push_back(detail::Bit{bit});
    return stored;
  }
  static std::vector<bool, Allocator> decode(const Stored& stored) {
    std::vector<bool, Allocator> bits;
    for (const detail::Bit bit : stored) bits.push_back(static_cast<bool>(bit));
    return bits;
  }
};

/// The layout of any type that may be a field.
template <class T>
[[nodiscard]] constexpr const TypeInfo& type_of() noexcept {
  return *detail::field_type<T>();
}

}  // namespace quire
