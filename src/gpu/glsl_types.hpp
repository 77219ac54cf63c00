#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "quire/core/error.hpp"
#include "quire/core/type_info.hpp"

namespace quire::detail {

/// A legal GLSL identifier that is as close to `name` as can be. No other character of a name reaches a shader.
[[nodiscard]] std::string glsl_identifier(std::string_view name);

/// Declares GLSL types for described ones, and writes the code that loads and stores them.
///
/// Shaders see buffers as 32-bit words, and take each field from its offset in the C++ type. No GLSL layout rule is
/// involved, so none can disagree with the compiler's.
class GlslTypes {
 public:
  /// The GLSL type of a value, declared if need be. `path` names the value in an error, and `hint` its struct.
  Result<std::string> declare(const TypeInfo& type, const std::string& path, std::string_view hint);

  /// Statements that move a declared value between `variable` and the words `data.words` from the byte `at` on.
  [[nodiscard]] std::string load(const TypeInfo& type, const std::string& variable) const;
  [[nodiscard]] std::string store(const TypeInfo& type, const std::string& variable) const;

  /// Keeps a name from being given to a struct.
  void reserve(const std::string& name) { taken_.insert(name); }
  [[nodiscard]] const std::string& declarations() const noexcept { return declarations_; }
  [[nodiscard]] bool uses_doubles() const noexcept { return uses_doubles_; }

 private:
  Result<std::string> declare_struct(const TypeInfo& type, const std::string& path, std::string_view hint);

  std::map<const TypeInfo*, std::string> structs_;
  std::set<std::string> taken_;
  std::string declarations_;
  bool uses_doubles_ = false;
};

}  // namespace quire::detail
