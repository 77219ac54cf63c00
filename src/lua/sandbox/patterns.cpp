// string.find, match, gmatch and gsub, over the matcher that charges for its steps.
#include "lua/sandbox/library.hpp"
#include "lua/sandbox/matcher.hpp"

namespace quire::detail::scripting {
namespace {

constexpr std::size_t nowhere = Matcher::no_match;

/// From 0. It may lie past the end.
std::size_t start_of_search(lua_State* state, std::size_t size) {
  const lua_Integer start = luaL_optinteger(state, 3, 1);
  if (start > 0) return static_cast<std::size_t>(start - 1);
  return start == 0 || start < -static_cast<lua_Integer>(size) ? 0 : size - static_cast<std::size_t>(-start);
}

bool take_anchor(std::string_view& pattern) {
  const bool anchored = pattern.starts_with('^');
  pattern.remove_prefix(anchored ? 1 : 0);
  return anchored;
}

std::size_t find_plain(lua_State* state, std::string_view subject, std::string_view wanted, std::size_t at) {
  if (wanted.empty()) return at <= subject.size() ? at : nowhere;
  for (; at < subject.size(); ++at) {
    const std::size_t from = std::exchange(at, subject.find(wanted[0], at));
    charge_bytes(state, std::min(at, subject.size()) - from + wanted.size());
    if (at == nowhere || subject.substr(at).starts_with(wanted)) return at;
  }
  return nowhere;
}

int push_range(lua_State* state, std::size_t first, std::size_t end) {
  lua_pushinteger(state, static_cast<lua_Integer>(first) + 1);
  lua_pushinteger(state, static_cast<lua_Integer>(end));
  return 2;
}

template <bool GivesRange>
int search(lua_State* state) {
  const std::string_view subject = check_string(state, 1);
  std::string_view pattern = check_string(state, 2);
  const std::size_t start = start_of_search(state, subject.size());
  charge_bytes(state, pattern.size());
  if (GivesRange && (lua_toboolean(state, 4) != 0 || pattern.find_first_of("^$*+?.([%-") == nowhere)) {
    const std::size_t at = find_plain(state, subject, pattern, start);
    if (at != nowhere) return push_range(state, at, at + pattern.size());
  } else {
    const bool anchored = take_anchor(pattern);
    Matcher matcher(state, subject, pattern);
    for (std::size_t at = start; at <= subject.size() && (at == start || !anchored); ++at) {
      const std::size_t end = matcher.match_at(at);
      if (end == nowhere) continue;
      if (!GivesRange) return matcher.push_captures();
      push_range(state, at, end);
      return 2 + (matcher.captures() != 0 ? matcher.push_captures() : 0);
    }
  }
  luaL_pushfail(state);
  return 1;
}

/// The upvalues are the subject, the pattern, where to go on from, and whether a match ended there.
int next_match(lua_State* state) {
  const std::string_view subject = string_at(state, lua_upvalueindex(1));
  Matcher matcher(state, subject, string_at(state, lua_upvalueindex(2)));
  const auto start = static_cast<std::size_t>(lua_tointeger(state, lua_upvalueindex(3)));
  const std::size_t last_end = lua_toboolean(state, lua_upvalueindex(4)) != 0 ? start : nowhere;
  for (std::size_t at = start; at <= subject.size(); ++at) {
    const std::size_t end = matcher.match_at(at);
    if (end == nowhere || end == last_end) continue;
    lua_pushinteger(state, static_cast<lua_Integer>(end));
    lua_replace(state, lua_upvalueindex(3));
    lua_pushboolean(state, 1);
    lua_replace(state, lua_upvalueindex(4));
    return matcher.push_captures();
  }
  return 0;
}

int each_match(lua_State* state) {
  const std::size_t size = check_string(state, 1).size();
  check_string(state, 2);
  const std::size_t start = start_of_search(state, size);
  lua_settop(state, 2);
  lua_pushinteger(state, static_cast<lua_Integer>(start));
  lua_pushboolean(state, 0);
  lua_pushcclosure(state, native<next_match>, 4);
  return 1;
}

void add_expanded(lua_State* state, luaL_Buffer& out, const Matcher& matcher, std::string_view whole) {
  const std::string_view model = string_at(state, 3);
  for (std::size_t at = 0; at < model.size(); ++at) {
    charge(state, 1);
    const char next = at + 1 < model.size() ? model[at + 1] : '\0';
    if (model[at] != '%') {
      ::luaL_addlstring(&out, &model[at], 1);
      continue;
    }
    ++at;
    if (next == '%') {
      ::luaL_addlstring(&out, "%", 1);
    } else if (next == '0') {
      ::luaL_addlstring(&out, whole.data(), whole.size());
    } else if (next >= '1' && next <= '9') {
      matcher.push_capture(static_cast<std::size_t>(next - '1'));
      ::luaL_addvalue(&out);
    } else {
      raise(state, "invalid use of '%' in replacement string");
    }
  }
}

void add_replacement(lua_State* state, luaL_Buffer& out, const Matcher& matcher, std::string_view whole) {
  if (lua_isstring(state, 3) != 0) return add_expanded(state, out, matcher, whole);
  if (lua_istable(state, 3)) {
    matcher.push_capture(0);
    ::lua_gettable(state, 3);
  } else {
    lua_pushvalue(state, 3);
    ::lua_call(state, matcher.push_captures(), 1);
  }
  if (lua_toboolean(state, -1) == 0) {
    lua_pop(state, 1);
    return ::luaL_addlstring(&out, whole.data(), whole.size());
  }
  if (lua_isstring(state, -1) == 0) raise(state, "invalid replacement value (a ", luaL_typename(state, -1), ")");
  ::luaL_addvalue(&out);
}

int substitute(lua_State* state) {
  const std::string_view subject = check_string(state, 1);
  std::string_view pattern = check_string(state, 2);
  const lua_Integer most = luaL_optinteger(state, 4, LUA_MAXINTEGER);
  luaL_argexpected(state, lua_isstring(state, 3) != 0 || lua_istable(state, 3) || lua_isfunction(state, 3), 3,
                   "string/function/table");
  const bool anchored = take_anchor(pattern);
  Matcher matcher(state, subject, pattern);
  luaL_Buffer out;
  ::luaL_buffinit(state, &out);
  lua_Integer count = 0;
  std::size_t copied = 0;
  for (std::size_t at = 0; at <= subject.size() && count < most;) {
    charge(state, 1);
    const std::size_t end = matcher.match_at(at);
    if (end == nowhere || (count != 0 && end == copied)) {
      ++at;
    } else {
      ::luaL_addlstring(&out, subject.data() + copied, at - copied);
      add_replacement(state, out, matcher, subject.substr(at, end - at));
      at = copied = end;
      ++count;
    }
    if (anchored) break;
  }
  ::luaL_addlstring(&out, subject.data() + copied, subject.size() - copied);
  ::luaL_pushresult(&out);
  note_built_string(state);
  lua_pushinteger(state, count);
  return 2;
}

}  // namespace

void replace_pattern_functions(lua_State* state) {
  set_functions(state, {{"find", native<search<true>>},
                        {"match", native<search<false>>},
                        {"gmatch", native<each_match>},
                        {"gsub", native<substitute>}});
}

}  // namespace quire::detail::scripting
