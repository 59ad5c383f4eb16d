/* gprof's index by name: columns of "[12] name (file)". It alone tells static functions' files. */
#include "formats/gprof_report.h"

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
