/* The state of reading one run of a program: a header and a body for each of its parts. */
#ifndef PROFVTAB_FORMATS_CALLGRIND_RUN_H
#define PROFVTAB_FORMATS_CALLGRIND_RUN_H

#include "formats/callgrind/graph.h"
#include "read/format.h"

enum {
    EVENT_LIMIT = 256,
    POSITION_LIMIT = 3, /* instr, bb and line */
};

typedef enum {
    WRITER_OTHER,
    WRITER_CALLGRIND,
    WRITER_CACHEGRIND,
    WRITER_XDEBUG,
} Writer;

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
} Header;

typedef struct {
    Text number;
    Text thread;
    Text summary;
    Text totals;
    int64_t summary_line;
    int64_t totals_line;
    Buffer descriptions; /* the items of a JSON array */
    bool has_header;
    bool has_body;
    bool is_closed; /* its last line has been read */

    size_t position_count;
    size_t line_column; /* which position is the line; POSITION_LIMIT if none is */
    size_t event_count;
    Event *events[EVENT_LIMIT];
    double sums[EVENT_LIMIT]; /* of the self costs */
} Part;

/* From the numbers of name compression to StringIds. */
typedef struct {
    IdArray dense;
    IdMap sparse;
    uint64_t count;
} Aliases;

/* What the "key=value" lines have said so far. */
typedef struct {
    Aliases modules;
    Aliases files;
    Aliases functions;
    Buffer expanded;

    RoutineName named;    /* by ob=, fl= and fn= */
    RoutineName function; /* `named`, as it was at the last fn= */
    StringId source;      /* the file of the running code, which inlining changes */
    uint32_t routine;     /* NO_ID until `function` has a cost */
    int64_t line;

    /* Here NO_ID is what no line has stated. */
    RoutineName callee;
    RoutineName since_cfn;
    RoutineName since_call;

    bool is_in_call; /* the next cost line is that of a calls= line */
    int64_t call_count;
    int32_t call_target;
} Body;

typedef struct {
    Reading *reading;
    Heap *heap;
    Writer writer;
    Header header;
    Part part;
    Body body;
    RoutineGraph graph; /* it has a profile once a body has begun */
    Buffer parts;       /* the items of a JSON array */
} Run;

/* callgrind_header.c */

/* Splits "key: value" if the key is one of the format's. */
bool callgrind_split_header(Text line, Text *key, Text *value);
void callgrind_read_header(Run *run, Text key, Text value);
void callgrind_begin_body(Run *run);
/* Checks the part's sums, and makes ready for another part. */
void callgrind_end_part(Run *run);
void callgrind_put_meta(Run *run);

/* callgrind_events.c */

/* Gives the part the events that its header lists. */
void callgrind_define_events(Run *run);
/* Adds the events that "event:" lines define as sums of others. */
void callgrind_derive_events(Run *run);
_Noreturn void callgrind_fail_event_limit(const Run *run);

/* callgrind_names.c */

/* Reads "name", "(12) name" or "(12)". Valgrind's "???" is NO_STRING. */
StringId callgrind_read_name(Run *run, Aliases *aliases, Text text);
/* --compress-mangled=yes spells a function and its callers as "(20) (12)'(7)'(3)". */
bool callgrind_defines_mangled(Text text);

/* callgrind_body.c */

void callgrind_reset_body(Run *run);
/* Reads the costs of "summary:" or "totals:". Those that are left out are 0. */
bool callgrind_parse_sums(Run *run, Text text, double sums[EVENT_LIMIT]);
/* Reads cost lines from `at`, which must be before `end`, where a newline ends the text. Adds
 * their number to the input's line, and returns the start of the first line that is none. */
const char *callgrind_read_costs(Run *run, const char *at, const char *end);
/* False if this is no "key=value" line of the format. A newline must follow it. */
bool callgrind_read_setting(Run *run, Text line);

#endif
