// Rollback sessions, replay files and the sync test. Link quire::rollback.
#pragma once

#include "quire/codec.hpp"
#include "quire/net/simulated_link.hpp"
#include "quire/quire.hpp"
#include "quire/rollback/inputs.hpp"
#include "quire/rollback/replay.hpp"
#include "quire/rollback/session.hpp"
#include "quire/rollback/sync_test.hpp"
#include "quire/schedule.hpp"
