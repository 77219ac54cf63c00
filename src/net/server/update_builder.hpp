// What a client lacks of one entity.
#pragma once

#include "net/server/audiences.hpp"
#include "net/server/visible_links.hpp"
#include "net/wire/update.hpp"

namespace quire::detail::replication {

struct Recipient {
  ClientId client;
  const Interest& interest;
  const VisibleLinks& links;
};

/// What a client is known to have of an entity.
struct KnownTicks {
  Tick latest = 0;
  /// An earlier tick, or 0.
  Tick earlier = 0;
  /// The client may have dropped what is older.
  Tick floor = 0;
};

class UpdateBuilder {
 public:
  enum class Outcome : std::uint8_t {
    nothing,
    built,
    /// It differs from client to client.
    personal,
    too_deep
  };

  UpdateBuilder(const KindCatalog& catalog, const Shadow& shadow, const Audiences& audiences) noexcept
      : catalog_(catalog), shadow_(shadow), audiences_(audiences) {}

  /// With no recipient, it is for any client that sees all entities. A `reliable` update may come at any time, so it
  /// has differences only from values that no packet on its way can replace.
  [[nodiscard]] Outcome build(const ShadowEntity& entity, KnownTicks known, const Recipient* to, bool reliable = false);
  /// Appends every value that the recipient may have. False if one is too deep.
  [[nodiscard]] bool write_whole(const ShadowEntity& entity, const Recipient& to, Bytes& out) const;

  /// Good until the next build.
  Update update;
  /// About what the update's values would take whole.
  std::size_t whole_size = 0;

 private:
  [[nodiscard]] bool is_restricted(const Kind& kind) const noexcept {
    return kind.owner_only || (kind.number != identity_kind && audiences_.may_restrict(kind.component->link_type()));
  }
  [[nodiscard]] bool admits(const ShadowEntity& entity, const Kind& kind, const Recipient& to) const;
  void add_difference(UpdatedValue& sent, const ShadowValue& value, KnownTicks& known, bool reliable);

  const KindCatalog& catalog_;
  const Shadow& shadow_;
  const Audiences& audiences_;
};

}  // namespace quire::detail::replication
