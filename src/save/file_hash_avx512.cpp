// On x86-64 this file alone is built with -mavx512f. See file_hash_avx2.cpp.
#include <xxhash.h>

extern "C" void quire_hash_update_avx512(void* state, const void* bytes, size_t size) {
  XXH3_64bits_update(static_cast<XXH3_state_t*>(state), bytes, size);
}
