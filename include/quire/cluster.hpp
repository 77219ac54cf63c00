// One simulation over many machines, on MPI. Link quire::cluster.
#pragma once

#include "quire/cluster/cluster.hpp"
#include "quire/cluster/components.hpp"
#include "quire/cluster/neighbours.hpp"
#include "quire/cluster/options.hpp"
#include "quire/cluster/outcome.hpp"
#include "quire/quire.hpp"
#include "quire/save.hpp"
#include "quire/schedule.hpp"
