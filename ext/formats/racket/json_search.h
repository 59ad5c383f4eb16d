/* Finding the values of `profile->json` among other output, or inside other values. */
#ifndef PROFVTAB_FORMATS_RACKET_JSON_SEARCH_H
#define PROFVTAB_FORMATS_RACKET_JSON_SEARCH_H

#include "read/format.h"

/* Start one with `input` and `heap`. */
typedef struct {
    Input *input;
    Heap *heap;
    int64_t judged_until; /* the offset at which the last JSON that was no profile ends */
    int64_t stray_line;   /* of the first edge that was passed over, or 0 */
} RacketSearch;

/* Moves the input to the "{" or "#" that starts the next profile. False at the end. */
bool racket_find_value(RacketSearch *search);

bool racket_is_profile_key(Text key);

bool racket_sniff_json(const JsonOutline *outline);
bool racket_sniff_value(const Probe *probe);

#endif
