// The types that a manifest can name, and their values.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "guest/manifest/model.hpp"

namespace quire::detail::manifests {

struct BuiltinType {
  std::string_view name;
  /// Empty for one that has the same name in quire::manifest.
  std::string_view cpp_name;
  /// The type alone and in each container, in the order of manifest::Container.
  std::array<const TypeInfo*, 3> layouts;
};

/// Null if no built-in type has that name.
[[nodiscard]] const BuiltinType* find_builtin(std::string_view name);
/// The layout of the type without its container.
[[nodiscard]] const TypeInfo& element_layout(const manifest::Type& type);
[[nodiscard]] bool is_tag_type(const manifest::Type& type);
/// For messages, such as "F32" or "Vec of String".
[[nodiscard]] std::string type_title(const manifest::Type& type);

bool read_type(Model& model, const ModelItem& user, const TomlNode& node, manifest::Type& type);

/// A value that is zero or empty.
[[nodiscard]] std::shared_ptr<void> make_value(const TypeInfo& layout);
/// Reads a default or a suggested value. Null after it has reported an error.
[[nodiscard]] std::shared_ptr<const void> read_value(Model& model, const TomlNode& node, const manifest::Type& type);

/// Call it before the registry is given one of these layouts, and not under Registry::hold().
void keep_layouts_for_process() noexcept;
// These two need Registry::hold().
/// Gives a type that was read as a U32 the layout that knows the names of its enum.
void name_the_enum(manifest::Type& type);
/// Makes a value the default of a declared component. The process keeps each different one.
void keep_default(const Component& component, const TypeInfo& layout, std::shared_ptr<const void> value);

}  // namespace quire::detail::manifests
