#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace lua_fuzz {

/// What a script's function `run(a, b, c)` returns in a mod, and in Lua with its own library. Both are empty if the mod
/// spends its budget.
std::pair<std::string, std::string> run_both(std::string_view script, std::string_view a, std::string_view b,
                                             std::string_view c);

/// The same for find, match, gmatch and gsub.
std::pair<std::string, std::string> match_both(std::string_view subject, std::string_view pattern,
                                               std::string_view replacement);

}  // namespace lua_fuzz
