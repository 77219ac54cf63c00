// Components, concepts, messages and enums that are declared in a manifest. Link quire::guest.
#pragma once

#include "quire/guest/concept.hpp"
#include "quire/guest/items.hpp"
#include "quire/guest/manifest.hpp"
#include "quire/guest/types.hpp"
#include "quire/guest/world_handle.hpp"
#include "quire/quire.hpp"
