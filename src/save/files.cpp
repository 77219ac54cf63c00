#include "save/files.hpp"

#include <algorithm>
#include <atomic>
#include <system_error>

#include "core/types/encoding/budget.hpp"
#include "save/disk.hpp"
#include "save/first_bytes.hpp"
#include "save/write_queue.hpp"

namespace quire::detail {
namespace {

namespace fs = std::filesystem;

/// By hand, because the standard library's functions stop at a link whose target does not exist yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int followed = 0; followed < most_links; ++followed) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

/// Waits for the background saves to the file, by whatever name they know it.
void wait_for_saves_to(const fs::path& path) {
  wait_for_writes([&](const fs::path& other) {
    std::error_code unknown;
    const fs::path left = follow_links(fs::absolute(path, unknown));
    const fs::path right = follow_links(other);
    // A file system that ignores case may take two names for one.
    return std::ranges::equal(text(left.filename()), text(right.filename()), {}, lower_case, lower_case) &&
           fs::equivalent(left.parent_path(), right.parent_path(), unknown);
  });
}

/// Reads on until `contents` has that size or the file ends.
Result<void> read_up_to(ReadSome read, std::size_t size, Bytes& contents) {
  std::size_t done = contents.size();
  for (contents.resize(size); done < contents.size();) {
    const Result<std::size_t> got = read(std::span(contents).subspan(done, std::min(size - done, longest_transfer)));
    if (!got) return got.error();
    if (*got == 0) contents.resize(done);
    done += *got;
  }
  return {};
}

}  // namespace

Error irregular_file_error() { return {ErrorCode::io, "it is not a regular file"}; }

fs::path temporary_name(std::uint64_t process) {
  static std::atomic<std::uint64_t> counter{0};
  return text(".quire-", process, "-", counter++, ".tmp");
}

Result<Bytes> read_file(const fs::path& path, std::uint64_t memory_limit) {
  wait_for_saves_to(path);
  return with_regular_file(path, [&](std::uint64_t whole_size, ReadSome read) -> Result<Bytes> {
    Bytes contents;
    if (whole_size > contents.max_size())
      return Error(ErrorCode::limit_exceeded, "it is larger than this program's memory");
    const auto size = static_cast<std::size_t>(whole_size);
    if (const Result<void> start = read_up_to(read, std::min(size, first_bytes_size), contents); !start)
      return start.error();
    if (contents.size() == first_bytes_size && size > first_bytes_size) {
      if (const Result<void> checked = check_first_bytes(contents, size); !checked) return checked.error();
    }
    if (Budget budget(memory_limit); memory_limit != 0 && !budget.spend(size)) return budget.error();
    if (const Result<void> rest = read_up_to(read, size, contents); !rest) return rest.error();
    return contents;
  });
}

Result<void> replace_file(const fs::path& path, ByteSpan contents) {
  wait_for_saves_to(path);
  return replace_file_now(path, contents);
}

Result<void> replace_file_now(const fs::path& path, ByteSpan contents) {
  return replace_regular_file(follow_links(path), contents);
}

}  // namespace quire::detail
