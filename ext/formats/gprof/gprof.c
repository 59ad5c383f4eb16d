/* gprof's text: a flat profile, a call graph, or both. This file follows the sections and gathers
 * the flat rows; gprof_graph.c gathers the graph, and gprof_report.c joins them. */
#include "formats/gprof/reader.h"
#include "model/units.h"
#include "read/bad_number.h"
#include "read/report_text.h"

enum {
    PRINTED_RULE_WIDTH = 47
};

static void clear_heading(GprofHeading *heading) {
    Buffer unit = heading->unit;
    unit.len = 0;
    *heading = (GprofHeading){.period = NAN, .unit = unit, .total = NAN, .bytes_per_hit = UNKNOWN};
}

static void leave_section(GprofReader *reader) {
    if (reader->entry.is_open) {
        gprof_lose(reader, reader->report->last_line,
                   "the call graph is cut off inside an entry; calls may be missing");
        gprof_close_entry(reader);
    }
    reader->section = OUTSIDE;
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

void gprof_enter_section(GprofReader *reader, GprofSection section) {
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
    if (isnan(report->graph_total)) {
        report->graph_total = heading->total;
        report->bytes_per_hit = heading->bytes_per_hit;
    }
    report->last_line = reader->input->line;
    clear_heading(heading);
    reader->section = section;
}

/* Text after a table is no fault, so it is reported only once the table goes on. */
void gprof_note_own_line(GprofReader *reader) {
    if (reader->text_line) {
        gprof_warn(reader, reader->text_line,
                   "this line is no part of gprof's table; it is left out");
    }
    reader->text_line = 0;
    reader->report->last_line = reader->input->line;
}

GprofFunction gprof_function_of_name(const GprofReader *reader, const GprofName *name) {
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

static void read_flat_heads(GprofReader *reader, const GprofLine *line) {
    gprof_enter_section(reader, IN_FLAT);
    GprofReport *report = reader->report;
    if (line->counted.len) {
        report->unit = strings_intern(report->heap, &report->labels, line->counted);
    }
    TimeScale scale;
    if (time_unit_scale(line->unit, &scale)) {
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
        gprof_enter_section(reader, IN_FLAT);
    }
    GprofReport *report = reader->report;
    gprof_note_own_line(reader);
    if (!gprof_row_follows(report->cumulative, line)) {
        gprof_lose(
            reader, reader->input->line,
            "the cumulative time does not follow from the row above; rows are missing or damaged");
        report->has_gap = true;
    }
    report->cumulative = line->cumulative;
    GprofFunction row = gprof_function_of_name(reader, &line->name);
    row.has_flat_row = true;
    row.calls = line->calls;
    row.self = line->self;
    row.self_pct = line->pct;
    row.self_per_call = line->self_per_call;
    row.total_per_call = line->total_per_call;
    array_append(report->heap, &report->flat_rows, row);
    return true;
}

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
        return true;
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
        gprof_enter_section(reader, IN_GRAPH);
        return true;
    case GPROF_SPONTANEOUS:
        gprof_open_entry(reader);
        reader->entry.is_spontaneous = true;
        return true;
    case GPROF_PRIMARY:
        gprof_read_primary(reader, line);
        return true;
    case GPROF_ARC:
        return gprof_read_arc(reader, line);
    case GPROF_RULE:
        return gprof_read_rule(reader);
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

static bool is_row_of_section(Text text, const void *section) {
    GprofLine line;
    gprof_parse_line(text, &line);
    if (*(const GprofSection *)section == IN_FLAT) {
        return line.kind == GPROF_FLAT_ROW;
    }
    return line.kind == GPROF_PRIMARY || line.kind == GPROF_ARC;
}

static void read_other_text(GprofReader *reader, Text text) {
    if (is_title_of_due_graph(reader, text)) {
        reader->heading.line = reader->input->line;
    }
    const char *heading = gprof_find_heading(text);
    if (heading) {
        GprofLine line;
        gprof_parse_line(text_between(heading, text_end(text)), &line);
        if (line.kind != GPROF_TEXT) {
            report_learn_prefix(reader->input, text_between(text.ptr, heading));
            read_heading(reader, &line);
            return;
        }
    }
    bool is_in_table = reader->section == IN_FLAT || reader->section == IN_GRAPH;
    if (!is_in_table || reader->text_line || text_find(text, "called/total")) {
        return;
    }
    refuse_bad_number(reader->reading, reader->input->line, text, is_row_of_section,
                      &reader->section);
    if (report_is_lost_row(reader->input, text)) {
        gprof_lose(reader, reader->input->line, "a row is cut off or left out here; it is missing");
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
        gprof_lose(reader, reader->heading.line,
                   "no table follows this heading; the report is cut off");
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
        gprof_parse_line(text, &line);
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
    .sniff_text = gprof_sniff,
    .can_be_deep_in_text = true,
    .clues = {"Each sample counts", "granularity:"},
    .read = read_gprof,
};
