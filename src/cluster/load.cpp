// Resuming a checkpoint. Each part is loaded into a world of its own, from which its entities migrate.
#include <algorithm>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "cluster/checkpoint_index.hpp"
#include "cluster/node.hpp"
#include "core/access/ids.hpp"
#include "core/base/support.hpp"

namespace quire::detail::clustering {

namespace {

struct LoadedPart {
  World world;
  Roster roster{world};
  World events;
};

class CheckpointLoader {
 public:
  CheckpointLoader(Node& node, const std::filesystem::path& folder, const LoadOptions& options)
      : node_(node), ranks_(node.ranks), folder_(folder), options_(options), partition_(node.partition) {}

  Result<void> run() {
    std::vector<WeightedPoint> points;
    const Result<Votes> part_count = ranks_.vote([&](Votes& votes) {
      Result<void> read = read_parts(points);
      votes[0] = static_cast<std::int64_t>(index_.parts.size());
      return read;
    });
    if (!part_count) return part_count.error();
    partition_.balance(ranks_, points);
    points = std::vector<WeightedPoint>();

    Mail own_unseen;
    const Result<Mail> entities = ranks_.trade([&](Mail& mail) { return write_entities(mail, own_unseen); });
    if (!entities) return entities.error();
    const Result<Mail> unseen = ranks_.trade([&](Mail& mail) {
      mail = std::move(own_unseen);
      return Result<void>();
    });
    if (!unseen) return unseen.error();
    Mail events;
    Bytes shared;
    const bool has_own_part = (*part_count)[0] == ranks_.size();
    Result<void> done = ranks_.together([&] {
      Result<void> checked = write_waiting_events(events);
      if (checked && (has_own_part || ranks_.rank() == 0)) checked = save_all_but_entities(parts_.front(), shared);
      parts_.clear();
      return checked ? check_entities(*entities) : checked;
    });
    if (!done) return done;
    if (!has_own_part) ranks_.broadcast(shared, 0);

    done = ranks_.together([&] {
      const Result<LoadReport> loaded = load_memory(node_.roster.world(), shared, options_);
      return loaded ? Result<void>() : loaded.error();
    });
    if (done) done = ranks_.together([&] { return commit(*entities, *unseen, events); });
    return done ? settle(node_) : done;
  }

 private:
  Result<void> read_file(World& into, CheckpointFile kind, std::size_t part, std::uint64_t entities) const {
    const std::filesystem::path path = path_of(folder_, index_.number, kind, part);
    const Result<LoadReport> loaded = load_file(into, path, options_);
    if (!loaded) return loaded.error();
    if (loaded->entities != entities)
      return Error(ErrorCode::corrupt,
                   text(path.string(), " has ", loaded->entities, " entities, but the index says ", entities));
    for (const std::string& name : loaded->unknown) {
      if (options_.allow_loss || std::ranges::count(options_.allow_loss_of, name) != 0) continue;
      return Error(
          ErrorCode::would_lose_data,
          text(path.string(), " has ", name, ", which this program does not know. Describe it, or pass allow_loss"));
    }
    return {};
  }

  Result<void> check_index() const {
    const Space& space = node_.space;
    if (index_.low != space.box.low || index_.high != space.box.high || index_.periodic != space.periodic) {
      return Error(ErrorCode::incompatible,
                   text(folder_.string(), " is of another space, from ", to_text(index_.low), " to ",
                        to_text(index_.high), ". Create the cluster with its corners and its periodic axes"));
    }
    if (index_.ranks_agree || options_.allow_loss || std::cmp_equal(index_.parts.size(), ranks_.size())) return {};
    return Error(ErrorCode::would_lose_data,
                 text("the ranks of ", folder_.string(), " had different resources or unread events. Resume on ",
                      index_.parts.size(), " ranks, or pass allow_loss to give all those of rank 0"));
  }

  Result<void> read_part(std::size_t number, std::vector<WeightedPoint>& points) {
    LoadedPart& part = parts_.emplace_back();
    const CheckpointPart& listed = index_.parts[number];
    Result<void> done = read_file(part.world, CheckpointFile::world, number, listed.entities);
    if (done && listed.events != 0) done = read_file(part.events, CheckpointFile::events, number, listed.events);
    if (done) done = part.roster.refresh();
    if (done) done = wrap_positions(part.world, node_.space);
    if (!done) return done;
    if (part.roster.size() != part.world.size())
      return Error(ErrorCode::corrupt,
                   text("part ", number, " of ", folder_.string(), " has an entity with no global id"));
    part.roster.for_each([](Member& member) { member.owner = unknown_rank; });
    return weigh(part.world, node_.space.position, [](Entity /*entity*/) { return 1.0; }, points);
  }

  Result<void> read_parts(std::vector<WeightedPoint>& points) {
    Result<CheckpointIndex> index = read_index(folder_);
    if (!index) return index.error();
    index_ = std::move(*index);
    Result<void> done = check_index();
    for (auto number = static_cast<std::size_t>(ranks_.rank()); done && number < index_.parts.size();
         number += ranks_.size())
      done = read_part(number, points);
    return done;
  }

  Result<void> write_entities(Mail& mail, Mail& unseen) const {
    const PositionType& position = node_.space.position;
    ParcelWriter writer(node_.roster, unknown_rank);
    for (const LoadedPart& part : parts_) {
      writer.refer_to(part.roster);
      const ReaderPlaces places(part.world.core());
      for (const Entity entity : part.world.entities()) {
        if (part.world.target<ChildOf>(entity)) continue;
        const void* value = part.world.get(entity, position.component);
        const int to = value != nullptr ? partition_.owner(position.read(value)) : ranks_.rank();
        const auto note = [&](Entity member) { places.write(member, part.roster.find(member)->id, unseen[to]); };
        if (Result<void> written = write_family(writer, part.roster, entity, to, note); !written) return written;
      }
    }
    writer.finish(mail);
    return {};
  }

  /// They wait on the rank that has read them.
  Result<void> write_waiting_events(Mail& mail) const {
    ParcelWriter writer(node_.roster, unknown_rank);
    for (const LoadedPart& part : parts_) {
      writer.refer_to(part.roster);
      if (Result<void> written = write_events(part.events, writer, [&](Entity /*target*/) { return ranks_.rank(); });
          !written)
        return written;
    }
    writer.finish(mail);
    return {};
  }

  /// The resources, the unread events and the state of the systems, with a bare ghost for each entity that they name.
  Result<void> save_all_but_entities(LoadedPart& part, Bytes& out) const {
    std::vector<Entity> named;
    Result<void> mapped =
        map_shared_references(part.world.core(), [&](Entity entity) { return named.emplace_back(entity); });
    if (!mapped) return mapped;
    ReaderPlaces places(part.world.core());
    for (const Entity entity : part.world.entities()) places.forget(entity);
    part.world.clear();
    for (const Entity entity : named) {
      const Member* member = part.roster.find(entity);
      if (member != nullptr && !part.world.alive(entity)) *part.world.spawn_at(entity, member->id, Ghost{unknown_rank});
    }
    places.put_back();
    const Result<SaveReport> saved = save_memory(part.world, out, {.memory_limit = options_.memory_limit});
    return saved ? Result<void>() : saved.error();
  }

  Result<void> check_entities(const Mail& mail) const {
    const IdTable ids(node_.roster.core());
    World empty({.first_index = ids.first(), .last_index = ids.last()});
    return check_migrants(Roster(empty), mail);
  }

  Result<void> commit(const Mail& entities, const Mail& unseen, const Mail& events) {
    node_.partition = partition_;
    set_resources(node_);
    Pending& pending = pending_of(node_);
    pending.counters = index_.counters;
    node_.departed.clear();
    pending.births.clear();
    pending.outbox.reset();
    const CauseScope cause(node_.roster.core(), Cause::load);
    Result<void> done = node_.roster.refresh();
    node_.roster.forget_gone();
    ReaderPlaces places(node_.roster.core());
    if (done) done = take_in(node_, entities, places, unseen);
    return done && !events.empty() ? read_events(node_, events, pending.outbox.emplace()) : done;
  }

  Node& node_;
  Ranks& ranks_;
  const std::filesystem::path& folder_;
  const LoadOptions& options_;
  CheckpointIndex index_;
  Partition partition_;
  std::list<LoadedPart> parts_;
};

}  // namespace

Result<void> load_checkpoint(Node& node, const std::filesystem::path& folder, const LoadOptions& options) {
  const Result<void> ready = check_ranks_ready(node);
  return ready ? CheckpointLoader(node, folder, options).run() : ready;
}

}  // namespace quire::detail::clustering
