#include <quire/scene.hpp>

#include "sweep.hpp"

namespace scene_sweep_test {
using namespace quire;
using namespace support;
using namespace sweep;

Rule<const A> low_numbers() {
  return Rule<const A>("low")
      .enter_when([](const A& a) { return a.value < 2; })
      .park<Text, PooledText>()
      .add<OtherText, PooledB>();
}

void add_rule(Specimen& s) { s.made<Rules>().add(low_numbers()); }
void run_rules(Specimen& s) { s.made<Rules>().run(); }

void start_rules(Specimen& s) {
  s.make<Rules>(s.world);
  add_rule(s);
}

void place_all(Specimen& s) {
  for (const Entity id : s.ids) s.world.set(id, Transform{{static_cast<float>(id.index()), 0, 0}});
}

void start_transforms(Specimen& s) {
  place_all(s);
  s.make<TransformPropagator>(s.world);
}

void propagate(Specimen& s) { s.made<TransformPropagator>().run(); }

void build_child(Specimen& s) { Vessel::at(s.world, {1, 0, 0}).with(B{}).child_of(s.ids[9]).build(); }

const Call calls[] = {
    {"MakeGameWorld", [](Specimen& s) { s.notes = GameWorld({.threads = 1}).diagnostics().systems().size(); }},
    {"AddRule", add_rule, Promise::all_or_nothing, [](Specimen& s) { s.make<Rules>(s.world); }, run_rules},
    {"EnterRule", run_rules, Promise::resumes, start_rules},
    {"LeaveRule", run_rules, Promise::resumes,
     [](Specimen& s) {
       start_rules(s);
       run_rules(s);
       s.world.set_all(s.world.query<A>(), A{9});
       s.world.set(s.ids[1], Tag{});
     }},
    {"DropRule", run_rules, Promise::resumes,
     [](Specimen& s) {
       start_rules(s);
       run_rules(s);
       s.world.set(s.ids[1], Tag{});
       s.make<Rules>(s.world);
     }},
    {"RemoveParked", [](Specimen& s) { s.world.remove<Text, PooledText>(s.ids[0]); }, Promise::all_or_nothing,
     [](Specimen& s) {
       start_rules(s);
       run_rules(s);
     }},
    {"PropagateAll", propagate, Promise::resumes, start_transforms},
    {"PropagateSome", propagate, Promise::resumes,
     [](Specimen& s) {
       start_transforms(s);
       propagate(s);
       s.world.get_mut<Transform>(s.ids[1])->translation.y = 5;
       s.world.unrelate<ChildOf>(s.ids[3], s.ids[1]);
     }},
    {"SyncSubtree", [](Specimen& s) { sync_global_transform(s.world, s.ids[0]); }, Promise::resumes, place_all},
    {"Vessel", build_child, Promise::repeats},
    {"VesselInARangeFor",
     [](Specimen& s) {
       for (const auto& [a] : s.world.query<const A>()) {
         if (a.value == 0) build_child(s);
       }
     },
     Promise::repeats},
    {"RecordVessel", [](Specimen& s) { Vessel::at(s.commands, {1, 0, 0}).with(B{}).child_of(s.ids[9]).build(); },
     Promise::all_or_nothing,
     [](Specimen& s) {
       for (int i = 0; i < 7; ++i) s.commands.despawn(Entity{});  // so that the link begins a new block
     },
     [](Specimen& s) { s.commands.apply(s.world); }},
};
INSTANTIATE_TEST_SUITE_P(Scene, OutOfMemory, testing::ValuesIn(calls), name_of);

}  // namespace scene_sweep_test
