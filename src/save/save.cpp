#include "quire/save/save.hpp"

#include <algorithm>

#include "core/access/bulk_insert.hpp"
#include "core/access/capture.hpp"
#include "core/access/ids.hpp"
#include "core/access/system_state.hpp"
#include "core/access/value_source.hpp"
#include "core/access/world_ref.hpp"
#include "save/files.hpp"
#include "save/forms.hpp"
#include "save/gather.hpp"
#include "save/load/outside_references.hpp"
#include "save/load/staged.hpp"
#include "save/memory_limit.hpp"
#include "save/save_steps.hpp"

namespace quire {
namespace detail {
namespace {

/// What a file is made from. The history of a prefab lacks the ids that it only refers to.
enum class SaveSource : std::uint8_t { world, prefab };

/// Nearly every file is far below the limit by a quick bound. Any other is read back, as far as a load would read it
/// before it changes the world.
Result<void> check_memory_limit(const Core& core, const Document& written, ByteSpan file, SaveSource source,
                                std::uint64_t limit) {
  const std::uint64_t bound = load_cost_bound(written, IdTable(core).block_count(), is_binary(file) ? 0 : file.size());
  if (budget_for(file.size(), limit).spend(std::max<std::uint64_t>(bound, file.size()))) return {};
  Budget budget = budget_for(file.size(), limit);
  if (const Result<Document> document = read_document(file, budget)) {
    const LoadMode mode = source == SaveSource::prefab ? LoadMode::merge : LoadMode::replace;
    StagedFile staged;
    LoadReport report;
    static_cast<void>(stage(core, *document, mode, {.allow_loss = true}, budget, staged, report));
  }
  if (!budget.exceeded()) return {};
  return Error(ErrorCode::limit_exceeded,
               "a load of it would need more memory than its limit. Raise SaveOptions::memory_limit, and load it with "
               "as high a LoadOptions::memory_limit");
}

Result<SaveReport> save_world(const World& world, SaveSource source, const std::filesystem::path& path,
                              const SaveOptions& asked, Bytes& out, const Core* program = nullptr) {
  const Result<SaveOptions> options = resolve_format(asked, path);
  if (!options) return options.error();
  Core& core = world.core();
  Omissions omissions(asked, program);
  if (const Result<void> prepared = prepare_to_save(core, asked); !prepared) return prepared.error();
  SaveReport report;
  const bool in_pieces = options->format == SaveFormat::binary && source == SaveSource::world;
  Result<Document> document = gather(core, in_pieces, omissions);
  if (!document) return document.error();
  if (const Result<void> whole = omissions.finish(report); !whole) return whole.error();
  if (source == SaveSource::prefab) add_outside_references_to_history(*document);
  Budget unlimited;
  Result<void> written = write_document(*document, *options, unlimited, out);
  if (written) written = check_memory_limit(core, *document, out, source, asked.memory_limit);
  if (!written) return written.error();
  note_saved(core, hash_of_file(out));
  report.entities = world.size();
  report.bytes = out.size();
  return report;
}

/// The prefab's entities under the ids that they had, so that no reference to another entity can mean one of them.
World world_of(const Prefab& prefab) {
  World world;
  for_each_model(prefab, [&](Entity id, ComponentValues values) { static_cast<void>(*world.spawn_at(id, values)); });
  for_each_link(prefab, [&](Entity source, Entity target, const ComponentValue& value) {
    if (world.alive(target)) *world.relate(source, target, value);
  });
  return world;
}

/// The file of a prefab has no outside entities, and its instances would lack all that they inherit from one.
Result<void> check_bases_inside(const Prefab& prefab, const World& entities, const SaveOptions& options) {
  Result<void> status;
  const ComponentId is_a = ComponentId::of<IsA>();
  for_each_link(prefab, [&](Entity source, Entity target, const ComponentValue& link) {
    if (link.component != is_a || entities.alive(target) || options.allow_loss ||
        std::ranges::count(options.leave_out, is_a) != 0)
      return;
    status = Error(ErrorCode::would_lose_data, text("cannot save the prefab: the base of ", source, " is ", target,
                                                    ", which is no part of it. Make the base a descendant, or name IsA "
                                                    "in SaveOptions::leave_out and relate each instance"));
  });
  return status;
}

Result<SaveReport> save_to_memory(const World& world, SaveSource source, Bytes& out, const SaveOptions& options) {
  Result<SaveReport> report = save_world(world, source, {}, options, out);
  if (!report) return located("cannot save", report.error());
  return report;
}

Result<SaveReport> save_to_file(const World& world, SaveSource source, const std::filesystem::path& path,
                                const SaveOptions& options) {
  Bytes bytes;
  Result<SaveReport> report = save_world(world, source, path, options, bytes);
  const Result<void> written = report ? replace_file(path, bytes) : report.error();
  if (!written) return save_error(path, written.error());
  return report;
}

}  // namespace

Result<void> prepare_to_save(Core& core, const SaveOptions& options) {
  if (has_queued(core) && !options.allow_loss) {
    return Error(ErrorCode::busy,
                 "changes that were made inside a loop or a hook are still queued. Let that end first");
  }
  if (const Result<void> applied = check_systems_settled(core); !applied && !options.allow_loss) return applied.error();
  if (const Result<void> remade = check_externals_return(core); !remade && !options.allow_loss) return remade.error();
  return try_refresh_all_values(core);
}

Result<SaveReport> encode_file(const World& world, const std::filesystem::path& path, const SaveOptions& options,
                               Bytes& out) {
  return save_world(world, SaveSource::world, path, options, out);
}

Result<Bytes> encode_keyframe(const World& copy, const World& program) {
  Bytes out;
  const Result<SaveReport> saved =
      save_world(copy, SaveSource::world, {}, {.compress = can_compress()}, out, &program.core());
  if (!saved) return saved.error();
  return out;
}

Error save_error(const std::filesystem::path& path, const Error& error) {
  return located(text("cannot save ", path), error);
}

}  // namespace detail

Result<SaveReport> save_memory(const World& world, std::vector<std::byte>& out, const SaveOptions& options) {
  return detail::save_to_memory(world, detail::SaveSource::world, out, options);
}

Result<SaveReport> save_file(const World& world, const std::filesystem::path& path, const SaveOptions& options) {
  return detail::save_to_file(world, detail::SaveSource::world, path, options);
}

Result<SaveReport> save_memory(const Prefab& prefab, std::vector<std::byte>& out, const SaveOptions& options) {
  const World entities = detail::world_of(prefab);
  if (const Result<void> checked = detail::check_bases_inside(prefab, entities, options); !checked)
    return checked.error();
  return detail::save_to_memory(entities, detail::SaveSource::prefab, out, options);
}

Result<SaveReport> save_file(const Prefab& prefab, const std::filesystem::path& path, const SaveOptions& options) {
  const World entities = detail::world_of(prefab);
  if (const Result<void> checked = detail::check_bases_inside(prefab, entities, options); !checked)
    return checked.error();
  return detail::save_to_file(entities, detail::SaveSource::prefab, path, options);
}

}  // namespace quire
