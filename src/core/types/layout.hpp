// Comparing the layouts of types, and keeping them once their module is gone.
#pragma once

#include <memory>
#include <string>

#include "core/base/module.hpp"
#include "quire/core/type_info.hpp"

namespace quire::detail {

enum class Compared : std::uint8_t {
  /// Kinds, sizes, offsets and the names of fields.
  memory,
  /// All that `memory` compares, and also versions and the members of enums.
  meaning,
};

/// Text that is equal for two types if, and only if, they agree in what is compared.
[[nodiscard]] std::string layout_of_type(const TypeInfo& type, Compared compared);
[[nodiscard]] bool same_layout(const TypeInfo& left, const TypeInfo& right, Compared compared);

/// True if `wanted` is true of the type, or of any type that it holds at any depth.
[[nodiscard]] bool any_type_in(const TypeInfo& type, FunctionRef<bool(const TypeInfo&)> wanted);
/// True if a value's encoding can change with no write to the value. A Codec may read anything, and what a const
/// unique_ptr points at can be written.
[[nodiscard]] bool changes_unwritten(const TypeInfo& type);
/// True if any part of the type, or any of its functions, lies in the module.
[[nodiscard]] bool depends_on(const TypeInfo& type, const Module& module);

/// True if its values can be copied and read with none of its module's code.
[[nodiscard]] bool needs_no_code(const TypeInfo& type);
/// A type that points into no plugin. If needs_no_code, it is the same in all but its default value and its migration.
/// Otherwise it has only the size, and making a value of it is a failure that gives `name`.
[[nodiscard]] std::shared_ptr<const TypeInfo> detached_type(const TypeInfo& type, std::string_view name);

}  // namespace quire::detail
