#include "quire/cluster/cluster.hpp"

#include <cstdio>
#include <utility>

#include "cluster/node.hpp"
#include "core/base/support.hpp"

namespace quire::cluster {

namespace steps = detail::clustering;

namespace {

steps::Node& begin_call(steps::Node& node, steps::Call call) noexcept {
  node.ranks.begin(call);
  return node;
}

steps::ExactSum add_over_ranks(steps::Node& node, detail::FunctionRef<void(steps::ExactSum&)> add_own) {
  steps::ExactSum sum;
  const Result<void> added = node.ranks.together([&] {
    add_own(sum);
    return Result<void>();
  });
  if (!added) detail::fail(added.error().message());
  node.ranks.reduce(sum.carried_words(), steps::Reduction::sum);
  return sum;
}

}  // namespace

void Outcome::print() const noexcept { std::fprintf(stderr, "quire: %s\n", Result::error().message().c_str()); }

Result<Cluster> Cluster::create(World& world, const steps::PositionType& position, const Options& options) {
  Result<steps::Ranks> ranks = steps::Ranks::join(options.max_message_bytes);
  if (!ranks) return ranks.error();
  Result<void> checked = ranks->together([&] { return steps::Space::check(options, position); });
  if (!checked) return checked.error();
  auto node = std::make_unique<steps::Node>(std::move(*ranks), world, position, options);
  checked = check_ranks_ready(*node);
  if (checked) checked = check_same_options(*node);
  if (!checked) return checked.error();
  return Cluster(std::move(node));
}

Cluster::Cluster(std::unique_ptr<steps::Node> node) noexcept : node_(std::move(node)) {}
Cluster::Cluster(Cluster&& other) noexcept = default;
Cluster& Cluster::operator=(Cluster&& other) noexcept = default;
Cluster::~Cluster() = default;

steps::Node& Cluster::node() const {
  if (!node_) detail::fail("a Cluster was used after it was moved from. Use the one that it was moved to");
  return *node_;
}

Outcome Cluster::exchange() { return steps::exchange(begin_call(node(), steps::Call::exchange)); }

Outcome Cluster::balance() {
  return balance([](Entity /*entity*/) { return 1.0; });
}

Outcome Cluster::balance(detail::FunctionRef<double(Entity)> work) {
  return steps::balance(begin_call(node(), steps::Call::balance), work);
}

steps::ExactSum Cluster::add_up(detail::FunctionRef<void(steps::ExactSum&)> add_own) const {
  return add_over_ranks(begin_call(node(), steps::Call::sum), add_own);
}

std::uint64_t Cluster::count() const {
  const auto add_own = [&](steps::ExactSum& sum) {
    sum.add_integer(node().roster.world().query(detail::even_if_disabled(AccessDescriptor())).count());
  };
  return add_over_ranks(begin_call(node(), steps::Call::count), add_own).integer();
}

std::uint64_t Cluster::checksum() const {
  const auto add_own = [&](steps::ExactSum& sum) {
    follow_restores(node());
    add_to_checksum(node(), sum);
  };
  return add_over_ranks(begin_call(node(), steps::Call::checksum), add_own).integer();
}

Outcome Cluster::save(const std::filesystem::path& folder, const SaveOptions& options) {
  return save_checkpoint(begin_call(node(), steps::Call::save), folder, options);
}

Outcome Cluster::load(const std::filesystem::path& folder, const LoadOptions& options) {
  return load_checkpoint(begin_call(node(), steps::Call::load), folder, options);
}

void Cluster::send(Who sender, Who target, const ComponentValue& event) { post_event(node(), sender, target, event); }
std::optional<GlobalId> Cluster::sender() const { return node().sender; }
GlobalId Cluster::newborn_id(Who parent) { return steps::newborn_id(node(), parent); }
Neighbours Cluster::neighbours(double radius) const { return Neighbours(find_neighbours(node(), radius)); }

int Cluster::rank() const { return node().ranks.rank(); }
int Cluster::size() const { return node().ranks.size(); }

Box Cluster::part(int of_rank) const {
  if (of_rank < 0 || of_rank >= size())
    detail::fail(detail::text("there is no rank ", of_rank, ". The ranks run from 0 to ", size() - 1));
  return node().partition.part(of_rank);
}

int Cluster::owner(const Point& place) const { return node().partition.owner(place); }

Entity Cluster::find(GlobalId id) const {
  follow_restores(node());
  const steps::Member* member = node().roster.find(id);
  return member != nullptr && node().roster.world().alive(member->entity) ? member->entity : Entity{};
}

const Traffic& Cluster::traffic() const { return node().ranks.traffic; }
const Options& Cluster::options() const { return node().options; }

}  // namespace quire::cluster
