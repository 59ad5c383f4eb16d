#include "stream/digest_avx2.h"

#if HAS_DIGEST_AVX2
#pragma GCC target("avx2")

#define XXH_INLINE_ALL
#include <xxhash.h>

void digest_update_avx2(void *state, const char *bytes, size_t count) {
    (void)XXH3_128bits_update(state, bytes, count);
}
#endif
