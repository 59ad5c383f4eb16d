/* The state of reading gprof's text. */
#ifndef PROFVTAB_FORMATS_GPROF_READER_H
#define PROFVTAB_FORMATS_GPROF_READER_H

#include "formats/gprof/report.h"

typedef enum {
    OUTSIDE,
    IN_FLAT,
    IN_GRAPH,
    IN_INDEX,
} GprofSection;

/* Lines above a table. Only the table shows whether they start a new report. */
typedef struct {
    int64_t line; /* 0 if there have been none */
    bool has_flat_title;
    bool has_no_time;
    double period;
    Buffer unit;
    double total;
    int64_t bytes_per_hit;
} GprofHeading;

/* The call graph's lines since the last rule. */
typedef struct {
    bool is_open;
    bool is_spontaneous;
    bool has_primary;
    uint32_t function; /* NO_ID for a cycle as a whole, whose lines repeat its members' */
    size_t first_arc;  /* from here on, the report's arcs lack this function as their other end */
    size_t first_callee;
} GprofEntry;

typedef struct {
    Reading *reading;
    Input *input;
    GprofReport *report; /* NULL before the first */
    GprofSection section;
    GprofHeading heading;
    GprofEntry entry;
    size_t rule_width; /* of the last rule */
    int64_t text_line; /* the first line of other text since the section's last own line, or 0 */
} GprofReader;

static inline void gprof_lose(const GprofReader *reader, int64_t line, const char *message) {
    profile_lose(reader->report->profile, line, "%s", message);
}

static inline void gprof_warn(const GprofReader *reader, int64_t line, const char *message) {
    profile_warn(reader->report->profile, line, "%s", message);
}

void gprof_enter_section(GprofReader *reader, GprofSection section);
void gprof_note_own_line(GprofReader *reader);
GprofFunction gprof_function_of_name(const GprofReader *reader, const GprofName *name);

/* The call graph. Those that return false have found the line to be other text after all. */
void gprof_open_entry(GprofReader *reader);
void gprof_read_primary(GprofReader *reader, const GprofLine *line);
bool gprof_read_arc(GprofReader *reader, const GprofLine *line);
bool gprof_read_rule(GprofReader *reader);
void gprof_close_entry(GprofReader *reader);

#endif
