#include "quire/quire.hpp"
