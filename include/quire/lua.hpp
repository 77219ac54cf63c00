// Mods in Lua 5.4 or 5.5, each in a sandbox of its own. Link quire::lua.
#pragma once

#include "quire/lua/annotations.hpp"
#include "quire/lua/mods.hpp"
#include "quire/lua/options.hpp"
#include "quire/schedule.hpp"
