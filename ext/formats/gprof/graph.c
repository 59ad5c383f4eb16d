/* The entries of gprof's call graph: callers, a function's own line, callees and a rule. */
#include "formats/gprof/reader.h"

void gprof_close_entry(GprofReader *reader) {
    GprofReport *report = reader->report;
    GprofEntry *entry = &reader->entry;
    if (entry->function == NO_ID) {
        report->arcs.count = entry->first_arc;
    }
    for (size_t i = entry->first_arc; i < report->arcs.count; i++) {
        GprofArc *arc = &report->arcs.items[i];
        *(i < entry->first_callee ? &arc->callee : &arc->caller) = entry->function;
    }
    *entry = (GprofEntry){.function = NO_ID, .first_arc = report->arcs.count};
}

/* NO_ID, and the line is lost, if the index belongs to another name. */
static uint32_t find_function(GprofReader *reader, const GprofName *name) {
    GprofReport *report = reader->report;
    uint32_t *id = id_map_at(report->heap, &report->function_by_index, (uint64_t)name->index);
    if (*id == NO_ID) {
        *id = (uint32_t)report->functions.count;
        array_append(report->heap, &report->functions, gprof_function_of_name(reader, name));
    } else if (!text_equal(strings_text(&report->labels, report->functions.items[*id].label),
                           name->label)) {
        gprof_lose(reader, reader->input->line,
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

void gprof_open_entry(GprofReader *reader) {
    if (reader->section != IN_GRAPH) {
        gprof_enter_section(reader, IN_GRAPH);
    }
    gprof_note_own_line(reader);
    reader->entry.is_open = true;
}

void gprof_read_primary(GprofReader *reader, const GprofLine *line) {
    gprof_open_entry(reader);
    GprofReport *report = reader->report;
    GprofEntry *entry = &reader->entry;
    if (entry->has_primary) {
        gprof_lose(reader, reader->input->line,
                   "two entries have no rule between them; the calls between them are left out");
        report->arcs.count = entry->first_callee;
        gprof_close_entry(reader);
        entry->is_open = true;
    }
    entry->has_primary = true;
    entry->first_callee = report->arcs.count;
    if (line->name.is_whole_cycle) {
        array_append(report->heap, &report->cycles, gprof_function_of_name(reader, &line->name));
        set_entry_numbers(&array_last(&report->cycles), line);
        return;
    }
    uint32_t id = find_function(reader, &line->name);
    if (id == NO_ID) {
        return;
    }
    GprofFunction *function = &report->functions.items[id];
    if (function->has_entry) {
        gprof_lose(reader, reader->input->line,
                   "this function has an entry above; this one is left out");
        return;
    }
    set_entry_numbers(function, line);
    function->is_spontaneous = entry->is_spontaneous;
    entry->function = id;
}

bool gprof_read_arc(GprofReader *reader, const GprofLine *line) {
    bool could_be_prose = line->callee_calls == UNKNOWN || isnan(line->self);
    if (could_be_prose && reader->section != IN_GRAPH) {
        return false;
    }
    gprof_open_entry(reader);
    uint32_t other = line->name.is_whole_cycle ? NO_ID : find_function(reader, &line->name);
    if (other != NO_ID) {
        GprofArc arc = {other, other, line->calls, line->callee_calls, line->self, line->children};
        array_append(reader->report->heap, &reader->report->arcs, arc);
    }
    return true;
}

bool gprof_read_rule(GprofReader *reader) {
    if (!reader->entry.is_open) {
        return false;
    }
    gprof_note_own_line(reader);
    if (!reader->entry.has_primary) {
        gprof_lose(reader, reader->input->line,
                   "the entry above has no line for its own function; it is left out");
    }
    gprof_close_entry(reader);
    return true;
}
