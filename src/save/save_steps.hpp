// The steps that a save in the background shares with any other.
#pragma once

#include <filesystem>

#include "core/types/encoding/bytes.hpp"
#include "quire/save/save.hpp"

namespace quire::detail {

/// An error if the world is in no state to be saved. Otherwise it fetches the values that are newer elsewhere.
Result<void> prepare_to_save(Core& core, const SaveOptions& options);

/// Makes `out` what save_file would write to the path.
Result<SaveReport> encode_file(const World& world, const std::filesystem::path& path, const SaveOptions& options,
                               Bytes& out);

/// The save in a keyframe of `program`, of which `copy` has a snapshot.
Result<Bytes> encode_keyframe(const World& copy, const World& program);

/// Says which file an error kept from being saved.
[[nodiscard]] Error save_error(const std::filesystem::path& path, const Error& error);

}  // namespace quire::detail
