/* XXH3 built a second time, for processors with AVX2, on which it is twice as fast. */
#ifndef PROFVTAB_STREAM_DIGEST_AVX2_H
#define PROFVTAB_STREAM_DIGEST_AVX2_H

#include <stddef.h>

/* It takes GCC's pragma, and glibc to say what the processor has. */
#if defined(__x86_64__) && !defined(__clang__) && __has_include(<sys/platform/x86.h>)
#define HAS_DIGEST_AVX2 1
#else
#define HAS_DIGEST_AVX2 0
#endif

/* XXH3_128bits_update. Only with HAS_DIGEST_AVX2, and on such a processor. */
void digest_update_avx2(void *state, const char *bytes, size_t count);

#endif
