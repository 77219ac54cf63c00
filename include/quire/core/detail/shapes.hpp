// Recognises the standard library's types. Most are known by their members, which spares every user their headers.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <string_view>
#include "quire/core/detail/description.hpp"
#include "quire/core/detail/spelling.hpp"
#include "quire/core/entity.hpp"
#include "quire/core/error.hpp"
#include "quire/core/type_info.hpp"

namespace quire {
namespace detail {

/// The address of `info` is a constant even while it is being defined, which lets a type hold a vector of itself.
template <class T>
struct Reflected {
  QUIRE_DETAIL_PER_MODULE static const TypeInfo info;
};

/// The kind of a standard type, and as `Parts` the types of the values that it holds.
template <class T>
struct Shape {
  static constexpr TypeKind kind = TypeKind::opaque;
};

template <TypeKind Kind, class... Held>
struct ShapeWith {
  static constexpr TypeKind kind = Kind;
  using Parts = TypeList<Held...>;
};

template <TypeKind Kind, class E, std::size_t Length = 0>
struct ShapeOf : ShapeWith<Kind, E> {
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

// A pointer to a polymorphic type may lead to a derived one, whose own members would be lost.
template <class E>
  requires(!std::is_array_v<E> && !(std::is_polymorphic_v<E> && !std::is_final_v<E>))
struct Shape<std::unique_ptr<E>> : ShapeOf<TypeKind::optional, E> {};

template <class First, class Second>
struct Shape<std::pair<First, Second>> : ShapeWith<TypeKind::structure, First, Second> {};
template <class... Items>
struct Shape<std::tuple<Items...>> : ShapeWith<TypeKind::structure, Items...> {};

template <template <class...> class Variant, class... Alternatives>
  requires requires(Variant<Alternatives...>& variant) { variant.valueless_by_exception(); }
struct Shape<Variant<Alternatives...>> : ShapeWith<TypeKind::variant, Alternatives...> {};

template <class T>
concept Monostate = std::is_empty_v<T> && unqualified_name<T>() == "monostate";
template <Monostate T>
struct Shape<T> : ShapeWith<TypeKind::structure> {};

template <class T>
  requires requires(T map, typename T::key_type key, typename T::mapped_type value) {
    map.try_emplace(std::move(key), std::move(value));
  }
struct Shape<T> : ShapeOf<TypeKind::map, typename T::mapped_type> {
  using Parts = TypeList<typename T::key_type, typename T::mapped_type>;
};

template <class T>
  requires requires(T duration) {
    { duration.count() } -> std::same_as<typename T::rep>;
    T::period::num;
  }
struct Shape<T> : ShapeOf<TypeKind::duration, typename T::rep> {};

// The shapes of the kind `custom` are their own codecs.

/// A bool that a vector stores whole.
enum class Bit : bool {};

/// Puts values in an order that depends on nothing but their listed fields.
void sort_values(const TypeInfo& type, std::span<const void*> values);
/// Makes the listed fields of a live value equal to those of another, at any depth.
void copy_listed(const TypeInfo& type, void* target, const void* source);

template <class T>
constexpr bool copy_compiles();

template <class E>
void append_copy(std::vector<E>& list, const E& value) {
  if constexpr (copy_compiles<E>()) {
    list.push_back(value);
  } else {
    static_assert(std::is_default_constructible_v<E>,
                  "quire: the items of this set or deque can be neither copied nor made. Use a vector, or give their "
                  "type a default constructor");
    copy_listed(Reflected<E>::info, std::addressof(list.emplace_back()), std::addressof(value));
  }
}

template <class T>
concept Set = std::same_as<typename T::key_type, typename T::value_type> &&
              requires(T set, typename T::key_type key) { set.insert(std::move(key)).second; };

template <Set T>
struct Shape<T> : ShapeWith<TypeKind::custom, typename T::value_type> {
  using Key = typename T::value_type;
  using Stored = std::vector<Key>;

  static Stored encode(const T& set) {
    std::vector<const void*> keys;
    keys.reserve(set.size());
    for (const Key& key : set) keys.push_back(std::addressof(key));
    sort_values(Reflected<Key>::info, keys);
    Stored stored;
    stored.reserve(keys.size());
    for (const void* key : keys) append_copy(stored, *static_cast<const Key*>(key));
    return stored;
  }
  static T decode(Stored&& stored) {
    T set;
    for (auto&& key : stored) set.insert(set.end(), std::move(key));
    return set;
  }
};

template <class T>
concept Deque = requires(T deque, typename T::value_type value) {
  deque.pop_front();
  deque.shrink_to_fit();
  deque.push_back(std::move(value));
  deque[0];
};

template <Deque T>
struct Shape<T> : ShapeWith<TypeKind::custom, typename T::value_type> {
  using Stored = std::vector<typename T::value_type>;

  static Stored encode(const T& deque) {
    Stored stored;
    stored.reserve(deque.size());
    for (const auto& value : deque) append_copy(stored, value);
    return stored;
  }
  static T decode(Stored&& stored) {
    T deque;
    for (auto&& value : stored) deque.push_back(std::move(value));
    return deque;
  }
};

template <template <std::size_t> class Bitset, std::size_t N>
  requires requires(Bitset<N>& bits) { bits.flip().to_ullong(); }
struct Shape<Bitset<N>> : ShapeWith<TypeKind::custom> {
  using Stored = std::conditional_t<N == 0, std::tuple<>, std::array<Bit, N>>;

  static Stored encode(const Bitset<N>& bits) {
    Stored stored{};
    if constexpr (N != 0) {
      for (std::size_t i = 0; i < N; ++i) stored[i] = Bit{bits[i]};
    }
    return stored;
  }
  static Bitset<N> decode([[maybe_unused]] const Stored& stored) {
    Bitset<N> bits;
    if constexpr (N != 0) {
      for (std::size_t i = 0; i < N; ++i) bits[i] = static_cast<bool>(stored[i]);
    }
    return bits;
  }
};

[[nodiscard]] bool is_utf8(std::string_view chars) noexcept;

template <class T>
  requires requires(const T& path) { path.lexically_normal().generic_u8string(); }
struct Shape<T> : ShapeWith<TypeKind::custom> {
  using Stored = std::string;
  static constexpr bool is_narrow = std::is_same_v<typename T::value_type, char>;

  static Stored encode(const T& path) {
    if constexpr (is_narrow) {
      return path.native();
    } else {
      const auto letters = path.generic_u8string();
      return Stored(letters.begin(), letters.end());
    }
  }
  static auto decode(const Stored& stored) {
    if constexpr (is_narrow) {
      return T(stored);
    } else {
      if (!is_utf8(stored)) return Result<T>(Error(ErrorCode::invalid_argument, "a path on this system must be UTF-8"));
      return Result<T>(T(std::u8string(stored.begin(), stored.end())));
    }
  }
};

template <class T>
concept HasCodec = requires { typename Codec<T>::Stored; };

/// A user's Codec or description wins over the shape.
template <class T>
concept HasShape = !HasCodec<T> && !Described<T> && Shape<T>::kind != TypeKind::opaque;

template <class T>
using CodecOf = std::conditional_t<HasCodec<T>, Codec<T>, Shape<T>>;

template <class T>
constexpr TypeKind kind_of() {
  if constexpr (HasCodec<T>) {
    return TypeKind::custom;
  } else if constexpr (std::is_enum_v<T>) {
    return kind_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return TypeKind::boolean;
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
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

}  // namespace quire
