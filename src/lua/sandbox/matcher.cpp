#include "lua/sandbox/matcher.hpp"

#include <optional>
#include "core/base/support.hpp"

namespace quire::detail::scripting {
namespace {

bool between(char c, char low, char high) {
  return static_cast<unsigned char>(c) >= static_cast<unsigned char>(low) &&
         static_cast<unsigned char>(c) <= static_cast<unsigned char>(high);
}

/// By ASCII, whatever the locale. Empty if the letter names no class.
std::optional<bool> in_named_class(char c, char letter) {
  const bool alphabetic = between(c, 'a', 'z') || between(c, 'A', 'Z');
  switch (letter) {
    case 'a':
      return alphabetic;
    case 'c':
      return between(c, '\0', '\x1f') || c == '\x7f';
    case 'd':
      return between(c, '0', '9');
    case 'g':
      return between(c, '!', '~');
    case 'l':
      return between(c, 'a', 'z');
    case 'p':
      return between(c, '!', '~') && !alphabetic && !between(c, '0', '9');
    case 's':
      return c == ' ' || between(c, '\t', '\r');
    case 'u':
      return between(c, 'A', 'Z');
    case 'w':
      return alphabetic || between(c, '0', '9');
    case 'x':
      return between(c, '0', '9') || between(c, 'a', 'f') || between(c, 'A', 'F');
    case 'z':
      return c == '\0';
    default:
      return std::nullopt;
  }
}

/// Whether `c` matches a % and this letter.
bool matches_escaped(char c, char letter) {
  const bool negated = between(letter, 'A', 'Z');
  const std::optional<bool> found = in_named_class(c, negated ? static_cast<char>(letter - 'A' + 'a') : letter);
  return found ? *found != negated : c == letter;
}

}  // namespace

std::size_t Matcher::match_at(std::size_t first) {
  count_ = 0;
  first_ = first;
  return end_ = match_rest(first, 0);
}

std::size_t Matcher::end_of_class(std::size_t item) const {
  if (pattern_[item] == '%') {
    if (item + 1 == pattern_.size()) raise(state_, "malformed pattern (ends with '%')");
    return item + 2;
  }
  if (pattern_[item] != '[') return item + 1;
  const std::size_t first = item + (peek(item + 1) == '^' ? 2 : 1);
  for (std::size_t at = first; at < pattern_.size(); at += pattern_[at] == '%' ? 2 : 1) {
    if (pattern_[at] != ']' || at == first) continue;
    charge(state_, (at - item) / 4);
    return at + 1;
  }
  raise(state_, "malformed pattern (missing ']')");
}

bool Matcher::in_class(char c, std::size_t item, std::size_t end) const {
  charge(state_, 1 + ((end - item) / 4));
  if (pattern_[item] == '%') return matches_escaped(c, pattern_[item + 1]);
  if (pattern_[item] != '[') return pattern_[item] == '.' || pattern_[item] == c;
  const bool negated = pattern_[item + 1] == '^';
  bool found = false;
  for (std::size_t at = item + (negated ? 2 : 1); !found && at < end - 1; ++at) {
    if (pattern_[at] == '%') {
      found = matches_escaped(c, pattern_[++at]);
    } else if (pattern_[at + 1] == '-' && at + 2 < end - 1) {
      found = between(c, pattern_[at], pattern_[at + 2]);
      at += 2;
    } else {
      found = pattern_[at] == c;
    }
  }
  return found != negated;
}

std::size_t Matcher::match_rest(std::size_t at, std::size_t item) {
  constexpr int deepest = 200;
  if (++depth_ > deepest) raise(state_, "pattern too complex");
  const OnExit leave([this] { --depth_; });
  while (item < pattern_.size() && at != no_match) {
    charge(state_, 1);
    const char next = peek(item + 1);
    if (pattern_[item] == '(') return open_capture(at, item + 1);
    if (pattern_[item] == ')') return close_capture(at, item + 1);
    if (pattern_[item] == '$' && item + 1 == pattern_.size()) return at == subject_.size() ? at : no_match;
    if (pattern_[item] == '%' && (next == 'b' || next == 'f' || between(next, '0', '9'))) {
      at = match_escape(at, item);
      continue;
    }
    const std::size_t end = end_of_class(item);
    const char suffix = peek(end);
    const bool may_skip = suffix == '*' || suffix == '-' || suffix == '?';
    if (!matches_one(at, item, end)) {
      if (!may_skip) return no_match;
      item = end + 1;
    } else if (may_skip || suffix == '+') {
      return match_repeated(at, item, end);
    } else {
      ++at;
      item = end;
    }
  }
  return at;
}

std::size_t Matcher::match_repeated(std::size_t at, std::size_t item, std::size_t suffix) {
  const char kind = pattern_[suffix];
  if (kind == '-') {
    for (;; ++at) {
      const std::size_t end = match_rest(at, suffix + 1);
      if (end != no_match || !matches_one(at, item, suffix)) return end;
    }
  }
  std::size_t taken = 1;
  while (kind != '?' && matches_one(at + taken, item, suffix)) ++taken;
  for (const std::size_t fewest = kind == '+' ? 1 : 0;; --taken) {
    const std::size_t end = match_rest(at + taken, suffix + 1);
    if (end != no_match || taken == fewest) return end;
  }
}

std::size_t Matcher::open_capture(std::size_t at, std::size_t item) {
  if (count_ == captures_.size()) raise(state_, "too many captures");
  const bool position = peek(item) == ')';
  captures_[count_++] = {at, at, position ? PatternCapture::Kind::position : PatternCapture::Kind::open};
  const std::size_t end = match_rest(at, item + (position ? 1 : 0));
  if (end == no_match) --count_;
  return end;
}

std::size_t Matcher::close_capture(std::size_t at, std::size_t item) {
  std::size_t number = count_;
  while (number != 0 && captures_[number - 1].kind != PatternCapture::Kind::open) --number;
  if (number == 0) raise(state_, "invalid pattern capture");
  PatternCapture& capture = captures_[number - 1];
  capture = {capture.first, at, PatternCapture::Kind::closed};
  const std::size_t end = match_rest(at, item);
  if (end == no_match) capture.kind = PatternCapture::Kind::open;
  return end;
}

std::size_t Matcher::match_escape(std::size_t at, std::size_t& item) const {
  const char kind = pattern_[item + 1];
  item += 2;
  if (kind == 'f') {
    if (peek(item) != '[') raise(state_, "missing '[' after '%f' in pattern");
    const std::size_t set = std::exchange(item, end_of_class(item));
    const char before = at == 0 ? '\0' : subject_[at - 1];
    const char here = at == subject_.size() ? '\0' : subject_[at];
    return !in_class(before, set, item) && in_class(here, set, item) ? at : no_match;
  }
  if (kind == 'b') {
    if (item + 2 > pattern_.size()) raise(state_, "malformed pattern (missing arguments to '%b')");
    const char opening = pattern_[item++];
    const char closing = pattern_[item++];
    if (at == subject_.size() || subject_[at] != opening) return no_match;
    for (std::size_t open = 1; ++at < subject_.size();) {
      charge(state_, 1);
      if (subject_[at] == closing) {
        if (--open == 0) return at + 1;
      } else if (subject_[at] == opening) {
        ++open;
      }
    }
    return no_match;
  }
  const auto number = static_cast<std::size_t>(kind - '0');
  if (number == 0 || number > count_ || captures_[number - 1].kind == PatternCapture::Kind::open)
    raise(state_, "invalid capture index %", number, " in pattern");
  const PatternCapture& capture = captures_[number - 1];
  const std::string_view wanted = subject_.substr(capture.first, capture.end - capture.first);
  charge_bytes(state_, wanted.size());
  const bool same = capture.kind == PatternCapture::Kind::closed && subject_.substr(at).starts_with(wanted);
  return same ? at + wanted.size() : no_match;
}

void Matcher::push_capture(std::size_t number) const {
  if (number == 0 && count_ == 0) return push_string(state_, subject_.substr(first_, end_ - first_));
  if (number >= count_) raise(state_, "invalid capture index %", number + 1, " in replacement string");
  const PatternCapture& capture = captures_[number];
  if (capture.kind == PatternCapture::Kind::open) raise(state_, "unfinished capture");
  if (capture.kind == PatternCapture::Kind::position)
    return lua_pushinteger(state_, static_cast<lua_Integer>(capture.first) + 1);
  push_string(state_, subject_.substr(capture.first, capture.end - capture.first));
}

int Matcher::push_captures() const {
  const std::size_t count = std::max<std::size_t>(count_, 1);
  luaL_checkstack(state_, static_cast<int>(count) + 2, "stack overflow (too many captures)");
  for (std::size_t number = 0; number < count; ++number) push_capture(number);
  return static_cast<int>(count);
}

}  // namespace quire::detail::scripting
