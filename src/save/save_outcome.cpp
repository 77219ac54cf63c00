#include "save/save_outcome.hpp"

#include <cstdio>

#include "core/base/support.hpp"
#include "save/save_steps.hpp"

namespace quire::detail {

SaveOutcome::~SaveOutcome() {
  if (given_) return;
  if (no_memory_) {
    constexpr const char* format = sizeof(std::filesystem::path::value_type) == 1
                                       ? "quire: cannot save %s: out of memory\n"
                                       : "quire: cannot save %ls: out of memory\n";
    static_cast<void>(std::fprintf(stderr, format, path_.c_str()));
  } else if (result_ && !*result_) {
    static_cast<void>(std::fprintf(stderr, "quire: %s\n", result_->error().message().c_str()));
  }
}

void SaveOutcome::finish(FunctionRef<Result<SaveReport>()> save) noexcept {
  no_memory_ = catch_bad_alloc([&] {
    Result<SaveReport> saved = save();
    result_.emplace(saved ? std::move(saved) : save_error(path_, saved.error()));
  });
  const std::scoped_lock lock(mutex_);
  ready_ = true;
  finished_.notify_all();
}

bool SaveOutcome::ready() {
  const std::scoped_lock lock(mutex_);
  return ready_;
}

Result<SaveReport> SaveOutcome::wait() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return ready_; });
  given_ = true;
  if (no_memory_) std::rethrow_exception(no_memory_);
  return *result_;
}

}  // namespace quire::detail
