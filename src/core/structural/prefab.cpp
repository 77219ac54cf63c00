#include "quire/core/prefab.hpp"

#include <algorithm>
#include <array>

#include "core/query/ghosts.hpp"
#include "core/structural/changes_now.hpp"
#include "core/structural/prefab_data.hpp"
#include "core/structural/region/border_sources.hpp"

namespace quire {

using namespace detail;  // NOLINT(google-build-using-namespace)

namespace {

Result<void> copy_links(const Core& core, std::span<const Entity> members, FunctionRef<bool(ComponentId)> keep,
                        PrefabData& data) {
  for (const Relation* relation : core.relations.all()) {
    const Component& tag = relation->tag();
    if (!keep(tag.id())) continue;
    std::vector<std::uint32_t> links;
    for (const Entity member : members) {
      for (std::uint32_t link = relation->list(member, LinkEnd::source).first; link != 0;
           link = (*relation)[link].next[side(LinkEnd::source)])
        links.push_back(link);
    }
    std::ranges::sort(links, {}, [&](std::uint32_t link) { return (*relation)[link].sequence; });
    for (const std::uint32_t link : links) {
      const auto [source, target] = (*relation)[link].ends;
      const auto inner = data.places.find(target);
      // A copy would take the place of the original at the outer end.
      if (inner == data.places.end() && tag.attributes.symmetric && tag.attributes.exclusive) continue;
      data.links.push_back(
          {&tag, source, target, data.places.at(source), inner != data.places.end() ? inner->second : UINT32_MAX});
      if (tag.size == 0) continue;
      if (!is_copyable(tag))
        return Error(ErrorCode::not_copyable, text("cannot capture ", source, " in a prefab: ", why_not_copyable(tag)));
      const ComponentValue value = ComponentValue::copy_of(tag.id(), relation->value(link));
      data.links.back().value =
          data.link_values.push({.kind = CommandKind::set_all, .bundle = tag.bundle, .values = &value}).values;
    }
  }
  return {};
}

/// One copy of a prefab, on its way into a world.
class Instance {
 public:
  Instance(Core& core, const PrefabData& data, ComponentValues overrides)
      : core_(core), data_(data), overrides_(overrides), ids_(data.entities.size()) {}
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  /// Takes back whatever an exception left half made.
  ~Instance() {
    if (finished_) return;
    if (staged_.front() != nullptr && !overrides_.empty()) hand_back_overrides(*staged_.front());
    for (const Entity id : std::span(ids_.data(), taken_)) unspawn(core_, id);
  }

  /// Takes the ids and copies the values. Nothing has a row yet. Without `all`, it leaves out the entities whose values
  /// can be copied straight into their rows.
  void stage(bool all) {
    while (taken_ < ids_.size()) {
      ids_[taken_] = core_.replacing == nullptr ? core_.entities.create(0) : create_queued(core_);
      ++taken_;
    }
    if (!all && overrides_.empty() && !data_.holds_entities) return;
    std::size_t place = 0;
    for (const Command* model = data_.entities.front(); model != nullptr; model = model->next, ++place) {
      const ComponentValues extra = place == 0 ? overrides_ : ComponentValues();
      if (!all && extra.empty() && std::ranges::none_of(model->bundle->components, &Component::holds_entities))
        continue;
      detail::TempVector<ComponentValue> values;
      for (const ComponentValue& value : std::span(model->values, model->bundle->size())) {
        if (std::ranges::count(extra, value.component, &ComponentValue::component) == 0) values.push_back(value);
      }
      const std::size_t copied = values.size();
      values.insert(values.end(), extra.begin(), extra.end());
      const Bundle& bundle = extra.empty() ? *model->bundle : intern_bundle(ComponentValues(values));
      const Command& made = staged_.push(
          {.kind = CommandKind::place, .subject = {ids_[place]}, .bundle = &bundle, .values = values.data()});
      for (std::size_t i = 0; i < copied; ++i) {
        const Component& component = *bundle.components[i];
        if (component.holds_entities) give_new_ids(component, made.values[i].value);
      }
    }
  }

  void queue(Entity& root) {
    for (const PrefabData::Link& link : data_.links) {
      if (const Entity target = target_of(link)) stage_link(staged_, link, target);
    }
    core_.queue.push_all(staged_);
    finished_ = true;
    root = ids_[0];
  }

  /// The hooks run last, so that each sees the whole instance.
  void build(Entity& root, bool* made) {
    BorderSources border(core_);
    if (core_.observers.any_hooks()) find_outer_sources(border);
    border.run_hooks_before();
    const Command* staged = staged_.front();
    const Command* model = data_.entities.front();
    for (const Entity id : ids_) {
      const Command& source =
          staged != nullptr && staged->subject.entity == id ? *std::exchange(staged, staged->next) : *model;
      insert_now(core_, id, *source.bundle, source.values, Insertion::unannounced);
      model = model->next;
    }
    for (const PrefabData::Link& link : data_.links) {
      const Entity target = target_of(link);
      if (!target) continue;
      if (link.value == nullptr) {
        relate_now(core_, *link.relation, ids_[link.source_place], target, {nullptr, false});
      } else {
        CommandList value;
        relate_now(core_, *link.relation, ids_[link.source_place], target,
                   {stage_link(value, link, target).values, false});
      }
    }
    detail::TempVector<const Component*> components;
    if (core_.observers.any_hooks()) components.reserve(core_.used_types.size());
    finished_ = true;
    root = ids_[0];
    if (made != nullptr) *made = true;
    for (std::size_t i = 0; i < ids_.size() && core_.observers.any_hooks(); ++i) {
      components.clear();
      core_.for_each_component(ids_[i], [&](const Component& component) { components.push_back(&component); });
      announce_spawn(core_, ids_[i], components);
    }
    border.run_hooks_after();
  }

 private:
  /// The outer end of a symmetric link gains a link too.
  void find_outer_sources(BorderSources& border) {
    for (const PrefabData::Link& link : data_.links) {
      if (!link.relation->attributes.symmetric || link.target_place < ids_.size()) continue;
      if (const Entity target = target_of(link)) border.add(core_.relations.ensure(*link.relation), target);
    }
    border.prepare(1);
  }

  const Command& stage_link(CommandList& list, const PrefabData::Link& link, Entity target) {
    const Command& command = list.push({CommandKind::relate,
                                        {ids_[link.source_place]},
                                        {target},
                                        link.relation,
                                        link.value != nullptr ? link.relation->bundle : nullptr,
                                        link.value});
    if (link.relation->holds_entities) give_new_ids(*link.relation, command.values->value);
    return command;
  }

  /// Gives the caller back the values that were moved in.
  void hand_back_overrides(const Command& root) noexcept {
    const ComponentValue* staged = root.values + root.bundle->size() - overrides_.size();
    for (const ComponentValue& value : overrides_) {
      const void* placed = core_.find(ids_[0], *value.component.component());
      void* taken = placed != nullptr ? const_cast<void*>(placed) : staged->value;
      if (value.value != nullptr && value.copier == nullptr && !value.component.component()->trivial) {
        assign(ComponentValue::moved_from(value.component, taken), value.value);
      }
      ++staged;
    }
  }

  void give_new_ids(const Component& component, void* value) {
    const Result<void> done = map_entities(*component.type, value, [&](Entity old) { return mapped(old); });
    if (done) return;
    fail(text("cannot instantiate a prefab: a Codec in ", component.name,
              " refused its new ids: ", done.error().message(), ". Let decode take any entity, and the null one"));
  }

  [[nodiscard]] Entity mapped(Entity old) {
    const auto inner = data_.places.find(old);
    if (inner != data_.places.end()) return ids_[inner->second];
    return data_.lineage == core_.lineage.current() ? old : Entity{};
  }

  /// Null if the link is to be dropped.
  [[nodiscard]] Entity target_of(const PrefabData::Link& link) {
    if (link.target_place < ids_.size()) return ids_[link.target_place];
    // After a restore, the id of an outer target may have just been given to the copy itself.
    if (std::ranges::binary_search(ids_, link.target.index(), {}, &Entity::index)) return {};
    const Entity target = mapped(link.target);
    return check_link(core_, *link.relation, ids_[link.source_place], target, link.value) ? target : Entity{};
  }

  Core& core_;
  const PrefabData& data_;
  ComponentValues overrides_;
  /// Rising, since each was the lowest free index.
  SmallArray<Entity> ids_;
  std::size_t taken_ = 0;
  CommandList staged_;
  bool finished_ = false;
};

}  // namespace

Result<Prefab> Prefab::capture(const World& world, Entity root) {
  return capture_prefab(world, root, [](ComponentId /*id*/) { return true; });
}

Result<Prefab> detail::capture_prefab(const World& world, Entity root, FunctionRef<bool(ComponentId)> keep) {
  Core& core = world.core();
  if (!world.alive(root))
    return Error(ErrorCode::not_found, text("cannot capture a prefab from ", root, ": it is not alive"));
  std::vector<Entity> members{root};
  const ComponentId child_of = ComponentId::of<ChildOf>();
  if (const Relation* tree = keep(child_of) ? core.relations.find(*child_of.component()) : nullptr) {
    for (std::size_t i = 0; i < members.size(); ++i)
      tree->for_each(members[i], LinkEnd::target, [&](Entity child) { members.push_back(child); });
  }

  auto data = std::make_shared<PrefabData>();
  data->lineage = core.lineage.current();
  Scope scope(core);
  std::vector<ComponentValue> values;
  // In a cluster, each copy is an entity of this rank with an id of its own.
  const std::array identity{global_id_type(), ghost_type()};
  for (const Entity member : members) {
    values.clear();
    for (const ComponentId id : world.components(member)) {
      const Component& component = *id.component();
      if (component.relation != nullptr || component.attributes.external || !keep(id)) continue;
      if (std::ranges::count(identity, id) != 0) continue;
      if (!is_copyable(component)) {
        return Error(ErrorCode::not_copyable,
                     text("cannot capture ", member, " in a prefab: ", why_not_copyable(component)));
      }
      core.stale.refresh(component);
      data->holds_entities = data->holds_entities || component.holds_entities;
      values.push_back(ComponentValue::copy_of(id, core.find(member, component)));
    }
    data->places.emplace(member, static_cast<std::uint32_t>(data->entities.size()));
    data->entities.push({.kind = CommandKind::set_all,
                         .subject = {member},
                         .bundle = &intern_bundle(ComponentValues(values)),
                         .values = values.data()});
  }
  if (const Result<void> copied = copy_links(core, members, keep, *data); !copied) return copied.error();
  data->unload_listener.emplace(
      UnloadListener::Owner{[own = data.get()](const Unload& unload) { own->release(unload); }});
  scope.finish();
  return Prefab(std::move(data));
}

const PrefabData& Prefab::data() const {
  if (!data_) fail("a Prefab was used after it was moved from");
  return *data_;
}

std::size_t Prefab::size() const { return data().entities.size(); }

void detail::instantiate_any(Core& core, const Prefab& prefab, ComponentValues overrides, Entity& root, bool* made) {
  if (core.queue.closed()) return;
  const bool queued = core.queue.catch_up();
  check_alone_to_change(core);
  if (const Result<void> fresh = prefab.data().check_not_stale(core); !fresh) fail(fresh.error().message());
  const CauseScope cause(core, core.replacing != nullptr ? core.cause : Cause::instantiate);
  at_once(core, [&] {
    Instance instance(core, prefab.data(), overrides);
    instance.stage(queued);
    queued ? instance.queue(root) : instance.build(root, made);
  });
}

Entity World::instantiate(const Prefab& prefab, ComponentValues overrides) {
  Entity root;
  instantiate_any(core(), prefab, overrides, root, nullptr);
  return root;
}

}  // namespace quire
