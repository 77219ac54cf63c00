#include "quire/save/load.hpp"

#include <algorithm>

#include "core/access/bulk_insert.hpp"
#include "core/access/changes.hpp"
#include "core/access/ids.hpp"
#include "core/access/save_support.hpp"
#include "core/access/world_ref.hpp"
#include "core/types/registry/plugin_uses.hpp"
#include "quire/core/builtin_components.hpp"
#include "save/background_state.hpp"
#include "save/files.hpp"
#include "save/forms.hpp"
#include "save/keyframe.hpp"
#include "save/load/outside_references.hpp"
#include "save/load/staged.hpp"
#include "save/memory_limit.hpp"
#include "save/regions.hpp"
#include "save/unknown.hpp"

namespace quire {
namespace detail {
namespace {

/// Adds to an error the option that overcomes it.
Error with_remedy(const Error& error, bool over_budget) {
  if (over_budget) return {error.code(), error.message() + " with LoadOptions::memory_limit"};
  if (error.code() != ErrorCode::would_lose_data) return error;
  return {error.code(), error.message() + ". To accept that, name it in LoadOptions::allow_loss_of"};
}

Result<LoadReport> load_world(World& world, ByteSpan input, LoadMode mode, const LoadOptions& options,
                              bool is_keyframe = false) {
  Core& core = world.core();
  if (catch_up(core)) return Error(ErrorCode::busy, "the world is inside a loop or a hook. Let that end first");
  Budget budget = budget_for(input.size(), options.memory_limit);
  Result<Document> document = read_document(input, budget);
  if (!document) return with_remedy(document.error(), budget.exceeded());
  const auto is_key = [&](const SavedColumn& resource) {
    return document->name(resource) == ComponentId::of<RegionKey>().name();
  };
  if (mode == LoadMode::replace && std::ranges::any_of(document->resources, is_key) &&
      world.resource<RegionKey>() == nullptr)
    return Error(ErrorCode::incompatible,
                 "it holds a region, and not a whole world. Use load_region_file, or merge_file for a copy");
  const std::set<std::string> undefined = find_undefined_ids(*document);
  // So that a slip in an editor stays a dead id, and does not come to mean whatever is spawned next.
  if (!undefined.empty() && !is_binary(input)) add_outside_references_to_history(*document);
  StagedFile staged;
  staged.keeps_originals = mode == LoadMode::replace && has_hooks(core);
  staged.is_keyframe = is_keyframe;
  LoadReport report;
  if (const Result<void> done = stage(core, *document, mode, options, budget, staged, report); !done) {
    return with_remedy(done.error(), budget.exceeded());
  }
  if (is_keyframe && !report.unknown.empty())
    return Error(ErrorCode::incompatible,
                 text("it has values of ", report.unknown[0], ", which this program does not have"));
  if (const Result<void> done = is_keyframe ? stage_arrangement(staged, budget) : Result<void>(); !done)
    return done.error();
  report.ignored.insert(report.ignored.end(), undefined.begin(), undefined.end());
  staged.ids = document->ids.sorted();
  kept_names(core).unknown.insert(report.unknown.begin(), report.unknown.end());
  if (mode == LoadMode::replace) {
    note_background_saves(core);
    staged.history = document->history;
    staged.also_replaces = ComponentId::of<Unknown>().component();
    const Result<void> done = replace_world(core, staged, hash_of_file(input), [&] {
      if (staged.locals) report.lost.insert(report.lost.end(), staged.locals->lost.begin(), staged.locals->lost.end());
    });
    if (!done) return with_remedy(done.error(), false);
  } else if (IdTable(core).has_room(report.entities)) {
    std::vector<Entity> made;
    report.ids.reserve(staged.ids.size());
    const Result<void> done =
        merge_into_world(core, staged, [&](Entity saved) { return document->ids.rank(saved); }, made);
    if (!done) return done.error();
    for (std::size_t i = 0; i < made.size(); ++i) report.ids.push_back({staged.ids[i], made[i]});
  } else {
    return Error(ErrorCode::limit_exceeded, text("the world has no room for its ", report.entities, " entities"));
  }
  return report;
}

Result<Prefab> load_prefab(ByteSpan input, const LoadOptions& options, LoadReport* report) {
  World world;
  Result<LoadReport> merged = load_world(world, input, LoadMode::merge, options);
  if (!merged) return merged.error();
  std::vector<Entity> roots = world.entities();
  std::erase_if(roots, [&](Entity entity) { return static_cast<bool>(world.target<ChildOf>(entity)); });
  if (roots.size() != 1) {
    return Error(ErrorCode::incompatible,
                 text("a prefab has one entity without a parent, and this has ", roots.size()));
  }
  merged->ids.clear();
  if (report != nullptr) *report = *std::move(merged);
  return Prefab::capture(world, roots[0]);
}

template <class T>
Result<T> explained(std::string_view action, Result<T> result) {
  if (!result) return located(action, result.error());
  return result;
}

template <class F>
auto from_file(std::string_view action, const std::filesystem::path& path, const LoadOptions& options, F load) {
  const Result<Bytes> input = read_file(path, options.memory_limit);
  return explained(
      text(action, " ", path),
      input ? load(*input) : with_remedy(input.error(), input.error().code() == ErrorCode::limit_exceeded));
}

}  // namespace

Result<void> load_keyframe(World& world, ByteSpan keyframe, std::uint64_t memory_limit) {
  if (!is_binary(keyframe)) return Error(ErrorCode::corrupt, "it is no keyframe");
  const Result<LoadReport> loaded =
      load_world(world, keyframe, LoadMode::replace, {.memory_limit = memory_limit}, true);
  return loaded ? Result<void>() : loaded.error();
}

}  // namespace detail

Entity LoadReport::find(Entity saved) const {
  const auto found = std::ranges::lower_bound(ids, saved.index(), {}, [](const NewId& id) { return id.saved.index(); });
  return found != ids.end() && found->saved == saved ? found->loaded : Entity{};
}

Result<LoadReport> load_memory(World& world, std::span<const std::byte> bytes, const LoadOptions& options) {
  return detail::explained("cannot load", detail::load_world(world, bytes, detail::LoadMode::replace, options));
}

Result<LoadReport> merge_memory(World& world, std::span<const std::byte> bytes, const LoadOptions& options) {
  return detail::explained("cannot merge", detail::load_world(world, bytes, detail::LoadMode::merge, options));
}

Result<Prefab> load_prefab_memory(std::span<const std::byte> bytes, const LoadOptions& options, LoadReport* report) {
  return detail::explained("cannot load a prefab", detail::load_prefab(bytes, options, report));
}

Result<LoadReport> load_file(World& world, const std::filesystem::path& path, const LoadOptions& options) {
  return detail::from_file("cannot load", path, options, [&](detail::ByteSpan bytes) {
    return detail::load_world(world, bytes, detail::LoadMode::replace, options);
  });
}

Result<LoadReport> merge_file(World& world, const std::filesystem::path& path, const LoadOptions& options) {
  return detail::from_file("cannot merge", path, options, [&](detail::ByteSpan bytes) {
    return detail::load_world(world, bytes, detail::LoadMode::merge, options);
  });
}

Result<Prefab> load_prefab_file(const std::filesystem::path& path, const LoadOptions& options, LoadReport* report) {
  return detail::from_file("cannot load a prefab from", path, options,
                           [&](detail::ByteSpan bytes) { return detail::load_prefab(bytes, options, report); });
}

}  // namespace quire
