// Replication: a server's world on its clients. Link quire::net.
#pragma once

#include "quire/net/client.hpp"
#include "quire/net/common.hpp"
#include "quire/net/identity.hpp"
#include "quire/net/install.hpp"
#include "quire/net/server.hpp"
#include "quire/net/simulated_link.hpp"
#include "quire/quire.hpp"
#include "quire/schedule.hpp"
