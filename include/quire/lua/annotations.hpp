#pragma once

#include <span>
#include <string>

namespace quire::lua {

/// The text of a definition file for the Lua language server, with which an editor completes the world's methods, and
/// the names and fields of every component that scripts can see now. It says nothing of the others. The same components
/// give the same text. `host_functions` are the names in the table `host`, which Mods::annotations fills in.
[[nodiscard]] std::string annotations(std::span<const std::string> host_functions = {});

}  // namespace quire::lua
