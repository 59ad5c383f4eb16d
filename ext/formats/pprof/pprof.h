/* The tables of a profile.proto, with their references unresolved. Fields come in any order, and
 * samples usually before all that they refer to, so nothing can be looked up until the end. */
#ifndef PROFVTAB_FORMATS_PPROF_PPROF_H
#define PROFVTAB_FORMATS_PPROF_PPROF_H

#include "read/format.h"
#include "read/numbering.h"
#include "syntax/pprof_fields.h"
#include "syntax/protobuf.h"

/* An index into the file's string table. */
typedef uint64_t PprofString;

/* Each `offset` is where the record starts, for messages. */

typedef struct {
    PprofString type;
    PprofString unit;
    int64_t offset;
} PprofValueType;

typedef struct {
    PprofString file;
    PprofString build_id;
    uint64_t start;
    uint64_t limit;
    uint64_t file_offset;
    int64_t offset;
} PprofMapping;

typedef struct {
    PprofString name;
    PprofString system_name;
    PprofString file;
    int64_t start_line;
    int64_t offset;
} PprofFunction;

typedef struct {
    uint64_t function_id;
    int64_t line;
} PprofLine;

typedef struct {
    uint64_t mapping_id;
    uint64_t address;
    uint32_t first_line; /* in PprofFile.lines */
    uint32_t line_count;
    int64_t offset;
} PprofLocation;

typedef struct {
    size_t sample;
    size_t size;
    int64_t offset;
} PprofWaitingRun;

/* Each distinct run of bytes once, undecoded: that is smaller, and a repeat costs one look-up. */
typedef struct {
    StringTable runs;
    IntegerArray offsets; /* by StringId - 1: the first sample that has the run */
    IdArray of_samples;   /* may end early, where the rest have none */

    /* Runs are looked up a batch at a time. */
    PprofWaitingRun waiting[STRINGS_PER_BATCH];
    size_t waiting_count;
    Buffer waiting_bytes;
} PprofRuns;

typedef struct {
    Task *task;
    Heap *heap;
    Heap *runs_heap;  /* holds the bytes and offsets of all runs, until they are resolved */
    Profile *profile; /* holds the strings */
    IdArray strings;  /* NO_STRING for an empty one */

    ARRAY(PprofValueType) sample_types;
    ARRAY(PprofMapping) mappings;
    ARRAY(PprofFunction) functions;
    ARRAY(PprofLocation) locations;
    ARRAY(PprofLine) lines;
    Numbering mapping_ids;
    Numbering function_ids;
    Numbering location_ids;

    size_t sample_count;
    size_t values_per_sample;
    ARRAY(RealArray) columns; /* of values, in the profile's heap, for its metrics to take over */
    /* Varints, the ids of locations. Stacks that differ often do so only in the leaf's address. */
    PprofRuns leaves;
    Numbering leaf_runs; /* from a location to its run in `leaves` */
    PprofRuns callers;
    PprofRuns labels; /* a Sample message with nothing but its labels */

    PprofValueType period_type;
    int64_t period;
    int64_t time_nanos;
    int64_t duration_nanos;
    PprofString drop_frames;
    PprofString keep_frames;
    PprofString default_sample_type;
    PprofString doc_url;
    ARRAY(PprofString) comments;
} PprofFile;

PprofFile *pprof_file_read(Reading *reading, Profile *profile);

/* Both fail, at `offset`, if the table has no such string. An empty one is NO_STRING or NO_TEXT. */
StringId pprof_string(const PprofFile *file, PprofString index, int64_t offset);
Text pprof_text(const PprofFile *file, PprofString index, int64_t offset);

/* Samples come in their order. What is added or set shows only after pprof_settle_runs. */
void pprof_add_run(PprofFile *file, PprofRuns *runs, size_t sample, Text bytes, int64_t offset);
/* `ids` are the varints of the locations, leaf first. */
void pprof_set_stack(PprofFile *file, size_t sample, Text ids, int64_t offset);
void pprof_settle_runs(PprofFile *file);

ProtoMessage pprof_run(const PprofFile *file, const PprofRuns *runs, StringId run);

static inline StringId pprof_run_of(const PprofRuns *runs, size_t sample) {
    return sample < runs->of_samples.count ? runs->of_samples.items[sample] : NO_STRING;
}

/* Applies drop_frames and keep_frames. */
void pprof_prune(PprofFile *file);

/* The last step of reading: it releases `runs_heap`. */
void pprof_add_samples(const PprofFile *file);

#endif
