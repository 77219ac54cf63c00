// Turns the unread events and the state of systems in a document into what a world can take.
#include <algorithm>
#include <map>

#include "core/access/events.hpp"
#include "core/access/ids.hpp"
#include "core/access/system_state.hpp"
#include "core/base/id_map.hpp"
#include "core/types/encoding/decode.hpp"
#include "core/types/registry/component_names.hpp"
#include "save/gather.hpp"
#include "save/json/tree.hpp"
#include "save/load/staged.hpp"
#include "save/memory_limit.hpp"

namespace quire::detail {
namespace {

Result<void> decode_local(const void* data, const TypeInfo* type, void* value) {
  const auto& encoded = *static_cast<const EncodedLocal*>(static_cast<const StoredLocal*>(data));
  EncodedLocal::FileContext& source = *encoded.source;
  LossPolicy losses(source.options);
  Result<void> decoded;
  if (type != nullptr && type->kind != TypeKind::opaque) {
    Budget budget = budget_for(encoded.bytes.size(), source.options.memory_limit);
    Decoder decoder(source.schema, budget, {.allow_loss = [&](const std::string& path) { return losses.allow(path); }});
    ByteReader in(as_byte_span(encoded.bytes));
    decoded = decoder.decode(decoder.match(encoded.type, *type), encoded.path, in, value);
  } else if (!losses.allow(encoded.path)) {
    decoded =
        Error(ErrorCode::would_lose_data, text(encoded.path, ": the system has no Local that can take this value"));
  }
  if (!losses.lost().empty()) {
    const std::scoped_lock lock(source.mutex);
    source.lost.insert(losses.lost().begin(), losses.lost().end());
  }
  return decoded;
}

std::vector<Entity> sorted_once(std::vector<Entity> ids) {
  std::erase_if(ids, [](Entity id) { return !is_valid_id(id); });
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

Error broken_schedule(std::string_view system, std::string_view reason) {
  return {ErrorCode::corrupt, text("quire::schedule: ", excerpt(system), " ", reason)};
}

class ScheduleStager {
 public:
  ScheduleStager(const Core& core, const Document& document, LossPolicy& losses, Budget& budget, StagedFile& staged)
      : core_(core),
        document_(document),
        losses_(losses),
        budget_(budget),
        staged_(staged),
        decoder_(document.schema, budget,
                 {.allow_loss = [&losses](const std::string& path) { return losses.allow(path); }}) {}

  Result<void> run(std::set<std::string>& ignored) {
    for (const SavedColumn& column : document_.resources) {
      if (is_schedule_resource(document_.name(column))) columns_[document_.name(column)] = &column;
    }
    const ComponentId id = ComponentId::of<SavedSchedule>();
    SavedSchedule saved;
    if (const auto found = columns_.find(id.name()); found != columns_.end()) {
      ByteReader in(found->second->values());
      Result<void> read =
          decoder_.decode(decoder_.match(document_.type(*found->second), id.type()), id.name(), in, &saved);
      if (!read) return read;
    }
    std::map<std::string_view, const SavedChannel*> channels;
    for (const SavedChannel& channel : saved.events) channels[channel.type] = &channel;
    for (const auto& [name, column] : columns_) {
      const std::optional<std::string_view> type = events_in(name);
      if (!type) continue;
      if (Result<void> added = add_events(*type, *column, channels[*type], ignored); !added) return added;
    }
    for (const SavedSystem& system : saved.systems) {
      if (Result<void> added = add_system(system); !added) return added;
    }
    report_absent_systems(saved, ignored);
    for (const std::string& name : saved.left_out) {
      const Result<const Component*> type = names_.find(name);
      if (type && *type != nullptr) staged_.left_out.push_back(*type);
    }
    return {};
  }

 private:
  /// A world that has no systems yet is taken to get them after the load.
  void report_absent_systems(const SavedSchedule& saved, std::set<std::string>& ignored) const {
    std::set<std::string_view> present;
    bool has_systems = false;
    for (const auto& state : present_systems(core_)) {
      present.insert(state->name);
      has_systems = has_systems || (state->role != nullptr && !state->name.starts_with("quire::"));
    }
    for (const SavedSystem& system : saved.systems) {
      if (!has_systems || present.contains(system.name) || system.name.starts_with("quire::")) continue;
      ignored.insert(
          text("the state of the system ", excerpt(system.name), ", unless that is added before the next step"));
    }
  }

  /// Without `channel`, as in a file that was written by hand, the events are for every reader at the next tick.
  Result<void> add_events(std::string_view name, const SavedColumn& column, const SavedChannel* channel,
                          std::set<std::string>& ignored) {
    const Result<const Component*> found = names_.find(name);
    if (!found) return found.error();
    if (*found == nullptr || !is_stored(**found, staged_.is_keyframe) || (*found)->relation != nullptr) {
      ignored.insert(document_.name(column));
      return {};
    }
    const Component& type = **found;
    const StoredType& list = document_.schema[document_.type(column)];
    if (list.kind != TypeKind::vector) return corrupt_error(document_.name(column), " is not a vector");
    if (std::exchange(event_types_[type.index], true)) {
      return Error(ErrorCode::incompatible, text(type.name, " has events under two of its names"));
    }
    if (Result<void> makeable = check_makeable(type); !makeable) return makeable;

    ByteReader in(column.values());
    const std::uint64_t count = in.varint();
    if (!budget_.spend(count, 2 * type.type->size)) return located(type.name, budget_.error());
    EventImage& image = staged_.events.emplace_back(type);
    const std::uint64_t published = channel != nullptr ? std::min(channel->published, count) : 0;
    TypeMatch& match = decoder_.match(list.element, *type.type);
    for (std::uint64_t i = 0; i < count; ++i) {
      StagedValues event(type, 1);
      void* value = event.add_default();
      if (Result<void> read = decoder_.decode(match, type.name, in, value); !read) {
        return located("an unread event", read.error());
      }
      (i < published ? image.published : image.sent).move_in(value, 1);
    }
    for (const SavedEventReader& reader : channel != nullptr ? channel->readers : std::span<const SavedEventReader>()) {
      image.cursors.push_back({reader.name, 0, true, static_cast<std::size_t>(std::min(reader.read, count))});
    }
    return {};
  }

  /// A term may name an undescribed type, whose name need not be unique, or an unloaded one. Those that the world's
  /// systems use come first.
  const Component* type_named(const std::string& name) {
    if (const Result<const Component*> described = names_.find(name); described && *described != nullptr)
      return *described;
    if (undescribed_.empty()) {
      const auto add = [&](ComponentId id) { undescribed_.emplace(id.name(), id.component()); };
      for (const SystemList* states : {&present_systems(core_), &awaited_systems(core_)}) {
        for (const auto& state : *states) {
          for (const Term& term : followed_terms(*state))
            add(term.component.component()->link_type().stands_for().id());
        }
      }
      std::ranges::for_each(ComponentId::all(), add);
    }
    const auto found = undescribed_.find(name);
    return found != undescribed_.end() ? found->second : nullptr;
  }

  /// Empty for a term that this program could not have written, so that no reader of its can be the one that was saved.
  std::optional<Term> term_of(const SavedTerm& saved, bool of_reader) {
    const auto kind = std::ranges::find(saved_term_kinds, saved.kind, &SavedTermKind::name);
    const Component* type = type_named(saved.component);
    if (kind == saved_term_kinds.end() || (kind->kind >= TermKind::changed) != of_reader) return std::nullopt;
    if (type == nullptr || type->relation != nullptr || (saved.related && type->size != 0)) return std::nullopt;
    return Term{saved.related ? type->id().related() : type->id(), kind->kind, kind->kind == TermKind::read,
                saved.clause};
  }

  void add_reader(const SavedReader& saved, SystemImage& image) {
    ReaderPlace place{{}, saved.has_run, sorted_once(saved.unvisited)};
    for (const SavedFilter& filter : saved.filters) {
      const std::optional<Term> term = term_of(filter.term, true);
      if (!term) return;
      place.filters.push_back({{term->component.component()->as_filter().id(), term->kind}});
      if (filter.unseen.empty()) continue;
      place.filters.back().unseen = std::make_shared<const std::vector<Entity>>(sorted_once(filter.unseen));
    }
    if (!place.filters.empty()) image.readers.push_back(std::move(place));
  }

  Result<void> add_watch(const SavedWatch& saved, SystemImage& image) {
    WatchPlace place{{},
                     {},
                     saved.lists_everyone,
                     {},
                     saved.asked_who_entered,
                     saved.asked_who_left,
                     saved.reports_everyone || !saved.asked_who_entered,
                     saved.dropped_departures && !saved.asked_who_left};
    for (const SavedTerm& saved_term : saved.terms) {
      const std::optional<Term> term = term_of(saved_term, false);
      if (!term) return {};
      place.terms.push_back(*term);
    }
    std::size_t blocks = count_blocks(document_.ids.sorted());
    std::uint32_t previous = 0;
    for (const SavedMember& member : saved.members) {
      const bool is_there =
          member.entity ? is_valid_id(member.entity) && member.entity.index() == member.index : !member.unreported;
      if (member.index <= previous || member.index > Entity::max_index || !is_there) {
        return broken_schedule(image.name, "has a watch whose members are out of order, or at the wrong index");
      }
      blocks += std::exchange(previous, member.index) / ids_per_block != member.index / ids_per_block ? 1 : 0;
      place.members.push_back({member.index, member.entity, member.unreported});
    }
    if (!budget_.spend(blocks, watch_block_cost)) return budget_.error();
    if (!saved.left.empty()) place.left.push_back(std::make_shared<const std::vector<Entity>>(sorted_once(saved.left)));
    image.watches.push_back(std::move(place));
    return {};
  }

  Result<void> add_local(const std::string& resource, SystemImage& image) {
    LocalValue& local = image.locals.emplace_back();
    if (resource.empty()) return {};
    const auto found = columns_.find(resource);
    if (found == columns_.end()) {
      return broken_schedule(image.name, text("has a Local in ", excerpt(resource), ", which is not in the file"));
    }
    const ByteSpan bytes = found->second->values();
    if (!budget_.spend(bytes.size() + image.name.size())) return budget_.error();
    if (!staged_.locals)
      staged_.locals = std::make_shared<EncodedLocal::FileContext>(document_.schema, losses_.options());
    StoredLocal stored{
        {staged_.locals, &staged_.locals->schema}, document_.type(*found->second), std::string(as_chars(bytes))};
    local.data = std::shared_ptr<const StoredLocal>(std::make_shared<const EncodedLocal>(
        EncodedLocal{std::move(stored), staged_.locals, text(image.name, ".local", image.locals.size() - 1)}));
    local.decode = &decode_local;
    return {};
  }

  Result<void> add_system(const SavedSystem& saved) {
    if (!budget_.spend(saved.readers.size() + saved.watches.size(), plan_cost(document_.tables.size())))
      return budget_.error();
    SystemImage& image = staged_.systems.emplace_back(SystemImage{saved.name});
    for (const SavedReader& reader : saved.readers) add_reader(reader, image);
    for (const SavedWatch& watch : saved.watches) {
      if (Result<void> added = add_watch(watch, image); !added) return added;
    }
    for (const std::string& resource : saved.locals) {
      if (Result<void> added = add_local(resource, image); !added) return added;
    }
    return {};
  }

  const Core& core_;
  const Document& document_;
  LossPolicy& losses_;
  Budget& budget_;
  StagedFile& staged_;
  Decoder decoder_;
  ComponentNames names_;
  std::map<std::string_view, const SavedColumn*> columns_;
  std::map<std::string_view, const Component*> undescribed_;
  IdMap<bool> event_types_;
};

}  // namespace

Result<void> stage_schedule(const Core& core, const Document& document, LossPolicy& losses, Budget& budget,
                            StagedFile& staged, std::set<std::string>& ignored) {
  return ScheduleStager(core, document, losses, budget, staged).run(ignored);
}

}  // namespace quire::detail
