// One tick's changes, packed once for all clients.
#pragma once

#include <memory>
#include <vector>

#include "net/shadow.hpp"

namespace quire::detail::replication {

/// A client lacks the changes of this entity from this tick on.
struct Debt {
  std::uint32_t index = 0;
  Tick since = 0;
};

using Debts = std::vector<Debt>;

/// A packet of updates, and whose they are.
struct Parcel {
  Packet packet;
  /// Shared with the ledger of each client that it goes to.
  std::shared_ptr<Debts> debts = std::make_shared<Debts>();
  Tick oldest = UINT64_MAX;

  [[nodiscard]] bool has_room(ByteSpan entries) const noexcept {
    return packet.has_room(max_step_size + entries.size());
  }
  void add(const Debt& debt, ByteSpan entries) {
    put_step(packet.edit(), debts->empty() ? 0 : debts->back().index, debt.index);
    put_bytes(packet.edit(), entries);
    debts->push_back(debt);
    oldest = std::min(oldest, debt.since);
  }
  void clear();
};

class Bulletin {
 public:
  /// What changed of one entity.
  struct Update {
    std::uint32_t index;
    std::uint32_t offset;
    std::uint32_t size;
    /// It leaves out changes up to this tick, so it is the whole story only for a client that has those.
    Tick needs;
  };

  struct Page {
    Parcel parcel;
    std::vector<Update> updates;
    Tick needs = 0;

    [[nodiscard]] ByteSpan entries(const Update& update) const noexcept {
      return parcel.packet.body().subspan(update.offset, update.size);
    }
  };

  void compile(Shadow& shadow);

  [[nodiscard]] std::span<Page> pages() noexcept { return std::span(pages_).first(used_); }
  /// The entities whose update is not the same for every client, or is longer than a packet.
  [[nodiscard]] const std::vector<std::uint32_t>& others() const noexcept { return others_; }
  [[nodiscard]] bool empty() const noexcept { return used_ == 0 && others_.empty(); }

 private:
  Page& page_for(ByteSpan entries);

  std::vector<Page> pages_;
  std::size_t used_ = 0;
  std::vector<std::uint32_t> others_;
  Bytes entries_;
};

}  // namespace quire::detail::replication
