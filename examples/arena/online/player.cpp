#include "online/player.hpp"

#include "online/inputs.hpp"

namespace arena {

Player::Player(Steering steering) : steering_(std::move(steering)) {
  game_.add_system(quire::Stage::physics, "steer", [this](quire::World&) { steer(); });
  game_.add_system(quire::Stage::animation, "predict", [this](quire::World&) { predict(); });
  game_.add_system(quire::Stage::network_sync, "send inputs", [this](quire::World&) { send_inputs(); });
}

quire::Result<void> Player::join(const quire::net::EnetClientOptions& route) {
  auto link = quire::net::EnetClient::connect(client_, route);
  if (!link) return link.error();
  link_ = *std::move(link);
  quire::net::install(game_.schedule(), *link_);
  return {};
}

std::size_t Player::frame(float seconds) {
  client_.pass_time(seconds);
  return game_.frame(seconds);
}

void Player::steer() {
  // With no word from the server for a second, the ship stops.
  constexpr std::size_t longest_lead = 60;
  if (link_->state() != quire::net::ConnectionState::connected || lead() >= longest_lead) return;
  unconfirmed_.push_back({steering_(game_, game_.alive(ship_) ? ship_ : Entity{})});
}

// Takes the server's word, and flies on top of it the inputs that the server had not yet applied.
void Player::predict() {
  client_.rewind();
  const Entity ship = game_.index<&Helm::client>().find(client_.id()).front();
  ship_ = game_.has<Transform, Motion>(ship) ? ship : Entity{};
  if (!ship_) return;
  forget_confirmed();
  if (game_.has<Wrecked>(ship_)) return;

  Transform& transform = *game_.transform_mut(ship_);
  for (Guess& guess : unconfirmed_) {
    fly(transform, *game_.get_mut<Motion>(ship_), *game_.get_mut<Helm>(ship_), guess.controls);
    if (!guess.outcome) guess.outcome = place(transform);
  }
}

void Player::forget_confirmed() {
  const std::uint32_t applied = game_.get<Helm>(ship_)->last_input;
  for (; first_unconfirmed_ <= applied && !unconfirmed_.empty(); ++first_unconfirmed_, unconfirmed_.pop_front()) {
    const std::optional<vec2> outcome = unconfirmed_.front().outcome;
    if (first_unconfirmed_ != applied || !outcome) continue;
    ++foresight_.checked;
    // Both the start of the guess and the server's word were rounded.
    if (glm::distance(*outcome, place(*game_.transform(ship_))) < 0.5F) ++foresight_.right;
  }
}

void Player::send_inputs() {
  if (unconfirmed_.empty()) return;
  Inputs inputs{first_unconfirmed_, {}};
  for (const Guess& guess : unconfirmed_) inputs.controls.push_back(guess.controls);
  client_.send_message(inputs, quire::net::Channel::unreliable);
}

}  // namespace arena
