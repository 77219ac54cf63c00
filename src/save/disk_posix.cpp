#ifndef _WIN32

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "save/disk.hpp"

namespace quire::detail {
namespace {

namespace fs = std::filesystem;

class Descriptor {
 public:
  explicit Descriptor(int number) noexcept : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const noexcept { return number_ >= 0; }
  [[nodiscard]] int get() const noexcept { return number_; }

 private:
  int number_;
};

Error system_error() {
  const int code = errno;
  return {code == ENOENT ? ErrorCode::not_found : ErrorCode::io, std::generic_category().message(code)};
}

Result<void> fill(const Descriptor& file, ByteSpan contents, const struct stat* old) {
  // Some file systems have no permissions, which is no reason to lose a save.
  if (old != nullptr) static_cast<void>(::fchmod(file.get(), old->st_mode & 0777));
  while (!contents.empty()) {
    const ssize_t written = ::write(file.get(), contents.data(), std::min(contents.size(), longest_transfer));
    if (written < 0 && errno != EINTR) return system_error();
    if (written > 0) contents = contents.subspan(static_cast<std::size_t>(written));
  }
  if (::fsync(file.get()) != 0) return system_error();
  return {};
}

/// A new file in the folder that has the contents on disk.
Result<fs::path> write_temporary(const fs::path& folder, ByteSpan contents, const struct stat* old) {
  for (;;) {
    fs::path name = folder / temporary_name(static_cast<std::uint64_t>(::getpid()));
    const Descriptor file(::open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
    if (!file && errno == EEXIST) continue;
    if (!file) return system_error();
    const Result<void> filled = fill(file, contents, old);
    if (filled) return name;
    ::unlink(name.c_str());
    return filled.error();
  }
}

}  // namespace

Result<Bytes> with_regular_file(const fs::path& path, FunctionRef<Result<Bytes>(std::uint64_t, ReadSome)> use) {
  // Opening a pipe would otherwise wait for a writer.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status = {};
  if (!file || ::fstat(file.get(), &status) != 0) return system_error();
  if (!S_ISREG(status.st_mode)) return irregular_file_error();
  return use(static_cast<std::uint64_t>(status.st_size), [&](std::span<std::byte> into) -> Result<std::size_t> {
    for (;;) {
      const ssize_t got = ::read(file.get(), into.data(), into.size());
      if (got >= 0) return static_cast<std::size_t>(got);
      if (errno != EINTR) return system_error();
    }
  });
}

Result<void> replace_regular_file(const fs::path& target, ByteSpan contents) {
  struct stat old = {};
  const bool exists = ::stat(target.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return system_error();
  if (exists && !S_ISREG(old.st_mode)) return irregular_file_error();
  if (exists && ::access(target.c_str(), W_OK) != 0) return system_error();

  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  const Result<fs::path> temporary = write_temporary(folder, contents, exists ? &old : nullptr);
  if (!temporary) return temporary.error();
  if (::rename(temporary->c_str(), target.c_str()) != 0) {
    const Error error = system_error();
    ::unlink(temporary->c_str());
    return error;
  }
  // Syncing the folder makes the new name last. Not every file system can, and if it is lost the old file is still
  // whole.
  if (const Descriptor directory(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)); directory) ::fsync(directory.get());
  return {};
}

}  // namespace quire::detail

#endif
