#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "quire/core/detail/function.hpp"
#include "quire/core/detail/per_module.hpp"
#include "quire/core/error.hpp"

namespace quire {

struct TypeInfo;

enum class TypeKind : std::uint8_t {
  opaque,            ///< Undescribed: only its size and lifetime functions are known.
  boolean,           ///< bool, or an enum over it.
  signed_integer,    ///< Of `size` bytes. Enums have the kind of their underlying type.
  unsigned_integer,  ///< Of `size` bytes.
  floating,          ///< float or double.
  entity,            ///< quire::Entity.
  string,            ///< std::string.
  duration,          ///< One `element` that counts periods of `period_numerator / period_denominator` seconds.
  structure,         ///< Has `fields`. A pair and a tuple are structures too.
  array,             ///< `length` values of `element`, in place.
  vector,            ///< Any number of `element`.
  optional,          ///< No `element` or one: an optional or a unique_ptr.
  map,               ///< From `key` to `element`.
  variant,           ///< One of `fields`, whose offsets mean nothing.
  custom,            ///< Converts to and from an `element`: a type with a Codec, a set, a deque, a bitset or a path.
};

/// One listed member of a structure, or one alternative of a variant.
struct Field {
  std::string_view name;
  std::size_t offset = 0;
  const TypeInfo* type = nullptr;
};

/// One named value of an enum.
struct EnumMember {
  std::string_view name;
  /// The bytes of the value, as an unsigned number of the enum's size.
  std::uint64_t bits = 0;
};

/// Lifetime functions. Each takes the TypeInfo that holds it. A null one means that the type cannot do it.
struct Lifetime {
  void (*construct)(const TypeInfo& type, void* memory) = nullptr;
  void (*copy_construct)(const TypeInfo& type, void* memory, const void* source) = nullptr;
  void (*move_construct)(const TypeInfo& type, void* memory, void* source) = nullptr;
  void (*move_assign)(const TypeInfo& type, void* target, void* source) = nullptr;
  void (*destroy)(const TypeInfo& type, void* value) noexcept = nullptr;
};

namespace detail {

struct Traits;

/// A member that a description skips, and that is a number, an enum or an array of those.
struct SkippedNumber {
  std::size_t offset = 0;
  std::size_t size = 0;
  bool is_boolean = false;
};

/// How generic code reaches inside the kinds that own memory. Each kind fills only the functions that name it.
struct ContainerAccess {
  // vector, optional, map. A set has `size` too, which is below that of its stored form if that repeats a key.
  std::size_t (*size)(const void* container) = nullptr;
  void (*clear)(void* container) = nullptr;
  // vector, optional; `data` for a variant too. `resize` is null if the element has no default constructor.
  void* (*data)(const void* container) = nullptr;
  void (*resize)(void* container, std::size_t size) = nullptr;
  // map. `insert` moves from its arguments, and is false for a repeated key. `rewrite` may change keys too.
  void (*visit)(const void* map, FunctionRef<void(const void* key, const void* value)> visitor) = nullptr;
  bool (*insert)(void* map, void* key, void* value) = nullptr;
  void (*rewrite)(void* map, FunctionRef<void(void* key, void* value)> visitor) = nullptr;
  // variant. `index` is out of range if it holds nothing. `emplace` gives the default value of an alternative that it
  // has made, or null if that has none.
  std::size_t (*index)(const void* variant) = nullptr;
  void* (*emplace)(void* variant, std::size_t index) = nullptr;
  // custom. `encode` constructs the stored form in raw memory; `decode` assigns to a live value, unless it refuses.
  void (*encode)(const void* value, void* stored_memory) = nullptr;
  Result<void> (*decode)(void* value, void* stored) = nullptr;
  bool may_refuse = false;
};

}  // namespace detail

/// The layout of a type, generated at compile time by type_of<T>() or built by declare_component.
struct TypeInfo {
  TypeKind kind = TypeKind::opaque;
  /// The bytes of a value may be copied, and it needs no destructor.
  bool trivial = false;
  /// A value holds nothing and has no lifetime, so as a component it is a tag.
  bool empty = false;
  /// A structure of one field that stands for that field, as QUIRE_COMPONENTS makes them.
  bool transparent = false;
  /// The type has no copy constructor, so `lifetime` copies it field by field.
  bool copies_by_fields = false;
  /// A structure that is known to have only padding between its fields.
  bool skips_nothing = false;
  /// An array of four numbers that is a quaternion: x, y, z and w.
  bool quaternion = false;
  std::size_t size = 0;
  std::size_t alignment = 1;
  Lifetime lifetime;
  std::span<const Field> fields;
  const TypeInfo* element = nullptr;
  const TypeInfo* key = nullptr;
  std::size_t length = 0;
  std::int64_t period_numerator = 1;
  std::int64_t period_denominator = 1;
  const detail::ContainerAccess* access = nullptr;
  /// For the library's own use. Set for a structure that has renamed fields, former names or a version.
  detail::Traits (*evolution)(const TypeInfo& type) = nullptr;
  /// For the library's own use. The members that QUIRE_ENUM lists, or else the full name of a manifest's enum.
  std::span<const EnumMember> listed_members;
  std::string_view shared_enum;
  /// For the library's own use. Some have a size of 0, and stand for nothing.
  std::span<const detail::SkippedNumber> skipped_numbers;

  /// The named members of an enum, and otherwise empty. The span is good for as long as the type is; loading a manifest
  /// again may give its enums more members.
  [[nodiscard]] std::span<const EnumMember> enum_members() const;

  /// Null if no listed field has that name.
  [[nodiscard]] constexpr const Field* field(std::string_view name) const noexcept {
    for (const Field& candidate : fields) {
      if (candidate.name == name) return &candidate;
    }
    return nullptr;
  }
};

/// Specialise this to use a type of your own as a field. It is stored, sent and shown as `Stored`, which may be any
/// field type:
///
///     template <> struct quire::Codec<Color> {
///       using Stored = std::uint32_t;
///       static Stored encode(const Color& color);
///       static Color decode(Stored stored);
///     };
///
/// `decode` may return a Result<Color> instead. Its error then fails the load, or refuses the packet or the edit.
template <class T>
struct Codec {};

}  // namespace quire
