#include <algorithm>
#include <map>

#include "core/access/blocks.hpp"
#include "core/access/bulk_insert.hpp"
#include "core/types/encoding/decode.hpp"
#include "core/types/registry/component_names.hpp"
#include "save/gather.hpp"
#include "save/load/stage_unknown.hpp"
#include "save/load/staged.hpp"
#include "save/memory_limit.hpp"

namespace quire::detail {
namespace {

Error incompatible(const Component& component, std::string_view reason) {
  return {ErrorCode::incompatible, text(component.name, " ", reason)};
}

class Stager {
 public:
  Stager(const Core& core, const Document& document, LoadMode mode, const LoadOptions& options, Budget& budget,
         StagedFile& staged)
      : core_(core),
        document_(document),
        mode_(mode),
        budget_(budget),
        staged_(staged),
        losses_(options),
        decoder_(document.schema, budget, rules()),
        unknown_(document, mode, losses_, budget),
        blocks_(count_blocks(document.ids.sorted())) {}

  Result<void> run(LoadReport& report) {
    for (const auto step : {&Stager::find_components, &Stager::check_columns, &Stager::add_columns,
                            &Stager::add_resources, &Stager::add_relations, &Stager::add_schedule}) {
      if (Result<void> done = (this->*step)(); !done) return done;
    }
    unknown_.finish(staged_);
    report.entities = document_.ids.size();
    report.unknown.assign(unknown_names_.begin(), unknown_names_.end());
    report.ignored.assign(ignored_names_.begin(), ignored_names_.end());
    report.lost.assign(losses_.lost().begin(), losses_.lost().end());
    return {};
  }

 private:
  DecodeRules rules() {
    DecodeRules made{.allow_loss = [this](const std::string& path) { return losses_.allow(path); }};
    if (mode_ == LoadMode::merge) {
      made.map_entity = [this](Entity entity) { return document_.ids.contains(entity) ? entity : Entity{}; };
    }
    return made;
  }

  /// Charges for `count` entries of an array by entity index.
  bool charge_for_sparse(std::size_t count, std::size_t block_cost) {
    return budget_.spend(std::min(count, blocks_), block_cost);
  }

  Result<void> find_components() {
    ComponentNames names;
    for (const SavedComponent& saved : document_.components) {
      const Result<const Component*> found = names.find(saved.name);
      if (!found) return found.error();
      if (*found != nullptr && (*found)->relation != nullptr) return incompatible(**found, "is never in a file");
      components_.push_back(*found);
      if (*found != nullptr && is_stored(**found, staged_.is_keyframe) && !is_schedule_resource(saved.name))
        staged_.listed[(*found)->index] = *found;
    }
    return {};
  }

  /// Null if the values are unknown or to be ignored.
  const Component* target_of(std::uint32_t number) {
    const Component* component = components_[number];
    if (component != nullptr && is_stored(*component, staged_.is_keyframe)) return component;
    (component == nullptr ? unknown_names_ : ignored_names_).insert(document_.components[number].name);
    return nullptr;
  }

  Result<void> check_columns() {
    std::map<std::string_view, std::vector<ColumnOfTable>> by_name;
    for_each_column(document_, [&](const ColumnOfTable& entry) {
      if (const Component* component = target_of(entry.column->component)) by_name[component->name].push_back(entry);
    });
    for (const auto& [name, columns] : by_name) {
      const Component& component = *components_[columns[0].column->component];
      if (component.attributes.resource_only) return incompatible(component, "is resource_only, but is on an entity");
      if (component.described_as_relation()) return incompatible(component, "is a relation, but is on an entity");
      const Entity repeated = component.attributes.formerly.empty() ? Entity{} : find_repeated_entity(columns);
      if (repeated) return incompatible(component, text("is on ", repeated, " under two of its names"));
      std::size_t count = 0;
      for (const ColumnOfTable& entry : columns) count += entry.table->ids.size();
      if (component.pooled && !charge_for_sparse(count, pool_block_cost)) return budget_.error();
    }
    return {};
  }

  Result<void> add_columns() {
    const std::size_t record_blocks = blocks_ + count_blocks(document_.history);
    if (!budget_.spend(record_blocks, record_block_cost)) return budget_.error();
    for (const SavedTable& table : document_.tables) {
      if (!budget_.spend(archetype_cost + (table.columns.size() * column_cost))) return budget_.error();
      staged_.tables.push_back({table.ids, {}});
      for (const SavedColumn& column : table.columns) {
        if (Result<void> added = add_column(table, column, &staged_.tables.back()); !added) return added;
      }
    }
    for (const SavedTable& pool : document_.pools) {
      if (Result<void> added = add_column(pool, pool.columns[0], nullptr); !added) return added;
    }
    return {};
  }

  Result<void> add_column(const SavedTable& table, const SavedColumn& column, StagedTable* rows) {
    if (components_[column.component] == nullptr) return unknown_.add_column(table, column);
    const Component* component = target_of(column.component);
    if (component == nullptr) return {};
    if (rows == nullptr || component->pooled) rows = &staged_.extras.emplace_back(StagedTable{table.ids, {}});
    return decode(*component, column, table.ids, rows->columns);
  }

  /// A resource has no ids.
  Result<void> decode(const Component& component, const SavedColumn& column, std::span<const Entity> ids,
                      std::vector<StagedValues>& into) {
    const std::size_t count = std::max<std::size_t>(ids.size(), 1);
    TypeMatch& match = decoder_.match(document_.type(column), *component.type);
    const bool verbatim = match.way == TypeMatch::Way::verbatim;
    if (!budget_.spend(count, component.size * (verbatim ? 1 : 2))) return located(component.name, budget_.error());
    if (verbatim) {
      into.emplace_back(component, column.values());
      return {};
    }
    if (Result<void> makeable = check_makeable(component); !makeable) return makeable;
    StagedValues& values = into.emplace_back(component, count);
    Result<void> decoded = decode_rows(match, column, ids, values);
    if (!decoded || !staged_.keeps_originals) return decoded;
    std::unique_ptr<StagedValues> originals;
    if (!component.trivial && !is_copyable(component)) {
      originals = std::make_unique<StagedValues>(component, count);
      // The file's limit is on what it asks for, and this is what the program's hooks cost.
      const Budget before = std::exchange(budget_, Budget());
      decoded = decode_rows(match, column, ids, *originals);
      budget_ = before;
    }
    values.keep_originals(std::move(originals));
    return decoded;
  }

  Result<void> decode_rows(TypeMatch& match, const SavedColumn& column, std::span<const Entity> ids,
                           StagedValues& values) {
    ByteReader in(column.values());
    for (std::size_t row = 0; row < std::max<std::size_t>(ids.size(), 1); ++row) {
      void* value = values.add_default();
      if (ids.empty() && staged_.is_keyframe) keep_skipped_members(values.component(), value);
      const Result<void> decoded = decoder_.decode(match, values.component().name, in, value);
      if (decoded) continue;
      return Error(decoded.error().code(),
                   text(line_prefix(column.lines, row), ids.empty() ? "resource " : text("entity ", ids[row], ", "),
                        decoded.error().message()));
    }
    return {};
  }

  /// A keyframe has no say in what a resource skips, which may point at something that only this process has.
  void keep_skipped_members(const Component& resource, void* value) const {
    const void* existing = find_resource(core_, resource);
    if (existing == nullptr || !is_copyable(resource)) return;
    const TypeInfo& type = *resource.type;
    TemporaryValue copy(type);
    type.lifetime.copy_construct(type, copy.get(), existing);
    copy.adopt();
    type.lifetime.move_assign(type, value, copy.get());
  }

  Result<void> add_relations() {
    if (Result<void> staged = stage_detached(document_, staged_); !staged) return staged;
    std::vector<SavedTable> all_ids(staged_.detached.empty() ? 0 : 2);
    if (!all_ids.empty()) {
      all_ids[0].ids.assign(document_.ids.sorted().begin(), document_.ids.sorted().end());
      all_ids[1].ids = staged_.detached;
    }
    const Result<IdIndex> with_detached = IdIndex::of(all_ids);
    if (!with_detached) return located("quire::regions", with_detached.error());
    const IdIndex& ends = all_ids.empty() ? document_.ids : *with_detached;

    // A relation that has had several names may be in the file under each.
    std::vector<std::pair<const Component*, std::vector<FileLink>>> known;
    for (const SavedRelation& relation : document_.relations) {
      const Component* tag = target_of(relation.component);
      if (tag == nullptr && components_[relation.component] != nullptr) continue;
      std::vector<FileLink> links;
      if (Result<void> done = collect_links(document_, ends, relation, mode_, losses_, links); !done) return done;
      if (tag == nullptr) {
        if (Result<void> added = unknown_.add_links(relation, links); !added) return added;
        continue;
      }
      if (!budget_.spend(links.size(), link_cost) || !charge_for_sparse(links.size(), relation_block_cost) ||
          !budget_.spend(std::min(links.size(), count_blocks(staged_.detached)), relation_block_cost))
        return budget_.error();
      auto same = std::ranges::find(known, tag, &decltype(known)::value_type::first);
      if (same == known.end()) same = known.insert(same, {tag, {}});
      same->second.insert(same->second.end(), links.begin(), links.end());
    }
    for (auto& [tag, links] : known) {
      if (Result<void> applied = apply_link_attributes(ends, document_.ids, *tag, losses_, links); !applied)
        return applied;
      for (auto first = links.begin(); first != links.end();) {
        const auto end =
            std::find_if(first, links.end(), [&](const FileLink& link) { return link.relation != first->relation; });
        if (Result<void> added = add_links(*tag, {std::exchange(first, end), end}); !added) return added;
      }
    }
    return {};
  }

  /// The links are of one relation of the document, and there is at least one.
  Result<void> add_links(const Component& tag, std::span<const FileLink> links) {
    StagedLinks& staged = staged_.relations.emplace_back(StagedLinks{&tag, {links.begin(), links.end()}});
    if (tag.size != 0 && links.size() >= Entity::max_index)
      return Error(ErrorCode::limit_exceeded, text(tag.name, " has more links than a relation with values can"));
    const SavedRelation& saved = *links.front().relation;
    if (!saved.values)
      return tag.size != 0 && !tag.id().has_default()
                 ? incompatible(tag, "has links without values, and no default value")
                 : Result<void>();
    const std::vector<ByteSpan> values = link_values(document_, saved);
    if (Result<void> checked = check_one_value_each(tag, links, values, losses_); !checked) return checked;
    Bytes& bytes = staged_.link_bytes.emplace_back();
    SavedColumn column{saved.component};
    std::vector<Entity> sources;
    for (const FileLink& link : links) {
      put_bytes(bytes, values[link.number]);
      sources.push_back(link.source);
      if (!saved.lines.empty()) column.lines.push_back(saved.lines[link.number]);
    }
    column.pieces.emplace_back(bytes);
    std::vector<StagedValues> decoded;
    if (Result<void> done = decode(tag, column, sources, decoded); !done) return done;
    if (tag.size != 0) staged.values = std::make_unique<StagedValues>(std::move(decoded.front()));
    return {};
  }

  Result<void> add_resources() {
    std::set<const Component*> seen;
    for (const SavedColumn& column : document_.resources) {
      Result<void> added;
      if (is_schedule_resource(document_.name(column))) {
        if (mode_ == LoadMode::merge && events_in(document_.name(column)))
          ignored_names_.insert(document_.name(column));
      } else if (mode_ == LoadMode::merge) {
        ignored_names_.insert(document_.name(column));
      } else if (const Component* component = target_of(column.component)) {
        if (component->attributes.entity_only) return incompatible(*component, "is entity_only, but is a resource");
        if (is_external_resource(*component)) return incompatible(*component, "is external, but is in the file");
        if (!seen.insert(component).second) return incompatible(*component, "is a resource under two of its names");
        added = decode(*component, column, {}, staged_.resources);
      } else if (components_[column.component] == nullptr) {
        added = unknown_.add_resource(column);
      }
      if (!added) return added;
    }
    return {};
  }

  Result<void> add_schedule() {
    if (mode_ == LoadMode::merge) return {};
    return stage_schedule(core_, document_, losses_, budget_, staged_, ignored_names_);
  }

  const Core& core_;
  const Document& document_;
  LoadMode mode_;
  Budget& budget_;
  StagedFile& staged_;
  LossPolicy losses_;
  Decoder decoder_;
  UnknownStager unknown_;
  std::size_t blocks_;
  /// For each component of the document, the program's or null.
  std::vector<const Component*> components_;
  std::set<std::string> unknown_names_;
  std::set<std::string> ignored_names_;
};

}  // namespace

bool LossPolicy::allow(const std::string& path) {
  const auto covers = [&](const std::string& allowed) {
    return path.starts_with(allowed) && (path.size() == allowed.size() || path[allowed.size()] == '.');
  };
  if (!options_.allow_loss && std::ranges::none_of(options_.allow_loss_of, covers)) return false;
  lost_.insert(path);
  return true;
}

Result<void> stage(const Core& core, const Document& document, LoadMode mode, const LoadOptions& options,
                   Budget& budget, StagedFile& staged, LoadReport& report) {
  return Stager(core, document, mode, options, budget, staged).run(report);
}

}  // namespace quire::detail
