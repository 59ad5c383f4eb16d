/* The state of reading one run of a program: a header and a body for each of its parts. */
#ifndef PROFVTAB_FORMATS_CALLGRIND_CALLGRIND_H
#define PROFVTAB_FORMATS_CALLGRIND_CALLGRIND_H

#include "model/cycles.h"
#include "model/lines.h"
#include "read/format.h"
#include "read/numbering.h"

#define CALLGRIND_MARKER "# callgrind format"

enum {
    EVENT_LIMIT = 256,
    LINES_PER_BLOCK = 16,
    POSITION_LIMIT = 3, /* instr, bb and line */
};

typedef struct {
    StringId name;
    StringId file;
    StringId module;
} RoutineName;

/* A function as the file spells it. Two spellings can turn out to be one node. */
typedef struct {
    RoutineName name;
    int32_t line;
    bool has_costs;       /* it has a record of its own, and is not only called */
    bool file_is_assumed; /* a call to it named no file */
    bool keeps_blocks;
    LineId first_line; /* its first record's lines follow this one */
} Routine;

typedef struct {
    uint32_t caller;
    uint32_t callee;
    int64_t count;
    LineId first_line; /* from which it was called; any others are in RoutineGraph.later_calls */
} CallgrindArc;

typedef struct {
    uint32_t arc;
    LineId line;
} CallLine;

/* Neighbouring lines of a routine. Costs come line after line, so most need no hashing. */
typedef struct {
    SourceLine start;
    LineId ids[LINES_PER_BLOCK]; /* plus 1, or 0 for a line that has not been met */
} LineBlock;

typedef struct {
    ARRAY(LineBlock) all;
    HashIndex index;
} LineBlocks;

static inline uint32_t place_in_block(int32_t line) {
    return line == NO_LINE ? 0 : (uint32_t)line % LINES_PER_BLOCK;
}

static inline SourceLine start_of_block(SourceLine line) {
    line.line = line.line == NO_LINE ? 0 : line.line - (int32_t)place_in_block(line.line);
    return line;
}

static inline bool is_same_line(SourceLine a, SourceLine b) {
    return a.function == b.function && a.file == b.file && a.line == b.line;
}

/* Both arrays may end early, where the rest is 0. */
typedef struct {
    Metric *metric;
    RealArray self;     /* by routine */
    RealArray arc_cost; /* by arc */
} CallgrindEvent;

typedef struct {
    Heap *heap;
    Profile *profile;
    ARRAY(Routine) routines;
    HashIndex routine_index;
    ARRAY(CallgrindArc) arcs;
    HashIndex arc_index;
    LineBlocks first_record_blocks; /* of the running routine alone */
    LineBlocks kept_blocks;         /* of the routines that have had several records */
    LineBlocks *blocks;             /* which of the two the running routine uses */
    LineBlock *last_block;          /* or NULL */
    ARRAY(CallLine) later_calls;
    IdMap later_call_index;
    ARRAY(CallgrindEvent *) events;
    bool records_calls; /* so a function with no calls made none */
    bool is_cut;
} RoutineGraph;

typedef enum {
    WRITER_OTHER,
    WRITER_CALLGRIND,
    WRITER_CACHEGRIND,
    WRITER_XDEBUG,
} CallgrindWriter;

/* Header values are copies. The first four hold for the whole run. */
typedef struct {
    Text version;
    Text creator;
    Text command;
    Text pid;
    Text positions;
    Text events;
    ARRAY(Text) event_notes; /* the "event:" lines */
    Arena arena;
} CallgrindHeader;

typedef struct {
    Text number;
    Text thread;
    Text summary;
    Text totals;
    int64_t summary_line;
    int64_t totals_line;
    int64_t unnamed_function_line; /* the first with a number that has no name; 0 for none */
    Buffer descriptions;           /* the items of a JSON array */
    bool has_header;
    bool has_body;
    bool is_closed; /* its last line has been read */

    size_t position_count;
    size_t line_column; /* which position is the line; POSITION_LIMIT if none is */
    size_t event_count;
    CallgrindEvent *events[EVENT_LIMIT];
    double sums[EVENT_LIMIT]; /* of the self costs */
} CallgrindPart;

/* What the "key=value" lines have said so far. */
typedef struct {
    /* From the numbers of name compression to StringIds. */
    Numbering modules;
    Numbering files;
    Numbering functions;
    Buffer expanded;

    RoutineName named;    /* by ob=, fl= and fn= */
    RoutineName function; /* `named`, as it was at the last fn= */
    StringId source;      /* the file of the running code, which inlining changes */
    uint32_t routine;     /* NO_ID until `function` has a cost */
    int64_t line;
    bool is_source_unused; /* no cost line has followed the last fi= */
    bool is_repeat;        /* this record is left out */

    /* Here NO_ID is what no line has stated. */
    RoutineName callee;
    RoutineName since_cfn;
    RoutineName since_call;

    bool is_in_call; /* the next cost line is that of a calls= line */
    int64_t call_count;
    int32_t call_target;
} CallgrindBody;

typedef struct {
    Reading *reading;
    Heap *heap;
    CallgrindWriter writer;
    CallgrindHeader header;
    CallgrindPart part;
    CallgrindBody body;
    RoutineGraph graph; /* it has a profile once a body has begun */
    Buffer parts;       /* the items of a JSON array */
} CallgrindRun;

/* bid.c */

Bid callgrind_bid(const Probe *probe);

/* header.c */

/* Splits "key: value" if the key is one of the format's. */
bool callgrind_split_header(Text line, Text *key, Text *value);
void callgrind_read_header(CallgrindRun *run, Text key, Text value);
void callgrind_begin_body(CallgrindRun *run);
/* Checks the part's sums, and makes ready for another part. */
void callgrind_end_part(CallgrindRun *run);
/* Adds the events that are sums of others, and the header to `meta`. */
void callgrind_end_header(CallgrindRun *run);

/* body.c */

static inline bool callgrind_begins_body(Text line) {
    return text_starts_with(line, "fn=") || text_starts_with(line, "fl=") ||
           text_starts_with(line, "fi=") || text_starts_with(line, "ob=");
}

void callgrind_reset_body(CallgrindRun *run);
/* Reads the costs of "summary:" or "totals:". Those that are left out are 0. */
bool callgrind_parse_sums(CallgrindRun *run, Text text, double sums[EVENT_LIMIT]);
/* Reads cost lines from `at`, which must be before `end`, where a newline ends the text. Adds
 * their number to the input's line, and returns the start of the first line that is none. */
const char *callgrind_read_costs(CallgrindRun *run, const char *at, const char *end);
/* False if this is no "key=value" line of the format. A newline must follow it. */
bool callgrind_read_setting(CallgrindRun *run, Text line);

/* graph.c: the functions, calls and costs, as the file states them. */

uint32_t routine_graph_routine(RoutineGraph *graph, RoutineName name);
uint32_t routine_graph_arc(RoutineGraph *graph, uint32_t caller, uint32_t callee);

static inline void routine_graph_add_cost(RoutineGraph *graph, RealArray *costs, size_t at,
                                          double cost) {
    array_pad(graph->heap, costs, at + 1, 0);
    costs->items[at] += cost;
}

/* Gives the profile its functions, edges and costs. */
void routine_graph_finish(RoutineGraph *graph);

/* lines.c */

/* Call this at the start of each record of a routine, before it is marked as having costs. */
void callgrind_begin_lines(RoutineGraph *graph, uint32_t id);
/* Adds it if it is new. The pointer lasts until the next call. */
LineBlock *callgrind_find_block(RoutineGraph *graph, SourceLine start);
void callgrind_note_call_line(RoutineGraph *graph, uint32_t arc, LineId line);
/* `functions` has the function of each routine. */
void callgrind_finish_lines(RoutineGraph *graph, const FunctionId *functions, Cycles cycles);

#endif
