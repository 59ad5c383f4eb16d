#include "stream/digest.h"

#include <stdalign.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/number.h"
#include "stream/digest_avx2.h"

#if HAS_DIGEST_AVX2
#include <sys/platform/x86.h>
#endif

typedef struct {
    Stream stream;
    Stream *source;
    XXH3_state_t *state; /* in `room`, since it needs more alignment than a heap gives */
    char room[sizeof(XXH3_state_t) + alignof(XXH3_state_t)];
} DigestStream;

static Digest spell(XXH128_hash_t hash) {
    static const char DIGITS[] = "0123456789abcdef";
    XXH128_canonical_t bytes;
    XXH128_canonicalFromHash(&bytes, hash);
    Digest digest = {{0}};
    for (size_t i = 0; i < sizeof bytes.digest; i++) {
        digest.hex[2 * i] = DIGITS[bytes.digest[i] / HEX_BASE];
        digest.hex[2 * i + 1] = DIGITS[bytes.digest[i] % HEX_BASE];
    }
    return digest;
}

Digest digest_of(Text bytes) {
    return spell(XXH3_128bits(bytes.ptr ? bytes.ptr : "", bytes.ptr ? bytes.len : 0));
}

static void update(XXH3_state_t *state, const char *bytes, size_t count) {
#if HAS_DIGEST_AVX2
    if (CPU_FEATURE_ACTIVE(AVX2)) {
        digest_update_avx2(state, bytes, count);
        return;
    }
#endif
    (void)XXH3_128bits_update(state, bytes, count);
}

static size_t produce_digested(Stream *stream, char *out, size_t room) {
    DigestStream *digested = (DigestStream *)stream;
    size_t count = stream_read(digested->source, out, room);
    update(digested->state, out, count);
    return count;
}

Stream *stream_digested(Stream *source, Text head) {
    DigestStream *digested = HEAP_NEW(source->heap, DigestStream);
    digested->stream = (Stream){.produce = produce_digested, .heap = source->heap};
    digested->source = source;
    size_t to_aligned = -(uintptr_t)digested->room % alignof(XXH3_state_t);
    digested->state = (XXH3_state_t *)(digested->room + to_aligned);
    (void)XXH3_128bits_reset(digested->state);
    update(digested->state, head.ptr, head.len);
    return &digested->stream;
}

Digest digest_of_stream(const Stream *digested) {
    return spell(XXH3_128bits_digest(((const DigestStream *)digested)->state));
}
