// Writing a checkpoint. Its files have new names, so the last one stays whole until the index is replaced.
#include <algorithm>
#include <system_error>
#include <vector>

#include "cluster/checkpoint_index.hpp"
#include "cluster/node.hpp"
#include "core/base/support.hpp"

namespace quire::detail::clustering {

namespace {

namespace fs = std::filesystem;

/// Calls `visit(path, number)` for the files of every checkpoint in the folder, finished or not.
template <class F>
Result<void> for_each_checkpoint_file(const fs::path& folder, F visit) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (const std::optional<std::uint64_t> number = number_of_file(entry->path())) visit(entry->path(), *number);
  }
  if (error) return Error(ErrorCode::io, text("cannot list ", folder.string(), ": ", error.message()));
  return {};
}

Result<void> find_next_number(const fs::path& folder, std::int64_t& next) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return Error(ErrorCode::io, text("cannot make the folder ", folder.string(), ": ", error.message()));
  next = 1;
  return for_each_checkpoint_file(folder, [&](const fs::path& /*path*/, std::uint64_t number) {
    if (number < INT64_MAX) next = std::max(next, static_cast<std::int64_t>(number) + 1);
  });
}

Result<void> finish_checkpoint(const fs::path& folder, const CheckpointIndex& index) {
  std::error_code error;
  for (std::size_t part = 0; part < index.parts.size(); ++part) {
    if (fs::exists(path_of(folder, index.number, CheckpointFile::world, part), error)) continue;
    return Error(ErrorCode::io,
                 text("the file of rank ", part, " is not in ", folder.string(), ". Give all ranks one shared folder"));
  }
  if (Result<void> written = write_index(folder, index); !written) return written;
  // The checkpoint is whole by now, and the next one removes whatever cannot be removed here.
  static_cast<void>(for_each_checkpoint_file(folder, [&](const fs::path& path, std::uint64_t number) {
    if (number != index.number) fs::remove(path, error);
  }));
  return {};
}

}  // namespace

Result<void> save_checkpoint(Node& node, const fs::path& folder, const SaveOptions& options) {
  Ranks& ranks = node.ranks;
  if (Result<void> ready = check_ranks_ready(node); !ready) return ready;
  if (Result<void> settled = settle(node); !settled) return settled;
  const Result<Votes> next =
      ranks.vote([&](Votes& votes) { return ranks.rank() == 0 ? find_next_number(folder, votes[0]) : Result<void>(); });
  if (!next) return next.error();

  CheckpointIndex index{static_cast<std::uint64_t>((*next)[0]), node.space.box.low, node.space.box.high,
                        node.space.periodic, pending_of(node).counters};
  const auto own = static_cast<std::size_t>(ranks.rank());
  std::vector<std::int64_t> counts;
  const Result<Votes> hashes = ranks.vote([&](Votes& votes) -> Result<void> {
    counts.resize(2 * static_cast<std::size_t>(ranks.size()));
    const auto save = [&](const World& world, CheckpointFile kind, std::int64_t& count) -> Result<void> {
      const Result<SaveReport> saved = save_file(world, path_of(folder, index.number, kind, own), options);
      if (!saved) return saved.error();
      count = static_cast<std::int64_t>(saved->entities);
      return {};
    };
    for (const ComponentId needed :
         {ComponentId::of<GlobalId>(), ComponentId::of<Ghost>(), node.space.position.component}) {
      if (std::ranges::count(options.leave_out, needed) != 0)
        return Error(ErrorCode::invalid_argument,
                     text("a checkpoint needs ", needed.name(), ". Take it out of leave_out"));
    }
    votes[0] = static_cast<std::int64_t>((hash_of_resources(node.roster) + hash_of_unread_events(node.roster)) >> 1);
    votes[1] = INT64_MAX - votes[0];
    const Result<void> saved = save(node.roster.world(), CheckpointFile::world, counts[2 * own]);
    const std::optional<World>& outbox = pending_of(node).outbox;
    return saved && outbox ? save(*outbox, CheckpointFile::events, counts[(2 * own) + 1]) : saved;
  });
  if (!hashes) return hashes.error();
  ranks.reduce(counts, Reduction::sum);
  return ranks.together([&] {
    if (ranks.rank() != 0) return Result<void>();
    index.ranks_agree = (*hashes)[0] == INT64_MAX - (*hashes)[1];
    for (std::size_t i = 0; i < counts.size(); i += 2)
      index.parts.push_back({static_cast<std::uint64_t>(counts[i]), static_cast<std::uint64_t>(counts[i + 1])});
    return finish_checkpoint(folder, index);
  });
}

}  // namespace quire::detail::clustering
