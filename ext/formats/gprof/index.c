/* gprof's index by name: columns of "[12] name (file)". It alone tells static functions' files. */
#include "formats/gprof/report.h"

enum {
    FIRST_TOUCHING_INDEX = 1000 /* it fills its column, and may have no space before it */
};

static void note_listed_functions(GprofReport *report, Text text) {
    while (text.len) {
        GprofName name;
        if (!gprof_take_index(&text, &name)) {
            (void)text_take_word(&text);
            continue;
        }
        uint32_t id = id_map_get(&report->function_by_index, (uint64_t)name.index);
        if (id != NO_ID && text_trim(text).len) {
            report->functions.items[id].is_in_index = true;
        }
    }
}

/* "(press.c)", after the name of a static function. */
static void take_file(GprofReport *report, Text *text, GprofFunction *function) {
    Text rest = *text;
    GprofName next;
    if (gprof_take_index(&rest, &next) || !text_take_prefix(&rest, " (")) {
        return;
    }
    const char *start = rest.ptr;
    while (rest.len) {
        Text word = text_take_word(&rest);
        if (text_take_suffix(&word, ")")) {
            function->file =
                profile_optional_string(report->profile, text_between(start, text_end(word)));
            break;
        }
    }
    *text = rest;
}

bool gprof_read_index_line(GprofReport *report, Text text) {
    Text rest = text;
    GprofName name;
    if (!gprof_take_index(&rest, &name)) {
        return false;
    }
    note_listed_functions(report, text);
    while (text.len) {
        if (!gprof_take_index(&text, &name)) {
            (void)text_take_word(&text);
            continue;
        }
        report->is_filtered |= name.is_filtered;
        uint32_t id = id_map_get(&report->function_by_index, (uint64_t)name.index);
        if (id == NO_ID) {
            continue;
        }
        GprofFunction *function = &report->functions.items[id];
        Text label = strings_text(&report->labels, function->label);
        text = text_trim_start(text);
        if (!text_equal(text_head(text, label.len), label)) {
            break;
        }
        text = text_from(text, label.len);
        take_file(report, &text, function);
    }
    return true;
}

/* gprof lists every function that was called. */
void gprof_check_index(const GprofReport *report) {
    if (!report->has_index || report->last_index >= FIRST_TOUCHING_INDEX) {
        return;
    }
    for (size_t i = 0; i < report->functions.count; i++) {
        const GprofFunction *function = &report->functions.items[i];
        if (function->calls > 0 && !function->is_in_index) {
            profile_warn(report->profile, report->last_line,
                         "the index below this line lacks '%.*s'; it is cut off, and static "
                         "functions may lack their file",
                         QUOTED(strings_text(&report->labels, function->label)));
            return;
        }
    }
}
