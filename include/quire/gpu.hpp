// Components in Vulkan buffers, and systems that run on them there.
#pragma once

#include "quire/gpu/mirror.hpp"
#include "quire/schedule.hpp"
