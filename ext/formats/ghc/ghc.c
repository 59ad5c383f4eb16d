/* GHC's time and allocation profiles, as text or JSON. */
#include "formats/ghc/tree.h"
#include "text/content.h"

enum {
    FIRST_KEYS_SIZE = 4 * KIB
};

static bool has_starting_line(Text head, const char *clue) {
    for (const char *found; (found = text_find(head, clue));) {
        const char *newline = text_find_last_char(text_between(head.ptr, found), '\n');
        head = newline ? text_between(newline + 1, text_end(head)) : head;
        Text line;
        if (text_take_field(&head, '\n', &line) && ghc_starts_text(line)) {
            return true;
        }
    }
    return false;
}

static bool sniff_text(const Probe *probe) {
    return has_starting_line(probe->head, "secs") || has_starting_line(probe->head, "%alloc");
}

/* A log that holds a text report can start with other JSON, but not with these keys. */
static bool starts_with_json(Input *input) {
    (void)input_need(input, FIRST_KEYS_SIZE);
    Text rest = text_trim_start(text_head(input_window(input), FIRST_KEYS_SIZE));
    if (!text_take_prefix(&rest, "{")) {
        return false;
    }
    const char *const keys[] = {"\"rts_arguments\"", "\"cost_centres\"", "\"program\"",
                                "\"arguments\"", "\"entries\""};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (text_find(rest, keys[i])) {
            return true;
        }
    }
    return false;
}

static void read_ghc(Reading *reading) {
    Input *input = reading->input;
    for (bool is_at_json = starts_with_json(input); input_need(input, 1);) {
        task_step(reading->task);
        if (is_at_json) {
            ghc_read_json(reading);
        }
        input_mend_text(input);
        is_at_json = ghc_read_text(reading);
    }
}

const Format ghc_format = {
    .name = "ghc",
    .description = "GHC's time and allocation profile, as text or JSON",
    .produced_by = "ghc -prof -fprof-auto -rtsopts Main.hs && ./Main +RTS -P",
    .has_stacks = true,
    .sniff_json = ghc_sniff_json,
    .sniff_text = sniff_text,
    .can_be_deep_in_text = true,
    .clues = {"COST CENTRE", "\"rts_arguments\""},
    .read = read_ghc,
};
