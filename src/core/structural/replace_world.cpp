// Puts a staged world in the place of another. The new one is built whole beside the old, before the first hook.
#include <algorithm>

#include "core/access/ids.hpp"
#include "core/structural/adoption.hpp"
#include "core/structural/arrange.hpp"
#include "core/structural/changes_now.hpp"
#include "core/structural/insert_batch.hpp"
#include "core/structural/replacement.hpp"
#include "core/world/event_rewind.hpp"
#include "core/world/system_rewind.hpp"

namespace quire::detail {
namespace {

class Loader {
 public:
  Loader(Core& core, Batch& batch)
      : core_(core),
        batch_(batch),
        replacement_(core, Cause::load, is_listed_),
        new_world_(*core.owner, options_of(core), &core.memory),
        adoption_(core, new_world_),
        systems_(core) {}
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader() {
    FirstException().run([&] { replacement_.run([&] { destroy_all_values(new_world_); }); });
  }

  Result<void> run(std::uint64_t lineage, FunctionRef<void()> last_chance) {
    Result<void> prepared;
    replacement_.run([&] { prepared = prepare(); });
    if (!prepared) return prepared;
    last_chance();

    FirstException thrown;
    thrown.run([&] { replacement_.run([&] { empty_world(); }); });
    if (!emptied_) thrown.rethrow();
    // Only for what the hooks have added: a change reader that has no room takes it as it goes.
    FirstException().run([&] { adoption_.reserve(); });

    const std::size_t spawned = replacement_.spawned().size();
    std::uint64_t loaded = 0;
    thrown.run([&] {
      replacement_.run([&] {
        adoption_.commit();
        if (lists_) lists_->commit();
        core_.lineage.set(lineage);
        events_->commit();
        systems_.commit();
        loaded = core_.close_version();
        replacement_.hide_writes();
        announce_whole_entities(core_, batch_.ids, HookKind::add, buffer_);
      });
    });
    events_->undo_sends();
    if (batch_.keeps_originals) thrown.run([&] { replacement_.run([&] { undo_writes(loaded); }); });
    for (const Entity entity : std::span(replacement_.spawned()).subspan(spawned)) undo_spawn(entity.index());
    thrown.rethrow();
    return {};
  }

 private:
  Result<void> prepare() {
    if (Result<void> taken = systems_.prepare_load(batch_.systems, batch_.left_out); !taken) return taken;
    events_.emplace(core_.events, std::move(batch_.events), EventRewind::Source::file, would_hold_);
    fill_new_world(new_world_, batch_);
    if (Result<void> arranged = batch_.is_keyframe ? arrange() : Result<void>(); !arranged) return arranged;
    adoption_.reserve();
    if (batch_.is_keyframe) lists_.emplace(core_, batch_.arrangement);
    const std::span<const Entity> ids = batch_.ids;
    for (auto next = ids.begin(); next != ids.end();) {
      systems_.reserve(*next);
      next = std::ranges::upper_bound(next, ids.end(), next->index() | (ids_per_block - 1), {}, &Entity::index);
    }
    batch_.listed.for_each([&](std::uint32_t index, const Component* type) { core_.used_types[index] = type; });
    for_each_system_resource(core_, [&](const Component& type) {
      if (!is_listed_(type)) newer_resources_[type.index] = &type;
    });
    buffer_.reserve(core_.used_types.size());
    old_ = core_.entities.live();
    return {};
  }

  Result<void> arrange() {
    std::vector<Entity> in_order;
    in_order.reserve(batch_.ids.size());
    for (const StagedTable& table : batch_.tables) in_order.insert(in_order.end(), table.ids.begin(), table.ids.end());
    return arrange_pages(new_world_, in_order, batch_.arrangement);
  }

  /// What hooks and destructors queue for the old entities is left to find them dead.
  void empty_world() {
    announce_removal(core_, old_, buffer_);
    emptied_ = true;
    core_.release_held();
    for (Relation* relation : core_.relations.all()) relation->unlink_dormant();
    for (const Entity entity : old_) erase_entity(core_, entity);
    remove_resources([&](const Component& type) {
      const bool from_files = &type == batch_.also_replaces || would_hold_(type.stands_for());
      return from_files && newer_resources_.find(type.index) == nullptr && new_world_.resources.find(type) == nullptr;
    });
  }

  void remove_resources(FunctionRef<bool(const Component&)> doomed) noexcept {
    // A destructor may remove others.
    for (std::size_t i = core_.resources.all().size(); i > 0; i = std::min(i - 1, core_.resources.all().size())) {
      const Component& type = *core_.resources.all()[i - 1];
      // Each peer may have transient resources of its own.
      const bool stays = batch_.is_keyframe && type.attributes.transient && &type != batch_.also_replaces;
      if (!stays && doomed(type)) core_.resources.remove(type);
    }
  }

  [[nodiscard]] bool written_since(std::uint64_t version, Entity entity, const Component& type) const noexcept {
    const Location location = core_.location(entity, type);
    if (type.pooled) return core_.pools.find(type)->versions()[location >> chunk_bits] > version;
    const Page& page = core_.pages[page_of(location)];
    return page.versions_of(*core_.pages.column(page_of(location), type))[row_of(location) >> chunk_bits] > version ||
           page.versions[row_of(location) >> chunk_bits] > version;
  }

  void undo_writes(std::uint64_t loaded) {
    for (const std::vector<StagedTable>* tables : {&batch_.tables, &batch_.extras}) {
      for (const StagedTable& table : *tables) {
        for (const StagedValues& column : table.columns) {
          const Component& type = column.component();
          for (std::size_t row = 0; type.size != 0 && is_listed_(type) && row < table.ids.size(); ++row) {
            if (written_since(loaded, table.ids[row], type)) column.write_back(row, core_.write(table.ids[row], type));
          }
        }
      }
    }
    for (const StagedLinks& staged : batch_.relations) {
      const Relation* relation =
          staged.values && is_listed_(*staged.relation) ? core_.relations.find(*staged.relation) : nullptr;
      for (std::size_t i = staged.links.size(); relation != nullptr && i-- > 0;) {
        const std::uint32_t position =
            relation->value_position(relation->find_even_if_dormant(staged.links[i].source, staged.links[i].target));
        if (relation->values()->versions()[position >> chunk_bits] > loaded)
          staged.values->write_back(i, relation->values()->value(position));
      }
    }
    remove_resources([&](const Component& type) {
      const auto is_of_type = [&](const StagedValues& resource) { return &resource.component() == &type; };
      return is_listed_(type) && std::ranges::none_of(batch_.resources, is_of_type);
    });
    for (const StagedValues& resource : batch_.resources) {
      if (!is_listed_(resource.component())) continue;
      if (void* value = core_.resources.find(resource.component())) {
        resource.write_back(0, value);
      } else {
        core_.resources.set(resource.original(0));
      }
    }
  }

  /// Gives a free index the history that the file has for it.
  void undo_spawn(std::uint32_t index) {
    const auto past = std::ranges::lower_bound(batch_.history, index, {}, &Entity::index);
    const bool has_past = past != batch_.history.end() && past->index() == index;
    core_.entities.set_next_generation(index, has_past ? past->generation() + 1 : 0);
  }

  struct IsListed {
    const Batch& batch;
    bool operator()(const Component& type) const noexcept { return batch.listed.find(type.index) != nullptr; }
  };
  /// True of the types that the file would have held, had there been values.
  struct WouldHold {
    const Batch& batch;
    bool operator()(const Component& type) const noexcept {
      return is_stored(type, batch.is_keyframe) && std::ranges::count(batch.left_out, &type) == 0;
    }
  };

  Core& core_;
  Batch& batch_;
  IsListed is_listed_{batch_};
  WouldHold would_hold_{batch_};
  Replacement replacement_;
  Core new_world_;
  Adoption adoption_;
  SystemRewind systems_;
  std::optional<EventRewind> events_;
  std::optional<ArrangedLists> lists_;
  /// By index, those that systems take and the file does not list. The program that saved it did not have them.
  IdMap<const Component*> newer_resources_;
  std::vector<Entity> old_;
  std::vector<const Component*> buffer_;
  bool emptied_ = false;
};

}  // namespace

WorldOptions options_of(const Core& core) {
  return {.page_rows = core.archetypes.page_rows(),
          .first_index = core.entities.first(),
          .last_index = core.entities.last()};
}

Result<void> replace_world(Core& core, Batch& batch, std::uint64_t file_hash, FunctionRef<void()> last_chance) {
  return Loader(core, batch).run(core.lineage.of_file(file_hash), last_chance);
}

void note_saved(Core& core, std::uint64_t file_hash) { core.lineage.note_save(file_hash); }

}  // namespace quire::detail
