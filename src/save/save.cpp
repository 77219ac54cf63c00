#include "quire/save/save.hpp"

#include "core/prefab_data.hpp"
#include "save/files.hpp"
#include "save/forms.hpp"
#include "save/gather.hpp"

namespace quire {
namespace detail {
namespace {

Result<SaveReport> save_world(const World& world, const std::filesystem::path& path, const SaveOptions& asked,
                              Bytes& out) {
  const Result<SaveOptions> options = settle_format(asked, path);
  if (!options) return options.error();
  SaveReport report;
  const Result<Document> document = gather(world.core(), options->format == SaveFormat::binary, report.undescribed);
  if (!document) return document.error();
  Budget unlimited;
  if (const Result<void> written = write_document(*document, *options, unlimited, out); !written)
    return written.error();
  report.entities = world.size();
  report.bytes = out.size();
  return report;
}

/// The prefab's entities under the ids that they had, so that no reference to another entity can mean one of them.
World world_of(const Prefab& prefab) {
  const PrefabData& data = prefab.data();
  World world;
  for (const Command* model = data.entities.front(); model != nullptr; model = model->next) {
    static_cast<void>(*world.spawn_at(model->subject.entity, ComponentValues(model->values, model->bundle->size())));
  }
  for (const PrefabData::Link& link : data.links) {
    if (world.alive(link.target)) *world.relate(link.relation->id(), link.source, link.target);
  }
  return world;
}

}  // namespace
}  // namespace detail

Result<SaveReport> save_memory(const World& world, std::vector<std::byte>& out, const SaveOptions& options) {
  Result<SaveReport> report = detail::save_world(world, {}, options, out);
  if (!report) return detail::located("cannot save", report.error());
  return report;
}

Result<SaveReport> save_file(const World& world, const std::filesystem::path& path, const SaveOptions& options) {
  detail::Bytes bytes;
  Result<SaveReport> report = detail::save_world(world, path, options, bytes);
  const Result<void> written = report ? detail::replace_file(path, bytes) : report.error();
  if (!written) return detail::located("cannot save " + path.string(), written.error());
  return report;
}

Result<SaveReport> save_memory(const Prefab& prefab, std::vector<std::byte>& out, const SaveOptions& options) {
  return save_memory(detail::world_of(prefab), out, options);
}

Result<SaveReport> save_file(const Prefab& prefab, const std::filesystem::path& path, const SaveOptions& options) {
  return save_file(detail::world_of(prefab), path, options);
}

}  // namespace quire
