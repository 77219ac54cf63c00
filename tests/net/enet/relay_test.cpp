// What someone on the path between a client and its server can do.
#include <quire/net_enet.hpp>

#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "net/loopback.hpp"
#include "net/wire/packet.hpp"

namespace net_relay_test {
using namespace net_test;
using testing::Not;

/// Passes on the datagrams between one client and a server, and keeps them all.
class Relay {
 public:
  explicit Relay(std::uint16_t server_port) {
    sockaddr_in own = server_;
    socklen_t size = sizeof(own);
    EXPECT_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&own), size), 0);
    EXPECT_EQ(getsockname(socket_, reinterpret_cast<sockaddr*>(&own), &size), 0);
    port = ntohs(own.sin_port);
    server_.sin_port = htons(server_port);
  }
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() { close(socket_); }

  void pump() {
    for (std::array<char, 4096> buffer{};;) {
      sockaddr_in from{};
      socklen_t from_size = sizeof(from);
      const ssize_t size =
          recvfrom(socket_, buffer.data(), buffer.size(), MSG_DONTWAIT, reinterpret_cast<sockaddr*>(&from), &from_size);
      if (size < 0) return;
      const bool to_client = from.sin_port == server_.sin_port;
      if (!to_client) client_ = from;
      std::string datagram(buffer.data(), size);
      recorded += datagram;
      if (meddle) meddle(datagram, to_client);
      if (!datagram.empty()) send(datagram, to_client);
    }
  }

  void send(const std::string& datagram, bool to_client) const {
    const auto* to = reinterpret_cast<const sockaddr*>(to_client ? &client_ : &server_);
    EXPECT_GT(sendto(socket_, datagram.data(), datagram.size(), 0, to, sizeof(sockaddr_in)), 0);
  }

  std::uint16_t port = 0;
  std::string recorded;
  /// It may alter the datagram, or empty it to drop it.
  std::function<void(std::string& datagram, bool to_client)> meddle;

 private:
  int socket_ = socket(AF_INET, SOCK_DGRAM, 0);
  sockaddr_in server_{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  sockaddr_in client_{};
};

/// Puts the checksum right, as someone who alters a datagram on purpose would.
std::string resealed(std::string datagram) {
  const auto covered = quire::detail::as_byte_span(datagram).subspan(2, datagram.size() - 10);
  const auto sum =
      static_cast<std::uint32_t>(quire::detail::replication::hash_bytes(covered) + ((datagram[0] & 0x80) != 0 ? 4 : 2));
  std::memcpy(&datagram[datagram.size() - 4], &sum, 4);
  return datagram;
}

constexpr std::string_view tls_record = "\x17\x03\x03";
constexpr std::string_view dtls_record = "\x17\xFE\xFD";

struct Relayed {
  explicit Relayed(bool encrypt = true, const std::string& token = "open sesame")
      : venue({.timeout = 30s,
               .accept = [](const JoinRequest& request) -> quire::Result<void> {
                 if (request.token == "open sesame") return {};
                 return quire::Error(quire::ErrorCode::forbidden, "wrong word");
               },
               .encrypt = encrypt}),
        caller(venue.address({.port = relay.port, .token = token, .encrypt = encrypt})) {
    venue.between = [this] { relay.pump(); };
  }
  // Each end would otherwise wait a second for its goodbye to be passed on.
  ~Relayed() {
    relay.meddle = {};
    caller.link.disconnect();
    int turns = 0;
    venue.play(caller, [&] { return ++turns == 3; });
  }

  bool shows(const std::string& text) {
    venue.world.set(note, Note{text});
    return venue.play(caller, [&] { return shown() == text; });
  }
  [[nodiscard]] std::string shown() const {
    const Note* copy = caller.world.get<Note>(caller.client.find(1));
    return copy != nullptr ? copy->text : "";
  }

  Venue venue;
  Entity note = venue.world.spawn(NetworkIdentity{}, Note{"first"});
  Relay relay{venue.host.port()};
  Caller caller;
};

TEST(Relay, ReadsNothingUnlessEncryptionIsOff) {
  for (const bool encrypt : {true, false}) {
    Relayed path(encrypt);
    ASSERT_TRUE(path.shows("a spawned value"));
    ASSERT_TRUE(path.shows("AN-UPDATED-TEXT"));
    path.caller.client.send_message(Order{.text = "a reliable order"});
    path.caller.client.send_message(Order{.text = "a hasty order"}, Channel::unreliable);
    path.caller.link.send();
    ASSERT_TRUE(eventually([&] {
      path.relay.pump();
      path.venue.host.receive();
      return path.venue.server.traffic().bytes_received == path.caller.client.traffic().bytes_sent;
    }));
    for (const char* secret :
         {"open sesame", "net::note", "a spawned value", "AN-UPDATED-TEXT", "a reliable order", "a hasty order"}) {
      EXPECT_EQ(path.relay.recorded.find(secret) == std::string::npos, encrypt) << secret;
    }
  }
}

TEST(Relay, SeesNoSchemaBeforeTheTokenIsAcceptedEvenInTheClear) {
  Relayed path(false, "open barley");
  EXPECT_THAT(path.venue.outcome(path.caller), HasSubstr("wrong word"));
  EXPECT_THAT(path.relay.recorded, Not(HasSubstr("net::")));
}

TEST(Relay, DamageRepeatsAndLossChangeNothingAndEndNoConnection) {
  Relayed path;
  std::mt19937 random;
  std::vector<std::pair<std::string, bool>> earlier;
  path.relay.meddle = [&](std::string& datagram, bool to_client) {
    earlier.emplace_back(datagram, to_client);
    // A damaged copy goes first, so that it could take the place of the true one.
    std::string damaged = datagram;
    const std::size_t reach = random() % 2 == 0 ? std::min<std::size_t>(damaged.size(), 16) : damaged.size();
    char& byte = damaged[random() % reach];
    byte = static_cast<char>(byte ^ (1 << (random() % 8)));
    path.relay.send(damaged, to_client);
    path.relay.send(datagram.substr(0, 1 + (random() % (datagram.size() - 1))), to_client);
    const auto& [old, old_to_client] = earlier[random() % earlier.size()];
    path.relay.send(old, old_to_client);
    if (random() % 10 == 0) datagram.clear();
  };
  ASSERT_EQ(path.venue.outcome(path.caller), "joined");
  std::vector<int> sent;
  std::vector<int> heard;
  ASSERT_TRUE(path.venue.play(path.caller, [&] {
    path.venue.host.receive();
    for (const Order& order : path.venue.server.messages<Order>(1)) heard.push_back(order.number);
    if (sent.size() < 100) {
      sent.push_back(static_cast<int>(sent.size()));
      path.caller.client.send_message(Order{.number = sent.back()});
      path.venue.world.set(path.note, Note{std::string(sent.size() * 20, 'x')});
    }
    EXPECT_THAT(path.shown(), testing::MatchesRegex("first|x*"));
    return heard == sent && path.shown().size() == 2000;
  }));
  EXPECT_EQ(path.venue.server.traffic().packets_refused + path.caller.client.traffic().packets_refused, 0U);
}

TEST(Relay, ForgedAndReplayedUnreliablePacketsNeverArrive) {
  Relayed path;
  ASSERT_TRUE(path.shows("old"));
  path.relay.pump();
  std::string held;
  path.relay.meddle = [&](std::string& datagram, bool to_client) {
    if (to_client && datagram.find(dtls_record) != std::string::npos) held = std::exchange(datagram, "");
  };
  path.venue.world.set(path.note, Note{"new"});
  path.venue.host.send();
  ASSERT_TRUE(eventually([&] {
    path.relay.pump();
    return !held.empty();
  }));
  const std::size_t start = held.rfind(dtls_record);
  const std::string record = held.substr(start, held.size() - 8 - start);
  path.caller.link.receive();
  const std::uint64_t before = path.caller.client.traffic().packets_received;
  int group = (static_cast<unsigned char>(held[start - 4]) << 8) + static_cast<unsigned char>(held[start - 3]);
  // Each under a new number of ENet's, which would otherwise see the repeat itself.
  const auto deliver = [&](const std::string& bytes) {
    ++group;
    const std::string numbers{static_cast<char>(group >> 8), static_cast<char>(group), 0,
                              static_cast<char>(bytes.size())};
    path.relay.send(resealed(held.substr(0, start - 4) + numbers + bytes + held.substr(held.size() - 8)), true);
    path.caller.link.receive();
  };
  for (std::size_t at = 0; at < record.size(); ++at) {
    std::string forged = record;
    forged[at] = static_cast<char>(forged[at] ^ 1);
    deliver(forged);
    forged = record.substr(0, at + 1);
    if (at >= 12) forged[12] = static_cast<char>(at - 12);  // the record's length
    if (forged != record) deliver(forged);
  }
  EXPECT_EQ(path.shown(), "old");
  for (int i = 0; i < 3; ++i) deliver(record);
  EXPECT_TRUE(eventually([&] {
    path.caller.link.receive();
    return path.shown() == "new";
  }));
  EXPECT_EQ(path.caller.client.traffic().packets_received, before + 1);
}

TEST(Relay, AForgedReliablePacketEndsTheConnectionAndChangesNothing) {
  for (const bool downwards : {true, false}) {
    Relayed path;
    ASSERT_TRUE(path.shows("old"));
    path.relay.meddle = [&](std::string& datagram, bool to_client) {
      const std::size_t start = datagram.find(tls_record);
      if (to_client != downwards || start == std::string::npos) return;
      datagram[start + 20] = static_cast<char>(datagram[start + 20] ^ 1);
      datagram = resealed(datagram);
    };
    if (downwards) path.venue.world.spawn(NetworkIdentity{});
    path.caller.client.send_message(Order{});
    ASSERT_TRUE(path.venue.play(path.caller, [&] {
      path.venue.host.receive();
      EXPECT_TRUE(downwards || path.venue.server.messages<Order>(1).empty());
      return path.caller.link.state() == ConnectionState::disconnected;
    }));
    EXPECT_THAT(path.caller.link.error()->message(), HasSubstr(downwards ? "forged" : "closed the connection"));
    EXPECT_EQ(path.caller.world.size(), 1U);
    EXPECT_EQ(path.venue.server.traffic().packets_refused + path.caller.client.traffic().packets_refused, 0U);
  }
}

}  // namespace net_relay_test
