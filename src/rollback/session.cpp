#include "quire/rollback/session.hpp"

#include "rollback/session_state.hpp"

namespace quire::rollback {

using detail::rolling::SessionState;

UntypedSession::UntypedSession(Schedule& schedule, const detail::InputType& type, const SessionOptions& options)
    : state_(std::make_shared<SessionState>(schedule, type, options)) {}
UntypedSession::UntypedSession(std::shared_ptr<SessionState> state) noexcept : state_(std::move(state)) {}
UntypedSession::UntypedSession(UntypedSession&& other) noexcept = default;
UntypedSession& UntypedSession::operator=(UntypedSession&& other) noexcept = default;
UntypedSession::~UntypedSession() = default;

SessionState& UntypedSession::state() const {
  if (!state_) detail::fail("a rollback::Session was used after it was moved from");
  return *state_;
}

Result<void> UntypedSession::receive(int from, std::span<const std::byte> packet) {
  return state().receive(from, packet);
}
void UntypedSession::send(Sink sink) { state().send(sink); }
bool UntypedSession::advance(const void* input) { return state().advance(input); }
void UntypedSession::settle() { state().advance(nullptr); }

std::uint64_t UntypedSession::tick() const { return state().timeline.driver.tick(); }

std::uint64_t UntypedSession::confirmed_tick() const {
  return state().timeline.has_started() ? state().timeline.confirmed() : tick();
}

std::uint64_t UntypedSession::confirmed_checksum() const {
  const detail::rolling::Timeline& timeline = state().timeline;
  return timeline.has_started() ? timeline[timeline.confirmed()].checksum : checksum(timeline.driver.world());
}

std::optional<Desync> UntypedSession::desync() const { return state().desync; }
std::optional<int> UntypedSession::desync_peer() const { return state().desync_peer; }
std::optional<Error> UntypedSession::error() const { return state().error; }
const SessionOptions& UntypedSession::options() const { return state().options; }
SessionStats UntypedSession::stats() const { return state().stats; }

Result<void> UntypedSession::admit(int peer) { return state().admit(peer); }
void UntypedSession::remove(int peer) { state().remove(peer); }
bool UntypedSession::playing() const { return !state().is_following && !state().is_removed; }

std::optional<std::uint64_t> UntypedSession::silence(int peer) const {
  const auto found = state().peers.find(peer);
  return found != state().peers.end() ? std::optional(state().sends - found->second.heard_at) : std::nullopt;
}

Result<void> UntypedSession::record(const std::filesystem::path& path, std::uint64_t keyframe_ticks) {
  return state().record(path, keyframe_ticks);
}
Result<void> UntypedSession::stop_recording() { return state().stop_recording(); }

}  // namespace quire::rollback
