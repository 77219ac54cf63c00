// Random schedules, against the result of running their systems one by one with no schedule at all.
// QUIRE_MODEL_SEEDS=500 in the environment turns this into a soak test.
#include <cstdlib>
#include <deque>
#include <functional>
#include <random>
#include <thread>

#include "executors.hpp"

namespace generated_test {
using namespace quire;
using namespace support;

int mix(int left, int right) {
  return static_cast<int>(((static_cast<unsigned>(left) * 31U) + static_cast<unsigned>(right) + 7U) * 2654435761U >> 9);
}
int mix(int left, Entity entity) { return mix(left, static_cast<int>(entity.bits() % 1000003)); }

/// The serial twin of the schedule's events.
struct Mail {
  std::vector<int> sent;
  std::size_t published = 0;
};

/// What a parameter is in the serial run.
template <class P>
struct Plain;
template <class... Terms>
struct Plain<Query<Terms...>> : Query<Terms...> {
  Plain(World& world, Mail& /*mail*/) : Query<Terms...>(world.query<Terms...>()) {}
  template <class F>
  void par_each(const F& callback) const {
    this->each(callback);
  }
};
template <class T>
struct Plain<Lookup<T>> : Lookup<T> {
  Plain(World& world, Mail& /*mail*/) : Lookup<T>(world.lookup<T>()) {}
};
template <class T>
struct Plain<Watch<T>> : Watch<T> {
  Plain(World& world, Mail& /*mail*/) : Watch<T>(world.watch<T>()) {}
};
template <class T>
struct Plain<Res<T>> {
  Plain(World& world, Mail& /*mail*/) : value(world.resource_mut<std::remove_const_t<T>>()) {}
  T* operator->() const { return value; }
  T* value;
};
template <>
struct Plain<EventWriter<int>> {
  Plain(World& /*world*/, Mail& to) : mail(to) {}
  void send(int event) const { mail.sent.push_back(event); }
  Mail& mail;
};
template <class When>
struct Plain<EventReader<int, When>> {
  Plain(World& /*world*/, Mail& from) : mail(from) {}
  std::vector<int> read() {
    const std::size_t end = std::is_same_v<When, SameTick> ? mail.sent.size() : mail.published;
    const int* first = mail.sent.data() + std::exchange(cursor, end);
    return {first, std::as_const(mail.sent).data() + end};
  }
  Mail& mail;
  std::size_t cursor = 0;
};

/// One generated world, run by a schedule if there is an executor and otherwise by plain loops.
class Game {
 public:
  Game(std::uint32_t seed, Executor* executor) : random_(seed) {
    world_.set_resource(C{});
    for (int i = 0; i < 150; ++i) world_.spawn(A{i}, B{-i});
    if (executor != nullptr) schedule_.emplace(world_, ScheduleOptions{.executor = executor});
    for (int i = 0; i < 24; ++i) add_random_system();
  }

  /// Everything that can be seen, in its order.
  std::vector<int> play(int ticks) {
    for (int tick = 0; tick < ticks; ++tick) schedule_ ? schedule_->tick(1) : tick_plainly();
    std::vector<int> seen(sums_.begin(), sums_.end());
    seen.push_back(world_.resource<C>()->value);
    world_.query<const A, Optional<const B>, Optional<const PooledA>, Optional<const Tag>>().each(
        [&](Entity entity, const A& a, const B* b, const PooledA* pooled_a, const Tag* tag) {
          seen.insert(seen.end(), {mix(0, entity), a.value, b != nullptr ? b->value : 0,
                                   pooled_a != nullptr ? pooled_a->value : 0, tag != nullptr ? 1 : 0});
        });
    for (const Entity entity : world_.pool<PooledA>().entities()) seen.push_back(mix(0, entity));
    return seen;
  }

 private:
  struct PlainSystem {
    Stage stage;
    /// The system that it must follow, or itself.
    std::size_t leader;
    std::function<void(Commands&)> run;
  };

  void tick_plainly() {
    mail_.published = mail_.sent.size();
    for (const Stage stage : {Stage::input, Stage::physics}) {
      Commands commands;
      std::vector<bool> done(plain_.size());
      for (std::size_t i = 0; i < plain_.size(); ++i) {
        if (done[i] || plain_[i].stage != stage || (plain_[i].leader != i && !done[plain_[i].leader])) continue;
        plain_[i].run(commands);
        done[i] = true;
        i = ~std::size_t{0};
      }
      commands.apply(world_);
    }
    world_.maintain();
  }

  /// `body(sum, commands, first, second)` may use `sum` as it likes, outside par_each.
  template <class First, class Second, class Body>
  void add(Body body) {
    const std::size_t index = sums_.size();
    int& sum = sums_.emplace_back(static_cast<int>(random_() % 1000));
    const Stage stage = index % 3 == 0 ? Stage::input : Stage::physics;
    const std::size_t leader = random_() % 6 == 0 && index + 3 < 24 ? index + 3 : index;
    const bool main_thread = random_() % 8 == 0;
    if (!schedule_) {
      plain_.push_back({stage, leader,
                        [&sum, body, first = std::make_shared<Plain<First>>(world_, mail_),
                         second = std::make_shared<Plain<Second>>(world_, mail_)](Commands& commands) {
                          body(sum, commands, *first, *second);
                        }});
      return;
    }
    const SystemBuilder system =
        schedule_->add(stage, std::to_string(index), [&sum, body](Commands& commands, First& first, Second& second) {
          // Other threads get their chance even on one core.
          if (sum % 2 == 0) std::this_thread::sleep_for(std::chrono::microseconds(20));
          body(sum, commands, first, second);
        });
    if (leader != index) system.after(std::to_string(leader));
    if (main_thread) system.main_thread();
  }

  void add_random_system() {
    const auto stir = [](int& sum, Commands&, auto& rows, auto& total) {
      rows.par_each([salt = mix(sum, total->value)](auto& row) { row.value = mix(row.value, salt); });
    };
    const auto tally = [](int& sum, Commands&, auto& rows, auto& total) {
      rows.each([&](Entity entity) { sum = mix(sum, entity); });
      sum = mix(sum, total->value);
    };
    const auto listen = [](int& sum, Commands&, auto& reader, auto& writer) {
      if (++sum % 3 == 0) return;
      for (const int event : reader.read()) sum = mix(sum, event);
      writer.send(sum);
    };
    switch (random_() % 13) {
      case 0:
        return add<Query<A, With<Tag>>, Res<const C>>(stir);
      case 1:
        return add<Query<A, Without<Tag>>, Res<const C>>(stir);
      case 2:
        return add<Query<PooledA>, Res<const C>>(stir);
      case 3:
        return add<Query<Changed<B>, Without<Tag>>, Res<const C>>(tally);
      case 4:
        return add<Query<Added<PooledA>>, Res<const C>>(tally);
      case 5:
        return add<EventReader<int>, EventWriter<int>>(listen);
      case 6:
        return add<EventReader<int, SameTick>, EventWriter<int>>(listen);
      case 7:
        return add<Query<Mut<B>, With<Tag>>, Lookup<const A>>([](int&, Commands&, auto& rows, auto& others) {
          rows.par_each([&](Entity entity, Mut<B> b) {
            if (others.get(entity)->value % 3 == 0) b.write().value = mix(b->value, entity);
          });
        });
      case 8:
        return add<Query<Mut<B>, Without<Tag>>, EventWriter<int>>([](int& sum, Commands&, auto& rows, auto& writer) {
          rows.par_each([&, salt = ++sum](Mut<B> b) {
            if (mix(b->value, salt) % 9 == 0) writer.send(++b.write().value);
          });
        });
      case 9:
        return add<Watch<Tag>, Res<C>>([](int&, Commands&, auto& watch, auto& total) {
          watch.entered([&](Entity entity) { total->value = mix(total->value, entity); });
        });
      case 10:
        return add<Query<const B>, Lookup<A>>([](int&, Commands&, auto& rows, auto& others) {
          rows.each([&](Entity entity, const B& b) { others.get(entity)->value ^= b.value & 0xFF; });
        });
      default:
        return add<Query<const A>, Res<const C>>([](int& sum, Commands& commands, auto& rows, auto&) {
          rows.par_each(
              [&, salt = ++sum](Entity entity, const A& a) { reshape(commands, entity, mix(a.value, salt)); });
        });
    }
  }

  static void reshape(Commands& commands, Entity entity, int roll) {
    if (roll % 30 == 0) commands.despawn(entity);
    if (roll % 30 == 1) commands.set(commands.spawn(A{roll}), B{roll});
    if (roll % 10 == 2) commands.add<Tag>(entity);
    if (roll % 10 == 3) commands.remove<Tag, PooledA>(entity);
    if (roll % 10 == 4) commands.set(entity, PooledA{roll});
  }

  std::mt19937 random_;
  TestWorld world_{{.page_rows = 32}};
  std::deque<int> sums_;
  Mail mail_;
  std::vector<PlainSystem> plain_;
  std::optional<Schedule> schedule_;
};

class Generated : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Executors, Generated, testing::ValuesIn(executor_kinds()), name_of_kind);

TEST_P(Generated, AnyNumberOfThreadsGivesTheSerialResult) {
  const char* asked = std::getenv("QUIRE_MODEL_SEEDS");
  const auto seeds = static_cast<std::uint32_t>(asked != nullptr ? std::stoul(asked) : 6);
  for (const std::size_t threads : {1, 2, 3, 8}) {
    const std::unique_ptr<Executor> executor = make_executor(GetParam(), threads);
    for (std::uint32_t seed = 1; seed <= seeds; ++seed) {
      const std::vector<int> expected = Game(seed, nullptr).play(12);
      ASSERT_GT(expected.size(), 100U);
      ASSERT_EQ(Game(seed, executor.get()).play(12), expected) << "seed " << seed << ", " << threads << " threads";
    }
  }
}

}  // namespace generated_test
