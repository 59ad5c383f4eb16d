/* A table is a list of columns and a function for its cells. It sees neither SQLite nor a format:
 * for all of them, ext/sqlite does the arguments and plans, and search.c the look-ups and row ids.
 */
#ifndef PROFVTAB_TABLES_TABLE_H
#define PROFVTAB_TABLES_TABLE_H

#include "catalog/scan.h"

typedef enum {
    CELL_NULL,
    CELL_INTEGER,
    CELL_REAL,
    CELL_TEXT,
} CellType;

typedef struct {
    CellType type;
    union {
        int64_t integer;
        double real;
        Text text;
    };
} Cell;

#define NULL_CELL ((Cell){.type = CELL_NULL})

/* These turn the model's marks for "not known" into NULL. */

static inline Cell integer_cell(int64_t value) {
    return value == UNKNOWN ? NULL_CELL : (Cell){.type = CELL_INTEGER, .integer = value};
}

static inline Cell line_cell(int32_t line) {
    return line == NO_LINE ? NULL_CELL : integer_cell(line);
}

static inline Cell real_cell(double value) {
    return isnan(value) ? NULL_CELL : (Cell){.type = CELL_REAL, .real = value};
}

static inline Cell cost_cell(const Metric *metric, double raw) {
    return real_cell(metric_scale(metric, raw));
}

static inline Cell text_cell(Text text) {
    return text.ptr ? (Cell){.type = CELL_TEXT, .text = text} : NULL_CELL;
}

static inline Cell string_cell(const Profile *profile, StringId id) {
    return text_cell(profile_text(profile, id));
}

/* How an equality on a column is served. An index is cached with the view, so the cells of its
 * column may depend only on that and on `names=`. */
typedef enum {
    BY_SCAN,
    BY_PROFILE, /* the `profile` column, whose cells the adapter fills in */
    BY_ID,      /* an index, which finds a row or two in a profile */
    BY_VALUE,   /* an index, which may find many */
    BY_RANGE,   /* Table.find_rows, for a column that is never NULL */
} LookUp;

typedef struct {
    const char *name;
    CellType type;
    LookUp look_up;
} Column;

typedef struct {
    uint64_t first;
    uint64_t end;
} RowRange;

/* The rows that a table has for one profile. */
typedef struct {
    const ScanItem *item;
    Profile *profile; /* these two are NULL for a fault */
    Metric *metric;
    Heap *heap;              /* the cursor's */
    Buffer text;             /* for a cell that has to be put together; empty at each call */
    const Text *own_options; /* the values of Table.own_keys; NO_TEXT where not given */
    void *state;             /* Table.state_size bytes, zeroed when the cursor opens */
} Rows;

typedef struct {
    Scope *scope;
    Text blob; /* the bytes, if the source is a BLOB */
} BoundSource;

typedef enum {
    ROWS_OF_PROFILES,   /* t(source, options) */
    ROWS_OF_PROBLEMS,   /* the same, and faults are items too */
    ROWS_OF_COMPARISON, /* t(before, after, options), with one item from Table.compare */
    ROWS_OF_SERIES,     /* t(source, options), with one item from Table.follow */
    ROWS_FIXED,         /* no arguments and no item */
} RowOrigin;

typedef struct {
    const char *name;
    const Column *columns;
    uint8_t column_count;
    RowOrigin origin;
    const char *const *own_keys; /* options beside those for reading */
    uint8_t own_key_count;
    bool needs_stacks;
    bool needs_lines;
    bool is_verdict;        /* no rows means that all is well, so a NULL source is an error */
    double usual_row_count; /* in one profile, for the planner */
    size_t state_size;

    const ScanItem *(*compare)(BoundSource before, BoundSource after);
    const ScanItem *(*follow)(BoundSource source);
    /* Works out what the cells need, and returns the number of rows. */
    uint64_t (*prepare)(Rows *rows);
    /* May be NULL. False leaves the row out. */
    bool (*has_row)(Rows *rows, uint64_t row);
    Cell (*cell)(Rows *rows, uint64_t row, int column);
    /* The rows whose BY_RANGE column has this value. */
    RowRange (*find_rows)(Rows *rows, int64_t value);
} Table;

extern const Table PROFILES_TABLE;
extern const Table METRICS_TABLE;
extern const Table NODES_TABLE;
extern const Table EDGES_TABLE;
extern const Table SAMPLES_TABLE;
extern const Table FRAMES_TABLE;
extern const Table TREE_TABLE;
extern const Table LINES_TABLE;
extern const Table DIFF_TABLE;
extern const Table DIFF_STACKS_TABLE;
extern const Table GATE_TABLE;
extern const Table SERIES_TABLE;
extern const Table TREND_TABLE;
extern const Table PROBLEMS_TABLE;
extern const Table FORMATS_TABLE;

/* Cells that several tables share. */

static inline Cell function_id_cell(const Profile *profile, FunctionId function) {
    return function == NO_ID ? NULL_CELL : integer_cell(profile->functions.items[function].id);
}

static inline Cell function_name_cell(const Profile *profile, FunctionId function) {
    return function == NO_ID ? NULL_CELL
                             : string_cell(profile, profile->functions.items[function].name);
}

/* Where the sample with this `id` is in the metric's values, or NO_ID. */
static inline uint32_t find_sample_by_id(const Metric *metric, int64_t id) {
    return id >= 1 && id <= UINT32_MAX ? metric_find_sample(metric, (SampleId)(id - 1)) : NO_ID;
}

#endif
