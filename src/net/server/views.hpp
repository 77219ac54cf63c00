// Interest by distance.
#pragma once

#include <map>

#include "core/access/world_ref.hpp"
#include "net/server/interest.hpp"
#include "net/server/shadow.hpp"

namespace quire::detail::replication {

class Views {
 public:
  explicit Views(WorldRef world) : world_(std::move(world)) {}

  /// The interest must stay where it is until the client's view is removed.
  void set(ClientId client, Interest& interest, UntypedSpatialIndex index, Entity eye, double radius);
  void remove(ClientId client) noexcept { views_.erase(client); }
  /// Tells each interest what has come near, and what has gone.
  void update(const Shadow& shadow);

 private:
  struct View {
    Interest* interest;
    UntypedSpatialIndex index;
    Entity eye;
    double radius;
    /// Where the eye last was.
    std::optional<Coordinates> centre{};
  };

  void follow_places(const Shadow& shadow);
  void update(View& view);

  WorldRef world_;
  std::map<ClientId, View> views_;
  /// By its index, who gains and loses each component that some view goes by.
  std::map<std::uint32_t, std::pair<ComponentId, UntypedWatch>> watches_;
};

}  // namespace quire::detail::replication
