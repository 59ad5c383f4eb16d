/* The digest of some content: XXH3's 128 bits in hex, as `xxhsum -H2` prints them. */
#ifndef PROFVTAB_INPUT_DIGEST_H
#define PROFVTAB_INPUT_DIGEST_H

#include "base/heap.h"
#include "base/text.h"

enum {
    DIGEST_LENGTH = 32
};

typedef struct {
    char hex[DIGEST_LENGTH + 1];
} Digest;

Digest digest_of(Text bytes);

#endif
