/* What came before profile.proto. The memory map is last, so records wait for it. */
#ifndef PROFVTAB_FORMATS_PPROF_LEGACY_LEGACY_H
#define PROFVTAB_FORMATS_PPROF_LEGACY_LEGACY_H

#include "model/addresses.h"
#include "read/format.h"

enum {
    MOST_LEGACY_METRICS = 4
};

typedef struct {
    double values[MOST_LEGACY_METRICS]; /* in the order of the profile's metrics */
    size_t first;                       /* in LegacyProfile.addresses */
    size_t depth;
    StackId named_stack; /* where Go has printed the frames */
    ContextId context;
} LegacyRecord;

typedef struct {
    Reading *reading;
    Profile *profile;
    ARRAY(LegacyRecord) records;
    ARRAY(uint64_t) addresses; /* each record's, leaf first */
    ARRAY(Mapping) mappings;
    bool has_exact_leaves; /* else a leaf is a return address too */
} LegacyProfile;

/* A line of /proc/self/maps. False for any other. */
bool legacy_read_mapping(LegacyProfile *legacy, Text line);

void legacy_add_samples(LegacyProfile *legacy);

#endif
