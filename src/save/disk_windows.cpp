#ifdef _WIN32

#include <windows.h>

#include <algorithm>
#include <memory>
#include <system_error>
#include <vector>

#include "save/disk.hpp"

namespace quire::detail {
namespace {

namespace fs = std::filesystem;

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

Handle owned(HANDLE handle) { return {handle != INVALID_HANDLE_VALUE ? handle : nullptr, &CloseHandle}; }

Error windows_error(DWORD code = GetLastError()) {
  if (code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND)
    return {ErrorCode::not_found, std::make_error_code(std::errc::no_such_file_or_directory).message()};
  return {ErrorCode::io, std::system_category().message(static_cast<int>(code))};
}

/// The form of a path that may be longer than MAX_PATH.
fs::path unlimited(const fs::path& path) {
  std::error_code unknown;
  const std::wstring full = fs::absolute(path, unknown).lexically_normal().native();
  if (unknown || full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)")) return path;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

/// Who may use a file, in the form that a new one takes. Empty where the file system keeps no such thing.
std::vector<std::byte> permissions_of(const fs::path& path) {
  DWORD size = 0;
  GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<std::byte> permissions(size);
  if (GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, permissions.data(), size, &size) == 0)
    permissions.clear();
  return permissions;
}

Result<void> fill(const Handle& file, ByteSpan contents) {
  for (DWORD written = 0; !contents.empty(); contents = contents.subspan(written)) {
    const auto size = static_cast<DWORD>((std::min)(contents.size(), longest_transfer));
    if (WriteFile(file.get(), contents.data(), size, &written, nullptr) == 0) return windows_error();
  }
  return FlushFileBuffers(file.get()) != 0 ? Result<void>() : windows_error();
}

// A virus scanner or an indexer that has either file open keeps it from being replaced for a moment.
Result<void> move_over(const fs::path& from, const fs::path& to) {
  for (DWORD wait = 1; MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) == 0;
       wait *= 2) {
    const DWORD code = GetLastError();
    if ((code != ERROR_ACCESS_DENIED && code != ERROR_SHARING_VIOLATION) || wait > 1000) return windows_error(code);
    Sleep(wait);
  }
  return {};
}

}  // namespace

Result<Bytes> with_regular_file(const fs::path& path, FunctionRef<Result<Bytes>(std::uint64_t, ReadSome)> use) {
  constexpr DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  const Handle file = owned(CreateFileW(unlimited(path).c_str(), GENERIC_READ, sharing, nullptr, OPEN_EXISTING,
                                        FILE_FLAG_BACKUP_SEMANTICS, nullptr));
  if (!file) return windows_error();
  BY_HANDLE_FILE_INFORMATION status{};
  if (GetFileType(file.get()) != FILE_TYPE_DISK) return irregular_file_error();
  if (GetFileInformationByHandle(file.get(), &status) == 0) return windows_error();
  if ((status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) return irregular_file_error();
  return use((std::uint64_t{status.nFileSizeHigh} << 32) | status.nFileSizeLow,
             [&](std::span<std::byte> into) -> Result<std::size_t> {
               DWORD got = 0;
               if (ReadFile(file.get(), into.data(), static_cast<DWORD>(into.size()), &got, nullptr) == 0)
                 return windows_error();
               return std::size_t{got};
             });
}

Result<void> replace_regular_file(const fs::path& target, ByteSpan contents) {
  const fs::path whole = unlimited(target);
  std::vector<std::byte> permissions;
  if (const DWORD old = GetFileAttributesW(whole.c_str()); old != INVALID_FILE_ATTRIBUTES) {
    if ((old & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_DEVICE)) != 0) return irregular_file_error();
    if ((old & FILE_ATTRIBUTE_READONLY) != 0) return windows_error(ERROR_ACCESS_DENIED);
    permissions = permissions_of(whole);
  }
  SECURITY_ATTRIBUTES security{sizeof(security), permissions.empty() ? nullptr : permissions.data(), FALSE};
  for (;;) {
    const fs::path temporary = unlimited(target.parent_path() / temporary_name(GetCurrentProcessId()));
    Handle file =
        owned(CreateFileW(temporary.c_str(), GENERIC_WRITE, 0, &security, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
    if (!file && GetLastError() == ERROR_FILE_EXISTS) continue;
    if (!file) return windows_error();
    Result<void> done = fill(file, contents);
    file.reset();
    if (done) done = move_over(temporary, whole);
    if (!done) DeleteFileW(temporary.c_str());
    return done;
  }
}

}  // namespace quire::detail

#endif
