// Snapshots and checksums. Link quire::codec.
#pragma once

#include "quire/codec/checksum.hpp"
#include "quire/codec/snapshot.hpp"
#include "quire/quire.hpp"
