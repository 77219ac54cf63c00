#include "cluster/checkpoint_index.hpp"

#include <charconv>
#include <string>
#include <string_view>
#include <system_error>

#include "core/base/support.hpp"

namespace quire::detail::clustering {

namespace {

constexpr std::string_view index_name = "index.json";

}  // namespace

std::filesystem::path path_of(const std::filesystem::path& folder, std::uint64_t number, CheckpointFile kind,
                              std::size_t part) {
  return folder / text("checkpoint-", number, kind == CheckpointFile::world ? "-rank-" : "-events-", part, ".quire");
}

std::optional<std::uint64_t> number_of_file(const std::filesystem::path& path) {
  const std::string name = path.filename().string();
  std::uint64_t number = 0;
  std::size_t part = 0;
  std::from_chars(name.data() + (name.find('-') + 1), name.data() + name.size(), number);
  std::from_chars(name.data() + (name.rfind('-') + 1), name.data() + name.size(), part);
  for (const CheckpointFile kind : {CheckpointFile::world, CheckpointFile::events}) {
    if (path_of({}, number, kind, part) == name) return number;
  }
  return std::nullopt;
}

Result<void> write_index(const std::filesystem::path& folder, const CheckpointIndex& index) {
  World holder;
  holder.set_resource(index);
  const Result<SaveReport> saved = save_file(holder, folder / index_name);
  return saved ? Result<void>() : saved.error();
}

Result<CheckpointIndex> read_index(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / index_name;
  World holder;
  register_component<CheckpointIndex>();
  if (const Result<LoadReport> loaded = load_file(holder, path); !loaded) return loaded.error();
  const auto* index = holder.resource<CheckpointIndex>();
  if (index == nullptr || index->parts.empty())
    return Error(ErrorCode::corrupt, text(path.string(), " is not the index of a checkpoint"));
  return *index;
}

}  // namespace quire::detail::clustering
