/* What the Firefox Profiler's two formats share: threads whose samples index tables of stacks,
 * frames and strings. The keys come in any order, so all is read before a sample is added. */
#ifndef PROFVTAB_FORMATS_FIREFOX_FIREFOX_H
#define PROFVTAB_FORMATS_FIREFOX_FIREFOX_H

#include "read/json_profiles.h"

typedef enum {
    FX_SAMPLE_STACK,
    FX_SAMPLE_TIME,
    FX_SAMPLE_TIME_DELTA,
    FX_SAMPLE_WEIGHT,
    FX_SAMPLE_CPU,
    FX_STACK_FRAME,
    FX_STACK_PREFIX,
    FX_STACK_PREFIX_OFFSET,
    FX_FRAME_LOCATION,
    FX_FRAME_FUNCTION,
    FX_FRAME_LINE,
    FX_FRAME_ADDRESS,
    FX_FRAME_INLINE_DEPTH,
    FX_FRAME_LIBRARY,
    FX_FUNCTION_NAME,
    FX_FUNCTION_FILE,
    FX_FUNCTION_SOURCE,
    FX_FUNCTION_RESOURCE,
    FX_FUNCTION_LINE,
    FX_FUNCTION_COLUMN,
    FX_RESOURCE_LIBRARY,
    FX_SOURCE_FILE,
    FX_COLUMN_COUNT,
} FxColumn;

typedef struct {
    RealArray columns[FX_COLUMN_COUNT]; /* null is NAN */
    IdArray strings;                    /* in FxReader.strings */
    IdArray frames;                     /* by row; NO_ID until a sample needs it */
    IdArray stacks;                     /* the same */
} FxTables;

typedef enum {
    FX_WEIGHT_SAMPLES,
    FX_WEIGHT_MS,
    FX_WEIGHT_BYTES,
    FX_WEIGHT_COUNT,
} FxWeight;

typedef struct {
    FxTables own;
    FxTables *tables; /* of its stacks: `own`, or those of all threads */
    Context context;
    FxWeight weight;
    double interval; /* ms */
    double start;    /* ms to add to its samples' times */
} FxThread;

typedef struct FxReader FxReader;

struct FxReader {
    Task *task;
    Heap *heap;
    Json *json;
    Profile *profile;
    StringTable strings;
    ARRAY(FxThread *) threads;
    const char *cpu_unit; /* NULL unless CPU deltas are times */
    IdArray path;         /* rows of stacks that wait for their parents */

    /* Reads the value of a key that names a table. */
    void (*read_table)(FxReader *reader, FxThread *thread, const char *table);
    FrameId (*make_frame)(FxReader *reader, const FxTables *tables, uint32_t row);
};

void fx_begin(FxReader *reader, Reading *reading);
FxThread *fx_new_thread(FxReader *reader);
/* Reads an object with a thread's keys. */
void fx_read_thread(FxReader *reader, FxThread *thread);

/* FX_COLUMN_COUNT for one that is not used. */
FxColumn fx_column_named(const char *table, Text key);
/* NAN for null. */
double fx_number(Json *json);
/* NO_STRING for null. */
StringId fx_read_string(FxReader *reader);
/* Keeps a plain member of the file's `meta` in the profile's. */
void fx_keep_meta(FxReader *reader, Text key);

/* Fails if the column has no such row. */
double fx_cell(const FxReader *reader, const FxTables *tables, FxColumn column, uint32_t row);
/* The same, but NAN if the whole column is missing. */
double fx_optional(const FxReader *reader, const FxTables *tables, FxColumn column, uint32_t row);
/* A cell as a row of another table. NO_ID for null and -1. */
uint32_t fx_index(const FxReader *reader, double cell);
/* NO_TEXT for null. */
Text fx_string(const FxReader *reader, const FxTables *tables, double cell);
/* NO_LINE unless it is positive. */
int32_t fx_line(double cell);

void fx_add_samples(FxReader *reader);

#endif
