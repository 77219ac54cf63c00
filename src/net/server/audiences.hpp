// Groups of clients, and the components of single entities that are kept for one of them.
#pragma once

#include <map>

#include <set>
#include <string>
#include "net/server/shadow.hpp"
#include "net/server/stored_settings.hpp"
#include "quire/net/server.hpp"

namespace quire::detail::replication {

/// The names of an entity's types that set_audience has restricted. A copy of the entity has them too, as it has under
/// another Server, where there is no such restriction. Those types then go to no one.
struct KeptBack {
  std::set<std::string> types;
};
QUIRE_COMPONENT(KeptBack, "quire::kept_back", (types), pooled, uncounted);

/// A restriction of one type to one audience counts as one more client, from which its entities are hidden. So
/// restores, loads, regions and copies treat it as they do what is hidden.
class Audiences {
 public:
  /// The ids of clients lie below it, and those of audiences and restrictions from it up.
  static constexpr ClientId first_id = ClientId{1} << 31;

  Audiences(WorldRef world, StoredSettings& settings);
  Audiences(const Audiences&) = delete;
  Audiences& operator=(const Audiences&) = delete;

  net::AudienceId add();
  bool remove(net::AudienceId audience);
  /// Null if there is none.
  [[nodiscard]] Interest* find(net::AudienceId audience) noexcept;
  void set_member(net::AudienceId audience, Interest& client, bool is_member);

  /// For a live entity, and an audience that exists or net::everyone.
  void restrict_to(Entity entity, const Component& type, net::AudienceId audience);
  /// False if no entity can have the type restricted. For links, the type is the relation's.
  [[nodiscard]] bool may_restrict(const Component& type) const noexcept {
    return type.index < restricted_.size() && restricted_[type.index];
  }
  [[nodiscard]] bool admits(const Interest& client, Entity entity, const Component& type) const;
  /// Tells the shadow whose values some client has gained or lost since the last call.
  void regrant(Shadow& shadow);

 private:
  struct Restriction {
    Restriction(const Component& of, net::AudienceId to) : type(&of), audience(to) {}

    const Component* type;
    net::AudienceId audience;
    Interest entities;
  };

  [[nodiscard]] ClientId next_id();
  void mark_restricted(const Component& type);
  void take_in(Entity entity, const KeptBack& kept);

  WorldRef world_;
  StoredSettings& settings_;
  ClientId last_id_ = first_id;
  std::map<net::AudienceId, Interest> audiences_;
  /// They outlast their audience, so that what was kept for it goes to no one.
  std::map<ClientId, Restriction> restrictions_;
  std::map<std::pair<net::AudienceId, std::uint32_t>, ClientId> by_audience_and_type_;
  /// By the index of a type.
  std::vector<bool> restricted_;
  /// The one member of every restriction.
  Interest regranted_;
  Connection on_set_;
};

}  // namespace quire::detail::replication
