// A client's copies of the server's entities, and the values that the server last gave them.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/access/world_ref.hpp"
#include "net/wire/entries.hpp"
#include "net/wire/update.hpp"
#include "quire/net/client.hpp"

namespace quire::detail::replication {

struct ReplicaValue {
  const Kind* kind = nullptr;
  /// The server's number for the kind.
  std::uint32_t number = 0;
  /// The world has yet to be given `confirmed`.
  bool stale = false;
  std::string confirmed{};
  /// The server's entities that `confirmed` names.
  std::vector<Entity> references{};
  /// The server has removed it, and the world has yet to.
  bool gone = false;
  /// The world's value is much larger than `confirmed`.
  bool shrunk = false;

  // Under this client's authority:

  /// The world's value when last looked at, with this world's ids.
  std::string seen{};
  /// The write that first carried `seen`, or 0 once the server has dealt with it.
  std::uint64_t write = 0;
};

struct Replica {
  Entity remote;
  /// The game may have despawned it, or a restore have given its id to another.
  Entity local;
  /// `local` is new, and has not been given its identity yet.
  bool fresh = false;
  /// on_departure has heard of it.
  bool departed = false;
  NetworkIdentity identity;
  Tick tick = 0;
  std::uint64_t input = 0;
  std::uint64_t last_write = 0;
  std::uint64_t epoch = 0;
  /// The latest write went on the reliable channel, and need not be repeated.
  bool write_assured = false;
  /// By rising number.
  std::vector<ReplicaValue> values;
};

/// All entries that it is given have been checked. A call that an exception has cut short may be made again.
class Replicas {
 public:
  /// `plans` go by the server's numbers for the kinds.
  Replicas(WorldRef world, const KindCatalog& catalog, ValueCodec& codec,
           const std::vector<std::shared_ptr<const ValuePlan>>& plans);

  void spawn(Entity remote, std::span<const ValueEntry> entries, TickStamp stamp);
  /// Does nothing if the replica is gone, or has something newer.
  void update(std::uint32_t index, std::span<const ValueEntry> entries, TickStamp stamp);
  void despawn(std::uint32_t index, net::Departure why);
  /// Mends the references to the entities that came or went. Call it after each packet. Without `all`, a value that
  /// has many waits until a good share of them need it, so that a join does not decode it for each packet.
  void resolve(bool all);
  /// If a restore, a load or an attach has brought replicas back since the last call, makes them show what the server
  /// has said since.
  void follow_restore();
  void trim() { trim_tables(replicas_, by_id_, referrers_); }
  void clear();
  void rewind();
  /// Calls `send(body)` for each entity with writes that the server has not dealt with.
  void collect_writes(FunctionRef<void(ByteSpan body)> send);
  /// What collect_writes last gave may not have been sent.
  void repeat_writes() noexcept;

  [[nodiscard]] std::size_t size() const noexcept { return replicas_.size() - 1; }
  [[nodiscard]] bool has(std::uint32_t index) const { return replicas_.contains(index); }
  /// Null if the world no longer has it.
  [[nodiscard]] Entity local_of(const Replica& replica) const;
  [[nodiscard]] const Replica* find(NetworkId id) const;
  [[nodiscard]] const Replica* find_local(Entity local) const;
  [[nodiscard]] Entity to_local(Entity remote) const;
  [[nodiscard]] Entity to_remote(Entity local) const;

  ClientId client = 0;
  Function<void(Entity, net::Departure)> on_departure;

 private:
  /// A replica's index, and the number of one of its values.
  using ValueKey = std::pair<std::uint32_t, std::uint32_t>;

  [[nodiscard]] bool owns(const Replica& replica) const noexcept { return replica.identity.authority == client; }
  [[nodiscard]] const void* current(const Replica& replica, const Kind& kind) const;
  /// With `rounded`, it is enough that the server would send the world's value as the confirmed one.
  [[nodiscard]] bool matches_world(const Replica& replica, const ReplicaValue& value, bool rounded = false);
  void remove(const Replica& replica, const Kind& kind);
  [[nodiscard]] bool is_at(Entity local, NetworkId id) const;
  void remember(const Replica& replica);
  void despawn_local(Entity local);
  [[nodiscard]] bool materialise(Replica& replica);
  void refresh(Replica& replica);
  void prepare_for_needs(Replica& replica);
  void remove_surplus();
  [[nodiscard]] Result<OwnedValue> decode(const Replica& replica, ReplicaValue& value, ByteSpan bytes,
                                          const void* existing);
  Entity follow(const Replica& replica, ReplicaValue& value, Entity remote);
  void drop_references(const Replica& replica, ReplicaValue& value);
  void invalidate_referrers(Entity remote);
  [[nodiscard]] std::pair<Replica*, ReplicaValue*> locate(ValueKey key);
  void notice_writes(Replica& replica);
  void settle_writes(Replica& replica, std::uint64_t up_to);

  // links.cpp
  struct WantedLink {
    Entity target;
    /// Null for a tag.
    OwnedValue value;
    /// The world has the link, with that value.
    bool is_right;
  };

  void refresh_links(const Replica& replica, ReplicaValue& value);
  [[nodiscard]] std::vector<WantedLink> wanted_links(const Replica& replica, ReplicaValue& value);
  [[nodiscard]] bool partner_agrees(const Replica& replica, const ReplicaValue& value, const Replica& partner);
  void recheck_owned_partners(const Replica& replica);
  void order_symmetric_links();
  void note_source(const Replica& replica, const ReplicaValue& value, Entity target);
  [[nodiscard]] std::optional<std::uint64_t> sequence_of(Entity source, const Kind& kind) const;
  void order_sources();
  /// False, with nothing changed, if the lists that have arrived contradict each other.
  bool order_links(const Kind& kind, const std::set<std::uint32_t>& indices);
  void make_again(const Kind& kind, LinkEnds link);

  WorldRef world_;
  const KindCatalog& catalog_;
  ValueCodec& codec_;
  const std::vector<std::shared_ptr<const ValuePlan>>& plans_;
  /// By the server's index.
  std::unordered_map<std::uint32_t, Replica> replicas_;
  std::unordered_map<NetworkId, std::uint32_t> by_id_;
  std::set<std::uint32_t> owned_;
  std::unordered_map<Entity, std::set<ValueKey>> referrers_;
  std::set<ValueKey> unresolved_;
  /// The values that wait to join unresolved_, with how many of their references have come or gone.
  std::map<ValueKey, std::size_t> invalidated_;
  /// Each list of symmetric links, with each of the server's entities that is on it.
  std::set<std::pair<ValueKey, Entity>> partners_;
  /// By this side's number for a kind of symmetric links, the indices of the replicas whose targets may be out of
  /// order.
  std::map<std::uint32_t, std::set<std::uint32_t>> unordered_;
  /// The targets whose sources may be out of order, each with this side's number for the kind.
  std::set<std::pair<Entity, std::uint32_t>> unsorted_;
  /// By a replica's index, the components that come with a set because others need them, and that the server lacks.
  std::vector<std::pair<std::uint32_t, const Kind*>> surplus_;
  /// The latest entities that have ceased to be replicas, which a restore may bring back.
  std::deque<std::pair<Entity, NetworkId>> former_;
  std::uint64_t restores_;
  bool loaded_ = false;
  std::uint64_t writes_ = 0;
  Connection notice_load_;
  Connection notice_attach_;
};

}  // namespace quire::detail::replication
