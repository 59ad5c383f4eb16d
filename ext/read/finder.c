#include "read/finder.h"

#include "base/chunk.h"
#include "read/signs.h"
#include "text/log_prefix.h"

enum {
    STRETCH = 64 * KIB,
    /* What a bid sees around a sign: a report's heading above it, and some rows below. */
    LOOK_BEHIND = 2 * KIB,
    LOOK_AHEAD = 16 * KIB,
    /* A report that has lost its heading can start this far above its first sign. Twice as much
     * is kept, so that a report which goes further up is seen to. */
    LONGEST_LEAD = 32 * KIB,
    KEPT_BEHIND = 2 * LONGEST_LEAD,
    /* The search goes on below a find's first line, or this far into it: a report that was
     * collapsed to one line may have another after it. */
    LONGEST_FIRST_LINE = 256,
};

struct Finder {
    Heap *heap;
    Input *log;
    const Format *named;
    const SignTable *signs;
    int64_t floor;    /* nothing starts before this */
    int64_t searched; /* the end of the stretch */
    bool is_at_end;
    bool has_passed_head;

    Sightings sightings;
    int64_t stretch_start;
    size_t next_sighting;
    int64_t *judged_until; /* by format: its signs before this have had their bid */
    int64_t json_judged_until;
    Find next;
    int64_t prefixed_json_line;
    int64_t prefixed_json_judged_until;
};

Finder *finder_new(Heap *heap, Input *log, const Format *named) {
    Finder *finder = HEAP_NEW(heap, Finder);
    finder->heap = heap;
    finder->log = log;
    finder->named = named;
    finder->signs = sign_table_new(heap, named);
    finder->judged_until = HEAP_ARRAY(heap, int64_t, format_count());
    return finder;
}

static int64_t later_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t offset_of(const Finder *finder, const char *place) {
    return input_offset(finder->log) + (place - finder->log->pos);
}

static int64_t lowest_offset(const Finder *finder) {
    return later_of(finder->floor, input_offset(finder->log));
}

static Text text_from_offset(const Finder *finder, int64_t offset) {
    return text_between(log_place(finder->log, offset), finder->log->end);
}

/* The place itself, if what stands before it on its line is too long to be a prefix. */
static int64_t start_of_line(const Finder *finder, int64_t offset) {
    int64_t lowest = later_of(lowest_offset(finder), offset - LONGEST_LOG_PREFIX);
    Text before = text_head(text_from_offset(finder, lowest), (size_t)(offset - lowest));
    const char *newline = text_find_last_char(before, '\n');
    if (newline) {
        return offset_of(finder, newline + 1);
    }
    return before.len < LONGEST_LOG_PREFIX ? lowest : offset;
}

Find find_of_offer(const Finder *finder, Offer offer) {
    if (!offer.format) {
        return (Find){0};
    }
    int64_t start = offset_of(finder, offer.bid.start);
    return (Find){
        .format = offer.format,
        .strength = offer.bid.strength,
        .from = start_of_line(finder, offset_of(finder, offer.bid.from)),
        .line_start = start_of_line(finder, start),
        .start = start,
    };
}

static void take_stretch(Finder *finder) {
    Input *log = finder->log;
    int64_t start = later_of(finder->searched, lowest_offset(finder));
    size_t skipped = (size_t)(start - input_offset(log));
    finder->is_at_end = !input_need(log, skipped + STRETCH + LOOK_AHEAD);
    Text text = text_from_offset(finder, start);
    size_t size = finder->is_at_end ? text.len : STRETCH;
    finder->sightings.count = finder->next_sighting = 0;
    finder->stretch_start = start;
    find_signs(finder->signs, text, size, finder->heap, &finder->sightings);
    finder->json_judged_until = later_of(finder->json_judged_until, start);
    finder->searched = start + (int64_t)size;
}

static Find bid_between(const Finder *finder, const Format *format, int64_t start, int64_t end) {
    Text rest = text_from_offset(finder, start);
    Probe probe = {.head = text_head(rest, (size_t)(end - start))};
    probe.is_whole = finder->is_at_end && probe.head.len == rest.len;
    return find_of_offer(finder, offer_of(format, &probe));
}

static Find bid_at_sign(Finder *finder, uint32_t format, int64_t sign) {
    int64_t lowest = later_of(lowest_offset(finder), sign - LOOK_BEHIND + LONGEST_LOG_PREFIX);
    int64_t first = start_of_line(finder, lowest);
    Find find = bid_between(finder, format_at(format), first, sign + LOOK_AHEAD);
    if (find.strength < (finder->named ? BID_WEAK : BID_FAIR)) {
        finder->judged_until[format] = sign + LOOK_AHEAD / 2;
        return (Find){0};
    }
    /* A start after this sign has one of its own, and another format's may come first. */
    finder->judged_until[format] = find.start > sign ? find.start : 0;
    return find.start > sign ? (Find){0} : find;
}

/* The earlier lines that a report needs can go back further than a bid at a sign sees. */
static Find with_whole_lead(const Finder *finder, Find find) {
    int64_t lowest = lowest_offset(finder);
    Find whole = bid_between(finder, find.format, lowest, find.start + LOOK_AHEAD);
    if (!whole.format || whole.start > find.start) {
        return find;
    }
    bool may_lack_its_top = lowest > finder->floor && whole.from - lowest < LONGEST_LEAD;
    if (may_lack_its_top && find.start - whole.from > LONGEST_LEAD) {
        task_fail(finder->log->task,
                  "a %s report has no heading, and what comes before the first sign of its format "
                  "passes the limit of %d KiB; save the tool's whole output in a file of its own",
                  find.format->name, LONGEST_LEAD / KIB);
    }
    return whole;
}

/* Where a JSON value starts whose first object has this brace: there, or at a "[" before it.
 * NO_POSITION if it cannot be a value by itself. */
static int64_t start_of_json(const Finder *finder, int64_t brace) {
    if (!text_starts_with(text_trim_start(text_from_offset(finder, brace + 1)), "\"")) {
        return NO_POSITION;
    }
    int64_t lowest = later_of(lowest_offset(finder), brace - LONGEST_LOG_PREFIX);
    Text before =
        text_trim_end(text_head(text_from_offset(finder, lowest), (size_t)(brace - lowest)));
    int64_t start = text_take_suffix(&before, "[") ? lowest + (int64_t)before.len : brace;
    int64_t line_start = start_of_line(finder, start);
    Text prefix = text_head(text_from_offset(finder, line_start), (size_t)(start - line_start));
    bool is_in_long_line = line_start == start && start > lowest_offset(finder) &&
                           *log_place(finder->log, start - 1) != '\n';
    return is_in_long_line || text_find_char(prefix, '"') ? NO_POSITION : start;
}

/* The value that opens on the first of `lines` without their prefix, as far as that goes on. */
static Text take_prefixed_json(Heap *heap, Text prefix, Text *lines) {
    Buffer json = {.heap = heap};
    for (Text line; text_take_field(lines, '\n', &line);) {
        size_t size = log_prefix_size(prefix, line);
        if (!size) {
            break;
        }
        line = text_from(line, size);
        buffer_add(&json, line);
        if (text_starts_with(line, "}")) {
            break;
        }
    }
    return buffer_text(&json);
}

/* JSON of several lines behind a prefix is not read, but must not be passed over in silence. */
static void note_prefixed_json(Finder *finder, int64_t brace) {
    if (finder->prefixed_json_line || brace < finder->prefixed_json_judged_until ||
        !text_starts_with(text_from_offset(finder, brace), "{\n")) {
        return;
    }
    Text lines = text_head(text_from_offset(finder, start_of_line(finder, brace)), LOOK_AHEAD);
    Text prefix = text_between(lines.ptr, log_place(finder->log, brace));
    if (!text_trim(prefix).len || text_find_char(prefix, '"')) {
        return;
    }
    Heap *heap = heap_child(finder->heap);
    Text rest = lines;
    Probe probe = {.head = take_prefixed_json(heap, prefix, &rest)};
    probe.outline = json_outline(heap, probe.head);
    Offer offer = best_offer(SYNTAX_JSON, &probe, finder->named);
    /* The values inside it are not tried, or each line would be copied for every one around it. */
    finder->prefixed_json_judged_until = brace + (int64_t)probe.head.len;
    heap_release(heap);
    if (offer.bid.strength == BID_STRONG && offer.format->read) {
        input_begin_line(finder->log);
        size_t lines_before = text_count_char(text_between(finder->log->pos, lines.ptr), '\n');
        finder->prefixed_json_line = finder->log->line + (int64_t)lines_before;
    }
}

static Find find_json_before(Finder *finder, int64_t end) {
    for (int64_t at; (at = later_of(finder->json_judged_until, lowest_offset(finder))) < end;) {
        task_step(finder->log->task);
        const char *brace =
            text_find_char(text_head(text_from_offset(finder, at), (size_t)(end - at)), '{');
        finder->json_judged_until = brace ? offset_of(finder, brace + 1) : end;
        if (!brace) {
            break;
        }
        int64_t start = start_of_json(finder, offset_of(finder, brace));
        if (start == NO_POSITION) {
            note_prefixed_json(finder, offset_of(finder, brace));
            continue;
        }
        size_t length = 0;
        Offer offer =
            best_json_offer(finder->heap, finder->log, (size_t)(start - input_offset(finder->log)),
                            finder->named, &length);
        if (offer.format && offer.format->read && offer.bid.strength > BID_WEAK) {
            return (Find){offer.format, offer.bid.strength, start_of_line(finder, start), start,
                          start};
        }
        finder->json_judged_until = later_of(finder->json_judged_until, start + (int64_t)length);
    }
    return (Find){0};
}

static bool is_sought(const Finder *finder, uint32_t index, int64_t sign, const Format *current) {
    const Format *format = format_at(index);
    if (format->syntax == SYNTAX_LINES && (format == current || !finder->has_passed_head)) {
        return false;
    }
    return sign >= later_of(finder->judged_until[index], lowest_offset(finder));
}

static Find search_stretch(Finder *finder, const Format *current) {
    for (; finder->next_sighting < finder->sightings.count; finder->next_sighting++) {
        task_step(finder->log->task);
        Sighting sighting = finder->sightings.items[finder->next_sighting];
        int64_t sign = finder->stretch_start + (int64_t)sighting.offset;
        uint32_t format = sighting.format;
        Find find = find_json_before(finder, sign);
        if (!find.format && is_sought(finder, format, sign, current)) {
            find = bid_at_sign(finder, format, sign);
            if (find.format && find.format != current && find.format->syntax == SYNTAX_REPORT) {
                find = with_whole_lead(finder, find);
            }
        }
        if (find.format) {
            return find;
        }
    }
    return find_json_before(finder, finder->searched);
}

static bool is_stretch_done(const Finder *finder) {
    return finder->next_sighting == finder->sightings.count &&
           later_of(finder->json_judged_until, lowest_offset(finder)) >= finder->searched;
}

bool finder_advance(Finder *finder, const Format *current) {
    if (finder->next.format) {
        return true;
    }
    if (is_stretch_done(finder)) {
        if (finder->is_at_end) {
            return false;
        }
        take_stretch(finder);
    }
    finder->next = search_stretch(finder, current);
    finder->has_passed_head = true;
    return true;
}

Find finder_next(const Finder *finder) {
    return finder->next;
}

int64_t finder_prefixed_json_line(const Finder *finder) {
    return finder->prefixed_json_line;
}

void finder_pass(Finder *finder, Find find) {
    Text line = text_head(text_from_offset(finder, find.start), LONGEST_FIRST_LINE);
    const char *newline = text_find_char(line, '\n');
    int64_t end = offset_of(finder, newline ? newline + 1 : text_end(line));
    /* The reader of a JSON value stops at its end, wherever that is. */
    finder->floor = find.format->syntax == SYNTAX_JSON ? find.start + 1 : end;
    if (finder->next.start < finder->floor) {
        finder->next = (Find){0};
    }
    finder->next.from = later_of(finder->next.from, finder->floor);
    finder->next.line_start = later_of(finder->next.line_start, finder->floor);
}

int64_t finder_clear_until(const Finder *finder) {
    if (finder->next.format) {
        return finder->next.from;
    }
    if (!is_stretch_done(finder)) {
        return finder->floor;
    }
    if (finder->is_at_end) {
        return finder->searched;
    }
    /* A section that paused inside a line's prefix would give the rest of that to its reader. */
    return start_of_line(finder, later_of(finder->searched - KEPT_BEHIND, lowest_offset(finder)));
}
