/* gprof's text: a flat profile, a call graph, or both. This follows its sections and gathers their
 * rows. */
#include "formats/gprof/gprof.h"
#include "model/units.h"
#include "read/report_text.h"

enum {
    PRINTED_RULE_WIDTH = 47
};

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
    bool is_vtune; /* of the call graph being read */
    GprofHeading heading;
    GprofEntry entry;
    size_t rule_width; /* of the last rule */
    int64_t text_line; /* the first line of other text since the section's last own line, or 0 */
} GprofReader;

static void lose(const GprofReader *reader, int64_t line, const char *message) {
    profile_lose(reader->report->profile, line, "%s", message);
}

static void warn(const GprofReader *reader, int64_t line, const char *message) {
    profile_warn(reader->report->profile, line, "%s", message);
}

/* Sections. */

static void close_entry(GprofReader *reader) {
    GprofReport *report = reader->report;
    GprofEntry *entry = &reader->entry;
    if (entry->function == NO_ID) {
        report->arcs.count = entry->first_arc;
    }
    for (size_t i = entry->first_arc; i < report->arcs.count; i++) {
        GprofArc *arc = &report->arcs.items[i];
        if (i < entry->first_callee) {
            arc->callee = entry->function;
        } else {
            arc->caller = entry->function;
        }
    }
    *entry = (GprofEntry){.function = NO_ID, .first_arc = report->arcs.count};
}

static void clear_heading(GprofHeading *heading) {
    Buffer unit = heading->unit;
    unit.len = 0;
    *heading = (GprofHeading){.period = NAN, .unit = unit, .total = NAN, .bytes_per_hit = UNKNOWN};
}

static void leave_section(GprofReader *reader) {
    if (reader->entry.is_open) {
        lose(reader, reader->report->last_line,
             "the call graph is cut off inside an entry; calls may be missing");
        close_entry(reader);
    }
    reader->section = OUTSIDE;
    reader->is_vtune = false;
    reader->text_line = 0;
}

static void start_report(GprofReader *reader) {
    if (reader->report) {
        gprof_report_finish(reader->report);
        heap_release(reader->report->heap);
    }
    Heap *heap = heap_child(reader->reading->scratch);
    reader->report = HEAP_NEW(heap, GprofReport);
    *reader->report = (GprofReport){.heap = heap,
                                    .profile = reading_add_profile(reader->reading, false),
                                    .period = NAN,
                                    .per_call_divisor = NAN,
                                    .graph_total = NAN,
                                    .bytes_per_hit = UNKNOWN};
    reader->entry = (GprofEntry){.function = NO_ID};
}

/* GNU's layout has the flat profile first. The traditional one has it last, with no such title. */
static bool starts_new_report(const GprofReader *reader, GprofSection section) {
    const GprofReport *report = reader->report;
    if (!report || report->has_index) {
        return true;
    }
    return section == IN_GRAPH ? report->has_graph
                               : report->has_flat || reader->heading.has_flat_title;
}

static void enter_section(GprofReader *reader, GprofSection section) {
    leave_section(reader);
    if (starts_new_report(reader, section)) {
        start_report(reader);
    }
    GprofReport *report = reader->report;
    GprofHeading *heading = &reader->heading;
    if (section == IN_FLAT) {
        report->has_flat = true;
        report->has_no_time = heading->has_no_time || heading->total == 0;
        report->period = heading->period;
        if (heading->unit.len) {
            report->unit =
                strings_intern(report->heap, &report->labels, buffer_text(&heading->unit));
        }
    } else {
        report->has_graph = true;
    }
    if (section == IN_GRAPH || isnan(report->graph_total)) {
        report->graph_total = heading->total;
        report->bytes_per_hit = heading->bytes_per_hit;
    }
    report->last_line = reader->input->line;
    clear_heading(heading);
    reader->section = section;
}

/* Text after a table is no fault, so it is reported only once the table goes on. */
static void note_own_line(GprofReader *reader) {
    if (reader->text_line) {
        warn(reader, reader->text_line, "this line is no part of gprof's table; it is left out");
    }
    reader->text_line = 0;
    reader->report->last_line = reader->input->line;
}

static GprofFunction function_of_name(const GprofReader *reader, const GprofName *name) {
    GprofReport *report = reader->report;
    if (name->index > report->last_index) {
        report->last_index = name->index;
    }
    report->is_filtered |= name->is_filtered;
    return (GprofFunction){.label = strings_intern(report->heap, &report->labels, name->label),
                           .index = name->index,
                           .cycle = name->cycle,
                           .calls = UNKNOWN,
                           .recursive_calls = UNKNOWN,
                           .self = NAN,
                           .children = NAN,
                           .self_pct = NAN,
                           .total_pct = NAN,
                           .self_per_call = NAN,
                           .total_per_call = NAN,
                           .line = reader->input->line,
                           .is_filtered = name->is_filtered};
}

/* The flat profile. */

static void read_flat_heads(GprofReader *reader, const GprofLine *line) {
    enter_section(reader, IN_FLAT);
    GprofReport *report = reader->report;
    if (line->counted.len) {
        report->unit = strings_intern(report->heap, &report->labels, line->counted);
    }
    TimeScale scale;
    /* To gprof, "Ms" is a million seconds. */
    if (!text_is(line->unit, "Ms") && time_unit_scale(line->unit, &scale)) {
        report->per_call_divisor = THOUSANDTHS * scale.divisor / scale.multiplier;
    }
}

static bool read_scales(GprofReader *reader, const GprofLine *line) {
    if (reader->section != IN_FLAT && reader->section != IN_GRAPH) {
        return false;
    }
    GprofReport *report = reader->report;
    if (isnan(line->scale) || (report->scale > 0 && report->scale != line->scale)) {
        input_fail(reader->input,
                   "the cost columns are not all on one scale; print the report without scaling");
    }
    report->scale = line->scale;
    return true;
}

static bool continues_flat(const GprofReader *reader, const GprofLine *line) {
    if (reader->section != IN_FLAT) {
        return false;
    }
    const GprofReport *report = reader->report;
    return !reader->text_line || !report->flat_rows.count ||
           (line->cumulative >= report->cumulative &&
            line->self <= array_last(&report->flat_rows).self);
}

static bool read_flat_row(GprofReader *reader, const GprofLine *line) {
    if (!continues_flat(reader, line)) {
        bool could_be_other_numbers = line->calls == UNKNOWN && line->self != line->cumulative;
        if (reader->entry.is_open || could_be_other_numbers) {
            return false;
        }
        enter_section(reader, IN_FLAT);
    }
    GprofReport *report = reader->report;
    note_own_line(reader);
    if (!gprof_row_follows(report->cumulative, line)) {
        lose(reader, reader->input->line,
             "the cumulative time does not follow from the row above; rows are missing or damaged");
        report->has_gap = true;
    }
    report->cumulative = line->cumulative;
    GprofFunction row = function_of_name(reader, &line->name);
    row.has_flat_row = true;
    row.calls = line->calls;
    row.self = line->self;
    row.self_pct = line->pct;
    row.self_per_call = line->self_per_call;
    row.total_per_call = line->total_per_call;
    array_append(report->heap, &report->flat_rows, row);
    return true;
}

/* The call graph's entries: callers, a function's own line, callees and a rule. */

/* NO_ID, and the line is lost, if the index belongs to another name. */
static uint32_t find_function(GprofReader *reader, const GprofName *name) {
    GprofReport *report = reader->report;
    uint32_t *id = id_map_at(report->heap, &report->function_by_index, (uint64_t)name->index);
    if (*id == NO_ID) {
        *id = (uint32_t)report->functions.count;
        array_append(report->heap, &report->functions, function_of_name(reader, name));
    } else if (!text_equal(strings_text(&report->labels, report->functions.items[*id].label),
                           name->label)) {
        lose(reader, reader->input->line,
             "this index belongs to another function; the line is left out");
        return NO_ID;
    }
    return *id;
}

static void set_entry_numbers(GprofFunction *function, const GprofLine *line) {
    function->has_entry = true;
    function->self = line->self;
    function->children = line->children;
    function->total_pct = line->pct;
    function->calls = line->calls;
    function->recursive_calls = line->recursive_calls;
}

static void open_entry(GprofReader *reader) {
    if (reader->section != IN_GRAPH) {
        enter_section(reader, IN_GRAPH);
    }
    note_own_line(reader);
    reader->entry.is_open = true;
}

static void read_primary(GprofReader *reader, const GprofLine *line) {
    open_entry(reader);
    GprofReport *report = reader->report;
    GprofEntry *entry = &reader->entry;
    if (entry->has_primary) {
        lose(reader, reader->input->line,
             "two entries have no rule between them; the calls between them are left out");
        report->arcs.count = entry->first_callee;
        close_entry(reader);
        entry->is_open = true;
    }
    entry->has_primary = true;
    entry->first_callee = report->arcs.count;
    if (line->name.is_whole_cycle) {
        array_append(report->heap, &report->cycles, function_of_name(reader, &line->name));
        set_entry_numbers(&array_last(&report->cycles), line);
        return;
    }
    /* VTune 2013 has an entry for what calls the roots. */
    bool is_function = !text_is(line->name.label, GPROF_NO_CALLER);
    uint32_t id = is_function ? find_function(reader, &line->name) : NO_ID;
    if (id == NO_ID) {
        return;
    }
    GprofFunction *function = &report->functions.items[id];
    if (function->has_entry) {
        lose(reader, reader->input->line, "this function has an entry above; this one is left out");
        return;
    }
    set_entry_numbers(function, line);
    function->is_spontaneous = entry->is_spontaneous;
    entry->function = id;
}

static bool read_arc(GprofReader *reader, const GprofLine *line) {
    bool could_be_prose = line->callee_calls == UNKNOWN || isnan(line->self);
    if (could_be_prose && reader->section != IN_GRAPH) {
        return false;
    }
    open_entry(reader);
    uint32_t other = line->name.is_whole_cycle ? NO_ID : find_function(reader, &line->name);
    if (other != NO_ID) {
        GprofArc arc = {other, other, line->calls, line->callee_calls, line->self, line->children};
        array_append(reader->report->heap, &reader->report->arcs, arc);
    }
    return true;
}

static bool read_rule(GprofReader *reader) {
    if (!reader->entry.is_open) {
        return false;
    }
    note_own_line(reader);
    if (!reader->entry.has_primary) {
        lose(reader, reader->input->line,
             "the entry above has no line for its own function; it is left out");
    }
    close_entry(reader);
    return true;
}

/* Lines. */

static void read_heading(GprofReader *reader, const GprofLine *line) {
    GprofHeading *heading = &reader->heading;
    leave_section(reader);
    if (line->kind == GPROF_FLAT_TITLE) {
        clear_heading(heading);
        heading->has_flat_title = true;
        return;
    }
    heading->line = reader->input->line;
    if (line->kind == GPROF_PERIOD) {
        heading->has_flat_title = true;
        heading->period = line->period;
        heading->unit.len = 0;
        buffer_add(&heading->unit, line->unit);
    } else {
        heading->total = line->cumulative;
        heading->bytes_per_hit = line->bytes_per_hit;
    }
}

/* False if the line is other text after all. */
static bool read_line(GprofReader *reader, const GprofLine *line) {
    switch (line->kind) {
    case GPROF_BLANK:
        return reader->is_vtune && reader->entry.has_primary ? read_rule(reader) : true;
    case GPROF_FLAT_TITLE:
    case GPROF_PERIOD:
    case GPROF_GRANULARITY:
        read_heading(reader, line);
        return true;
    case GPROF_NO_TIME:
        reader->heading.has_no_time = true;
        return true;
    case GPROF_FLAT_HEADS:
        read_flat_heads(reader, line);
        return true;
    case GPROF_SCALES:
        return read_scales(reader, line);
    case GPROF_FLAT_ROW:
        return read_flat_row(reader, line);
    case GPROF_GRAPH_HEADS:
    case GPROF_VTUNE_HEADS:
        enter_section(reader, IN_GRAPH);
        reader->is_vtune = line->kind == GPROF_VTUNE_HEADS;
        return true;
    case GPROF_SPONTANEOUS:
        open_entry(reader);
        reader->entry.is_spontaneous = true;
        return true;
    case GPROF_PRIMARY:
        read_primary(reader, line);
        return true;
    case GPROF_ARC:
        return read_arc(reader, line);
    case GPROF_RULE:
        return read_rule(reader);
    case GPROF_INDEX_TITLE:
        leave_section(reader);
        if (reader->report) {
            reader->report->has_index = true;
            reader->section = IN_INDEX;
        }
        return true;
    default:
        return false;
    }
}

static bool is_title_of_due_graph(const GprofReader *reader, Text text) {
    text = text_trim(text);
    return reader->report && !reader->report->has_graph &&
           (text_is(text, GPROF_SHORT_GRAPH_TITLE) || text_is(text, GPROF_GRAPH_TITLE));
}

/* For a last line with no newline, which may also be whole. */
static bool is_half_a_line(const GprofReader *reader, Text text, GprofKind kind) {
    const Input *input = reader->input;
    if (!reader->report || !input_line_is_unterminated(input)) {
        return false;
    }
    if (kind == GPROF_RULE) {
        return reader->entry.is_open && text_trim(text).len < reader->rule_width;
    }
    if (kind == GPROF_FLAT_ROW || (reader->section == IN_INDEX && is_space(text.ptr[0]))) {
        return report_ends_inside_brackets(input, text);
    }
    return report_ends_inside(input, text,
                              reader->report->has_graph ? GPROF_INDEX_HEADING : GPROF_GRAPH_TITLE);
}

/* True for a line that starts with two numbers, or with one and ends with an index. */
static bool is_damaged_row(Text text) {
    Text last = text_take_last_word(&(Text){text.ptr, text.len});
    Text first = text_take_word(&text);
    GprofName name;
    bool starts_as_row = report_is_meant_as_number(first) || gprof_take_index(&first, &name);
    return starts_as_row &&
           (report_is_meant_as_number(text_take_word(&text)) || gprof_take_index(&last, &name));
}

static void read_other_text(GprofReader *reader, Text text) {
    if (is_title_of_due_graph(reader, text)) {
        reader->heading.line = reader->input->line;
    }
    /* The program's output can run into a report's first line. */
    const char *heading = gprof_find_heading(text);
    if (heading) {
        GprofLine line;
        gprof_parse_line(text_between(heading, text_end(text)), &line);
        (void)read_line(reader, &line);
        return;
    }
    bool is_in_table = reader->section == IN_FLAT || reader->section == IN_GRAPH;
    if (!is_in_table || reader->text_line || text_find(text, "called/total")) {
        return;
    }
    if (report_is_lost_row(reader->input, text) || is_damaged_row(text)) {
        lose(reader, reader->input->line,
             "a row is damaged, cut off or left out here; it is missing");
    } else {
        reader->text_line = reader->input->line;
    }
}

static void finish_reading(GprofReader *reader) {
    leave_section(reader);
    if (reader->heading.line) {
        if (!reader->report || reader->heading.has_flat_title) {
            start_report(reader);
        }
        lose(reader, reader->heading.line,
             "no table follows this heading; the report is cut off, or has lost its line ends");
    }
    if (reader->report) {
        gprof_report_finish(reader->report);
    }
}

static void read_gprof(Reading *reading) {
    GprofReader reader = {.reading = reading,
                          .input = reading->input,
                          .heading.unit.heap = reading->scratch,
                          .rule_width = PRINTED_RULE_WIDTH};
    clear_heading(&reader.heading);
    for (Text text; input_next_line(reader.input, &text);) {
        GprofLine line;
        if (reader.is_vtune) {
            gprof_parse_vtune_line(text, &line);
        } else {
            gprof_parse_line(text, &line);
        }
        if (is_half_a_line(&reader, text, line.kind)) {
            bool is_past_tables =
                reader.section == IN_INDEX ||
                (reader.report->has_graph && !reader.entry.is_open && line.kind != GPROF_FLAT_ROW);
            profile_note(reader.report->profile, !is_past_tables, reader.input->line,
                         "the file ends inside this line; the rest is missing");
            break;
        }
        if (line.kind == GPROF_RULE) {
            reader.rule_width = text_trim(text).len;
        }
        if (read_line(&reader, &line)) {
            continue;
        }
        if (reader.section != IN_INDEX || !gprof_read_index_line(reader.report, text)) {
            read_other_text(&reader, text);
        }
    }
    finish_reading(&reader);
}

const Format gprof_format = {
    .name = "gprof",
    .description = "gprof's flat profile and call graph",
    .produced_by = "gcc -pg -o prog prog.c && ./prog && gprof prog gmon.out",
    .syntax = SYNTAX_REPORT,
    .bid = gprof_bid,
    .signs = {"Each sample counts as", "granularity: each", "/call  name", "/call name", " % time ",
              GPROF_VTUNE_MARK},
    .read = read_gprof,
};
