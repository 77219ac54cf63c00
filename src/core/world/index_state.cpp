#include "core/world/index_state.hpp"

#include <mutex>

#include <algorithm>
#include <cstring>
#include <functional>
#include "core/query/ghosts.hpp"
#include "core/query/query_state.hpp"

namespace quire::detail {
namespace {

std::vector<Term> terms_of_index(const IndexKey& key) {
  std::vector<Term> terms{Term{key.component}, Term{key.component, TermKind::changed}};
  return key.kind == IndexKind::spatial ? even_if_ghost(std::move(terms)) : terms;
}

}  // namespace

IndexState::IndexState(Core& core, const IndexKey& key)
    : core_(&core),
      name_(key.name),
      key_(key),
      changed_(core, terms_of_index(key)),
      observed_(core.observers.find(*key.component.component())),
      writers_(&core.plans.count_writers(*key.component.component())),
      born_in_loop_(core.queue.running()) {
  key_.name = name_;
  subjects_.reserve(3);
  OnExit undo([&] { leave_world(); });
  for (const ComponentId id : {key.component, ComponentId::of<Disabled>(), ghost_type()}) {
    if (id) subjects_.emplace_back(id.component(), core.observers.attach(id.component(), *this));
  }
  undo.dismiss();
}

void IndexState::leave_world() noexcept {
  for (const auto& [subject, place] : subjects_) core_->observers.detach(subject, place);
  subjects_.clear();
  changed_ = {};
  core_ = nullptr;
}

void IndexState::close() noexcept {
  clear();
  leave_world();
}

void IndexState::notice(Entity entity) noexcept {
  current_at_.store(behind, std::memory_order_relaxed);
  if (starts_again_ || is_noticed_.get(entity.index())) return;
  starts_again_ = static_cast<bool>(catch_bad_alloc([&] {
    is_noticed_.at(entity.index()) = true;
    noticed_.push_back(entity.index());
  }));
}

void IndexState::put_all(Runs runs) {
  // Changes are scattered, so each step fetches for the one that is some runs behind it.
  constexpr std::size_t lead = 8;
  const std::size_t count = runs.size();
  const std::size_t size = key_.component.size();
  for (std::size_t i = 0; i < count; ++i) {
    if (i + (2 * lead) < count) {
      QUIRE_DETAIL_PREFETCH((runs.begin() + (i + (2 * lead))).ids());
      QUIRE_DETAIL_PREFETCH((runs.begin() + (i + (2 * lead))).column(0));
    }
    if (i + lead < count) prefetch((runs.begin() + (i + lead)).ids()->index());
    const RunRef run = runs.begin() + i;
    for (std::size_t row = 0; row < run.size(); ++row)
      put_value(run.ids()[row], static_cast<const std::byte*>(run.column(0)) + (row * size));
  }
}

void IndexState::put_differing() {
  Plan& plan = changed_.plan();
  const std::size_t size = key_.component.size();
  const bool is_known = !seen_bytes_.empty() && seen_revision_ == plan.revision();
  // Out of the member meanwhile, so that an exception leaves that empty.
  std::vector<std::byte> seen = std::exchange(seen_bytes_, {});
  seen.resize(plan.count() * size);
  std::byte* copy = seen.data();
  constexpr std::size_t step = 64;
  for (const RunRef run : plan.runs()) {
    for (std::size_t first = 0; first < run.size(); first += step) {
      const std::size_t rows = std::min(step, run.size() - first);
      const std::byte* values = static_cast<const std::byte*>(run.column(0)) + (first * size);
      if (!is_known || std::memcmp(copy, values, rows * size) != 0) {
        for (std::size_t row = 0; row < rows; ++row) put_value(run.ids()[first + row], values + (row * size));
        std::memcpy(copy, values, rows * size);
      }
      copy += rows * size;
    }
  }
  seen_bytes_ = std::move(seen);
  seen_revision_ = plan.revision();
}

void IndexState::catch_up() {
  if (core_ == nullptr)
    fail("an index was used after its world was destroyed or its plugin was unloaded. Ask the world for it again");
  const Component& component = *key_.component.component();
  const bool is_written = writers_->load(std::memory_order_relaxed) != 0;
  if (const Task* task = Task::sharing(*core_); is_written && task != nullptr && task->chunk != nullptr) {
    fail(text("par_each cannot use an index of ", component.name,
              " while a loop writes that, because other threads may be changing it. Make the term const, or use each"));
  }
  core_->stale.refresh(component);
  const std::scoped_lock lock(mutex_);
  if (!core_->queue.running()) born_in_loop_ = false;
  // A loop reports its writes only when it ends.
  const bool is_open = is_written || born_in_loop_;
  if (starts_again_ || !is_open || !noticed_.empty()) seen_bytes_ = std::vector<std::byte>();
  if (starts_again_) {
    clear();
    noticed_.clear();
    is_noticed_.clear();
  }
  const std::size_t noticed = noticed_.size();
  std::size_t erased = 0;
  for (; !noticed_.empty(); noticed_.pop_back()) {
    const Record* record = core_->entities.at(noticed_.back());
    const Entity entity =
        record != nullptr && !record->is_free() ? Entity::from_parts(noticed_.back(), record->generation()) : Entity{};
    if (changed_.plan().matches(entity)) {
      put_value(entity, core_->find(entity, component));
    } else {
      erase(noticed_.back());
      ++erased;
    }
    is_noticed_[noticed_.back()] = false;
  }
  QueryState& reader = *changed_.state();
  if (starts_again_ || is_open || (reads_all_ && core_->replacing == nullptr)) {
    reader.look_at_held();
    is_open&& component.trivial ? put_differing() : put_all(changed_.plan().runs());
    reads_all_ = false;
  } else {
    put_all(reader.select(reader.spare_runs, false));
  }
  if (key_.copy != nullptr && !component.trivial) {
    for (const Entity entity : lent_) {
      if (changed_.plan().matches(entity)) put_value(entity, core_->find(entity, component));
    }
    std::vector<Entity> held;
    observed_->held->list(held);
    lent_ = std::move(held);
    has_lent_.store(!lent_.empty(), std::memory_order_relaxed);
  }
  is_noticed_.note_unused(noticed, std::logical_not());
  finish_update(erased);
  // The cursor moves last, so that a lack of memory loses nothing.
  reader.advance();
  starts_again_ = false;
  // What a hook writes during a restore or a load is undone with no note.
  reads_all_ = reads_all_ || is_open || core_->replacing != nullptr;
  current_at_.store(reads_all_ ? behind : observed_->changed->marks(), std::memory_order_release);
}

}  // namespace quire::detail
