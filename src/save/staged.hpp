// A load has two halves. Staging turns a document into live values and may fail. Committing changes the world and
// cannot, which is why a failed load leaves the world as it was.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "core/core.hpp"
#include "quire/save/load.hpp"
#include "save/document.hpp"

namespace quire::detail {

/// Values of one component that wait to be moved into a world.
class StagedValues {
 public:
  /// For bytes that are already the values, though not aligned.
  StagedValues(const Component& component, ByteSpan verbatim) noexcept;
  /// With room for `count` values.
  StagedValues(const Component& component, std::size_t count);
  StagedValues(StagedValues&& other) noexcept;
  StagedValues& operator=(StagedValues&&) = delete;
  ~StagedValues();

  /// Constructs the next value as the component's default, or if it has none as zeros.
  void* add_default();
  void map_entities(FunctionRef<Entity(Entity)> map);

  [[nodiscard]] const Component& component() const noexcept { return *component_; }
  [[nodiscard]] ComponentValue value(std::size_t row) const noexcept;
  void move_to(std::byte* memory, std::size_t first, std::size_t count) const noexcept;

 private:
  const Component* component_;
  std::byte* values_;
  std::size_t owned_bytes_ = 0;
  std::size_t constructed_ = 0;
};

struct StagedTable {
  std::span<const Entity> ids;
  std::vector<StagedValues> columns;
};

struct StagedLinks {
  const Component* relation;
  std::vector<SavedLink> links;
};

/// It points into its document, and uses the document's ids.
struct Staged {
  /// Only paged components.
  std::vector<StagedTable> tables;
  /// Inserted one by one afterwards: what is pooled now, or was when it was saved.
  std::vector<StagedTable> extras;
  std::vector<StagedLinks> relations;
  std::vector<StagedValues> resources;
  /// The entities that have unknown values.
  std::vector<Entity> keepers;
};

/// Decides which losses a load may have, and remembers them.
class LossPolicy {
 public:
  explicit LossPolicy(const LoadOptions& options) : options_(options) {}

  bool allow(const std::string& path);
  [[nodiscard]] const std::set<std::string>& lost() const noexcept { return lost_; }

 private:
  const LoadOptions& options_;
  std::set<std::string> lost_;
};

enum class LoadMode : std::uint8_t { replace, merge };

Result<void> stage(const Document& document, LoadMode mode, const LoadOptions& options, Budget& budget, Staged& staged,
                   LoadReport& report);

/// Appends the links whose ends are both in the document.
Result<void> collect_links(const Document& document, const SavedRelation& relation, LoadMode mode, LossPolicy& losses,
                           std::vector<SavedLink>& links);
/// Makes the links obey the attributes that their relation has now.
Result<void> settle_links(const IdIndex& ids, LossPolicy& losses, StagedLinks& staged);

void commit_load(Core& core, const Document& document, Staged& staged);
void commit_merge(Core& core, const Document& document, Staged& staged, LoadReport& report);

}  // namespace quire::detail
