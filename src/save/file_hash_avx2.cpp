// On x86-64 this file alone is built with -mavx2. It must include nothing with inline functions that other files share,
// because the linker might keep this file's copies.
#include <xxhash.h>

extern "C" void quire_hash_update_avx2(void* state, const void* bytes, size_t size) {
  XXH3_64bits_update(static_cast<XXH3_state_t*>(state), bytes, size);
}
