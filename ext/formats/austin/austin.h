/* What Austin's text and its binary form, MOJO, have in common. */
#ifndef PROFVTAB_FORMATS_AUSTIN_AUSTIN_H
#define PROFVTAB_FORMATS_AUSTIN_AUSTIN_H

#include "model/frame_text.h"
#include "read/format.h"

typedef struct {
    Input *input;
    Heap *scratch;
    Profile *profile;
    StringTable keys; /* of the metadata so far */
    StringId mode;
    /* NULL where the mode has no such metric. */
    Metric *wall;
    Metric *cpu;
    Metric *memory;
    bool has_ended; /* the duration has come after the last sample */
} Austin;

typedef struct {
    StackId stack;
    ContextId context;
    int64_t time; /* µs */
    int64_t memory;
    bool is_idle;
} AustinSample;

Austin austin_begin(Reading *reading);
void austin_add_metadata(Austin *austin, Text key, Text value);
/* Fails unless the metadata has said what the samples measure. */
void austin_need_mode(const Austin *austin);
/* UNKNOWN if the thread is given by name. */
int64_t austin_hex_tid(Text thread);
void austin_add_sample(Austin *austin, const AustinSample *sample);
void austin_end(Austin *austin);

static inline bool austin_has_time(const Austin *austin) {
    return austin->wall || austin->cpu;
}

#endif
