// Names that are worked out at compile time, the same with every compiler.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace quire::detail {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The letters, digits and underscores that end the text. The bytes of a letter beyond ASCII count.
constexpr std::string_view last_word(std::string_view chars) {
  const auto in_word = [](char letter) {
    return is_digit(letter) || letter == '_' || (letter & 0x80) != 0 || ((letter | 32) >= 'a' && (letter | 32) <= 'z');
  };
  std::size_t first = chars.size();
  while (first != 0 && in_word(chars[first - 1])) --first;
  return chars.substr(first);
}

/// "Box" for `game::Box<int>`.
template <class T>
constexpr auto unqualified_name() {
#if defined(_MSC_VER) && !defined(__clang__)
  std::string_view spelled = __FUNCSIG__;
  spelled.remove_suffix(std::string_view(">(void)").size());
#else
  std::string_view spelled = __PRETTY_FUNCTION__;
  spelled.remove_suffix(1);
#endif
  for (int depth = 0; depth != 0 || spelled.back() == '>' || spelled.back() == ' '; spelled.remove_suffix(1)) {
    depth += spelled.back() == '>' ? 1 : spelled.back() == '<' ? -1 : 0;
  }
  return last_word(spelled);
}

template <std::size_t Number>
inline constexpr std::array<char, 8> numbered_item{
    'i', 't', 'e', 'm', static_cast<char>('0' + (Number / 10 % 10)), static_cast<char>('0' + (Number % 10))};

/// "first" to "ninth", and then "item10" and so on.
template <std::size_t Index>
constexpr std::string_view ordinal() {
  static_assert(Index < 99, "quire: a tuple or a variant in a field has at most 99 types. Nest some of them");
  if constexpr (Index < 9) {
    return std::array{"first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"}[Index];
  } else {
    return numbered_item<Index + 1>.data();
  }
}

}  // namespace quire::detail
