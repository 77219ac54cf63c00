#pragma once

#include <set>
#include <string>

#include "core/types/registry/registry.hpp"
#include "quire/save/save.hpp"

namespace quire::detail {

/// Decides what a save leaves out, and remembers what it was not asked to.
class Omissions {
 public:
  /// With `program`, the save is a keyframe, made from a copy of that world which has none of its systems and hooks.
  explicit Omissions(const SaveOptions& options, const Core* program = nullptr)
      : options_(options), program_(program) {}

  /// Null unless the save is a keyframe.
  [[nodiscard]] const Core* program() const noexcept { return program_; }

  /// True if the type is transient, external or in `leave_out`.
  [[nodiscard]] bool is_asked_for(const Component& type) const;
  /// True if the file would hold values of the type.
  [[nodiscard]] bool holds(const Component& type) const;
  /// True if the file holds a type that has values, and otherwise notes their loss. `kind` says what they are, as in
  /// "the resource".
  [[nodiscard]] bool admit(const Component& type, std::string_view kind);
  /// Notes a loss that is not that of a whole type.
  void add_loss(std::string loss) { lost_.insert(std::move(loss)); }
  /// The described types in `leave_out`, by name.
  [[nodiscard]] std::set<std::string> left_out() const;

  /// An error that names the losses, unless they are allowed.
  Result<void> finish(SaveReport& report) const;

 private:
  [[nodiscard]] bool is_listed(const Component& type) const;

  const SaveOptions& options_;
  const Core* program_;
  std::set<std::string> undescribed_;
  std::set<std::string> lost_;
};

}  // namespace quire::detail
