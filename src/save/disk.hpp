// The calls on files that each operating system has its own way for.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "core/types/encoding/bytes.hpp"
#include "quire/core/detail/function.hpp"
#include "quire/core/error.hpp"

namespace quire::detail {

/// Reads the next bytes of a file, and gives how many. That is 0 only at its end.
using ReadSome = FunctionRef<Result<std::size_t>(std::span<std::byte> into)>;

/// Calls `use(size, read)` with the file open. Others may replace it meanwhile.
[[nodiscard]] Result<Bytes> with_regular_file(const std::filesystem::path& path,
                                              FunctionRef<Result<Bytes>(std::uint64_t, ReadSome)> use);

/// As replace_file, for a path that is no symbolic link.
Result<void> replace_regular_file(const std::filesystem::path& target, ByteSpan contents);

/// A name that no earlier call in this process has given.
[[nodiscard]] std::filesystem::path temporary_name(std::uint64_t process);
[[nodiscard]] Error irregular_file_error();

/// Not every system takes more in one read or write.
inline constexpr std::size_t longest_transfer = std::size_t{1} << 30;

}  // namespace quire::detail
