// expect: quire: QUIRE_ENUM misses a member
#include <quire/quire.hpp>

enum class Team { red, blue, green };

#ifdef QUIRE_COMPILE_OK
QUIRE_ENUM(Team, (red, blue, QUIRE_SKIP(green)));
#else
QUIRE_ENUM(Team, (red, blue));
#endif
