/* Sniffers are too slow to run on all of a file, so they are asked only about a block that has one
 * of their format's clues. All clues are sought in one pass, which probes four bytes in every
 * eight: wherever a clue stands, some probe falls wholly inside its first SHORTEST_CLUE bytes. */
#include "read/other_reports.h"

#include <limits.h>

#include "read/detect.h"
#include "text/content.h"

enum {
    PROBE_SIZE = sizeof(uint32_t),
    STRIDE = SHORTEST_CLUE - PROBE_SIZE + 1,
    SLOT_BITS = 14,
    HALF_SEAM = 4 * KIB,
    BLOCK_OF_LINES = 64 * KIB,
    LONGEST_LINE = 4 * BLOCK_OF_LINES,
};

_Static_assert(STRIDE <= CHAR_BIT, "a slot has a bit for each offset");

typedef struct {
    const Format *format;
    const char *clue; /* the first in this block, or NULL */
    bool is_seen;
} Suspect;

struct OtherReports {
    Heap *heap;
    ARRAY(Suspect) suspects;
    Buffer seam;  /* the end of the last block */
    Buffer lines; /* given one by one, and not yet looked at */
    /* Bit n is set if some clue has, at offset n, four bytes that hash to this slot. */
    uint8_t offsets[1 << SLOT_BITS];
};

static size_t slot_of(const char *probe) {
    const uint32_t golden_ratio = 0x9E3779B1;
    uint32_t bytes;
    memcpy(&bytes, probe, sizeof bytes);
    return (bytes * golden_ratio) >> (sizeof bytes * CHAR_BIT - SLOT_BITS);
}

static void add_suspect(OtherReports *others, const Format *format) {
    array_append(others->heap, &others->suspects, (Suspect){.format = format});
    for (size_t i = 0; i < MOST_CLUES && format->clues[i]; i++) {
        for (unsigned offset = 0; offset < STRIDE; offset++) {
            others->offsets[slot_of(format->clues[i] + offset)] |= (uint8_t)(1U << offset);
        }
    }
}

static void note_clue_at(OtherReports *others, Text text) {
    for (size_t i = 0; i < others->suspects.count; i++) {
        Suspect *suspect = &others->suspects.items[i];
        const char *const *clues = suspect->format->clues;
        for (size_t k = 0; k < MOST_CLUES && clues[k] && !suspect->clue; k++) {
            if (clues[k][0] == text.ptr[0] && text_starts_with(text, clues[k])) {
                suspect->clue = text.ptr;
            }
        }
    }
}

static void note_clues(OtherReports *others, Text block) {
    for (size_t at = 0; at + PROBE_SIZE <= block.len; at += STRIDE) {
        for (unsigned offsets = others->offsets[slot_of(block.ptr + at)]; offsets;
             offsets &= offsets - 1) {
            size_t offset = (size_t)__builtin_ctz(offsets);
            if (offset <= at) {
                note_clue_at(others, text_from(block, at - offset));
            }
        }
    }
}

/* A sniffer may give up after so many lines, so it is also shown the block from the clue's line. */
static bool is_in_block(Heap *heap, const Suspect *suspect, Text block) {
    const char *newline = text_find_last_char(text_between(block.ptr, suspect->clue), '\n');
    return detect_report_in(heap, suspect->format, block) ||
           (newline &&
            detect_report_in(heap, suspect->format, text_between(newline + 1, text_end(block))));
}

static void look_at(OtherReports *others, Text block) {
    note_clues(others, block);
    for (size_t i = 0; i < others->suspects.count; i++) {
        Suspect *suspect = &others->suspects.items[i];
        if (suspect->clue && !suspect->is_seen) {
            suspect->is_seen = is_in_block(others->heap, suspect, block);
        }
        suspect->clue = NULL;
    }
}

/* A report can start across two blocks. */
static void look_at_block(void *argument, Text block) {
    OtherReports *others = argument;
    Buffer *seam = &others->seam;
    if (!block.len) {
        return;
    }
    if (seam->len) {
        buffer_add(seam, text_head(block, HALF_SEAM));
        look_at(others, buffer_text(seam));
    }
    look_at(others, block);
    seam->len = 0;
    buffer_add(seam, text_from(block, block.len - text_head(block, HALF_SEAM).len));
}

OtherReports *other_reports_new(Heap *scratch, const Format *own) {
    OtherReports *others = HEAP_NEW(scratch, OtherReports);
    others->heap = scratch;
    others->seam.heap = scratch;
    others->lines.heap = scratch;
    for (size_t i = 0; i < format_count(); i++) {
        if (format_at(i) != own) {
            add_suspect(others, format_at(i));
        }
    }
    return others;
}

void other_reports_watch(OtherReports *others, Input *input) {
    input_show_text(input, look_at_block, others);
}

static void look_at_lines(OtherReports *others) {
    look_at_block(others, buffer_text(&others->lines));
    others->lines.len = 0;
}

void other_reports_add_line(OtherReports *others, Text line) {
    buffer_add(&others->lines, text_head(line, LONGEST_LINE));
    buffer_add_char(&others->lines, '\n');
    if (others->lines.len >= BLOCK_OF_LINES) {
        look_at_lines(others);
    }
}

void other_reports_warn(OtherReports *others, Profile *profile) {
    look_at_lines(others);
    for (size_t i = 0; i < others->suspects.count; i++) {
        const char *name = others->suspects.items[i].format->name;
        if (others->suspects.items[i].is_seen) {
            profile_warn(profile, NO_POSITION,
                         "the file also holds a report in the %s format, which is left out; read "
                         "it with format=%s, or save it by itself",
                         name, name);
        }
    }
}
