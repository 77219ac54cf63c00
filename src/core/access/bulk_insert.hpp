// Bulk insert: many entities with their values, all or nothing.
#pragma once

#include <span>
#include <vector>

#include "core/access/arrangement.hpp"
#include "core/access/events.hpp"
#include "core/access/links.hpp"
#include "core/access/system_state.hpp"
#include "core/base/id_map.hpp"
#include "core/types/staged_values.hpp"

namespace quire::detail {

/// A value of each column for each id.
struct StagedTable {
  std::span<const Entity> ids;
  std::vector<StagedValues> columns;
};

struct StagedLinks {
  const Component* relation;
  /// In replace_world an end may be among Batch::detached. Of links with the same ends, the first counts.
  std::vector<LinkEnds> links;
  /// One for each link. Without them, the links get the default value.
  std::unique_ptr<StagedValues> values{};
};

/// Entities on their way into a world.
struct Batch {
  /// By rising index.
  std::span<const Entity> ids;
  /// Each id is in one of these. They have only paged components.
  std::vector<StagedTable> tables;
  /// One column each, inserted one by one afterwards.
  std::vector<StagedTable> extras;
  std::vector<StagedLinks> relations;

  /// By index, the types that the batch decides. No entity gets one of these because another component needs it, and in
  /// replace_world what hooks do to them is undone.
  IdMap<const Component*> listed;

  // Only replace_world takes the rest.

  /// By rising index, the last id that each index has had, where that is not among `ids`.
  std::span<const Entity> history;
  /// The ids that are away in regions, each of an index in `history`, and those of them that die when they come back.
  std::vector<Entity> detached;
  std::vector<Entity> doomed;
  std::vector<StagedValues> resources;
  std::vector<EventImage> events;
  std::vector<SystemImage> systems;
  /// The values were staged with keep_originals, because hooks may write to them and so need undoing.
  bool keeps_originals = false;

  /// The described types that it was asked to leave out. The world keeps its resources of these.
  std::vector<const Component*> left_out;
  /// A transient resource that the batch replaces all the same, or null.
  const Component* also_replaces = nullptr;
  /// The batch is of a keyframe, which holds what is transient too, and has the arrangement of its pages.
  bool is_keyframe = false;
  WorldArrangement arrangement;
};

/// Puts the batch in the place of all that a world has, under the batch's own ids. `file_hash` tells one saved world
/// from another. After an error, or an exception that is not from on_add or on_set, the world is as it was.
/// `last_chance` is called once the systems' Local values are decoded, and is the caller's last chance to allocate or
/// throw.
Result<void> replace_world(Core& core, Batch& batch, std::uint64_t file_hash, FunctionRef<void()> last_chance);
/// Adds the batch beside what a world has, under new ids, which it puts in `made` in the order of `batch.ids`.
/// `place_of` finds an id there, or gives a place past the end. It fails as replace_world does.
Result<void> merge_into_world(Core& core, Batch& batch, FunctionRef<std::uint32_t(Entity)> place_of,
                              std::vector<Entity>& made);
/// Says that the world's present ids are those of the file with that hash. Threads that share a const World may call
/// it.
void note_saved(Core& core, std::uint64_t file_hash);

}  // namespace quire::detail
