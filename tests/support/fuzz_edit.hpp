#pragma once

#include <algorithm>

#include "core/types/encoding/bytes.hpp"

namespace fuzz {

inline void require(bool holds, const char* promise) {
  if (!holds) quire::detail::fail(promise);
}

/// Reads an edit, and returns the bytes after it.
inline quire::detail::Bytes edit(quire::detail::ByteSpan original, quire::detail::ByteReader& in) {
  quire::detail::Bytes edited(original.begin(), original.end());
  const auto how = in.fixed<std::uint8_t>();
  if (how % 2 == 0 || edited.empty()) return edited;
  const std::size_t at = in.fixed<std::uint16_t>() % edited.size();
  const quire::detail::ByteSpan bytes = in.take(std::min<std::size_t>(how / 8, in.rest().size()));
  const std::size_t cut = how % 8 == 1 ? edited.size() : how % 8 == 3 ? 0 : bytes.size();
  const auto place = edited.begin() + static_cast<std::ptrdiff_t>(at);
  edited.insert(edited.erase(place, place + static_cast<std::ptrdiff_t>(std::min(cut, edited.size() - at))),
                bytes.begin(), bytes.end());
  return edited;
}

}  // namespace fuzz
