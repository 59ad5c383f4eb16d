#include "read/detect.h"

#include "read/refused.h"
#include "stream/encoding.h"
#include "text/content.h"
#include "text/line_prefix.h"

enum {
    HEAD_SIZE = 64 * KIB,
    JSON_HEAD_GROWTH = 4,
    LARGEST_JSON_HEAD = 16 * MIB,
    JSON_LINES_TRIED = 8,
    LONGEST_OPENING_COMMENT = 16 * MIB,
    /* In a search of the whole text, each window starts with this much of the one before. */
    WINDOW_OVERLAP = 64 * KIB,
    WINDOW_SIZE = 4 * WINDOW_OVERLAP,
};

typedef struct {
    Heap *scratch;
    Input *input;
    const Format *named; /* if set, the only candidate */
    Probe probe;
} Detector;

typedef enum {
    SNIFF_BINARY,
    SNIFF_TEXT,
    SNIFF_LAST_RESORT,
    SNIFF_DEEP,
} Round;

static size_t candidate_count(const Detector *detector) {
    return detector->named ? 1 : format_count();
}

static const Format *candidate_at(const Detector *detector, size_t index) {
    return detector->named ? detector->named : format_at(index);
}

static void load_probe(Detector *detector, size_t size) {
    detector->probe.is_whole = !input_need(detector->input, size);
    detector->probe.head = input_window(detector->input);
}

static bool agrees(const Format *format, Round round, const Probe *probe) {
    if (round == SNIFF_BINARY) {
        return format->sniff_binary && format->sniff_binary(probe);
    }
    bool takes_part = round == SNIFF_DEEP ? format->can_be_deep_in_text
                                          : format->is_last_resort == (round == SNIFF_LAST_RESORT);
    return takes_part && format->sniff_text && format->sniff_text(probe);
}

static const Format *sniff(const Detector *detector, Round round) {
    for (size_t i = 0; i < candidate_count(detector); i++) {
        if (detector->probe.head.len > WINDOW_SIZE) {
            task_poll(detector->input->task);
        }
        if (agrees(candidate_at(detector, i), round, &detector->probe)) {
            return candidate_at(detector, i);
        }
    }
    return NULL;
}

/* An object, or an array of objects. "[12] " and "[unknown];" start lines of other formats. */
static bool starts_with_json(Text text) {
    if (text_take_prefix(&text, "[")) {
        text = text_trim_start(text);
        return text_starts_with(text, "{") || text_starts_with(text, "]");
    }
    return text_starts_with(text, "{");
}

static const Format *sniff_outline(const Detector *detector, const JsonOutline *outline) {
    refuse_known_json(detector->input->task, outline);
    for (size_t i = 0; i < candidate_count(detector); i++) {
        const Format *format = candidate_at(detector, i);
        if (format->sniff_json && format->sniff_json(outline)) {
            return format;
        }
    }
    return NULL;
}

/* Tries the value at `offset` in the head, and moves the input there if a format agrees. The keys
 * that tell can come after a long member, so the head grows while the value goes on. */
static const Format *sniff_json_at(Detector *detector, size_t offset) {
    for (;;) {
        Text head = detector->probe.head;
        Heap *heap = heap_child(detector->scratch);
        const JsonOutline *outline = json_outline(heap, text_from(head, offset));
        const Format *format = sniff_outline(detector, outline);
        bool is_cut = json_outline_is_cut(outline);
        heap_release(heap);
        if (format) {
            input_pass_text(detector->input, head.ptr + offset);
            return format;
        }
        if (!is_cut || detector->probe.is_whole || head.len >= LARGEST_JSON_HEAD) {
            return NULL;
        }
        size_t size = head.len * JSON_HEAD_GROWTH;
        load_probe(detector, size < LARGEST_JSON_HEAD ? size : LARGEST_JSON_HEAD);
    }
}

/* No-break spaces in JSON's strings are meant, unless they have replaced every space, or stand
 * where only a space can. */
static bool json_needs_mending(const Detector *detector, Text value) {
    if (!text_find(value, UTF8_NO_BREAK_SPACE) && !text_find(value, "&nbsp;")) {
        return false;
    }
    Heap *heap = heap_child(detector->scratch);
    const JsonOutline *outline = json_outline(heap, value);
    bool is_sound = json_outline_is_cut(outline) || json_outline_is_closed(outline);
    heap_release(heap);
    return !is_sound || !text_find_char(value, ' ');
}

static const Format *sniff_leading_json(Detector *detector) {
    Text value = text_trim_start(detector->probe.head);
    if (!starts_with_json(value) || json_needs_mending(detector, value)) {
        return NULL;
    }
    return sniff_json_at(detector, detector->probe.head.len - value.len);
}

/* Moves `offset` to the first JSON value that starts a line, from there on. */
static bool find_json_line(Text head, size_t *offset) {
    Text rest = text_from(head, *offset);
    if (!text_find_char(rest, '{')) {
        return false;
    }
    Text line;
    do {
        rest = text_trim_start(rest);
        if (starts_with_json(rest)) {
            *offset = head.len - rest.len;
            return true;
        }
    } while (text_take_field(&rest, '\n', &line));
    return false;
}

static const Format *sniff_json_below_text(Detector *detector) {
    size_t offset = 0;
    for (int i = 0; i < JSON_LINES_TRIED && find_json_line(detector->probe.head, &offset); i++) {
        const Format *format = sniff_json_at(detector, offset);
        Text head = detector->probe.head;
        const char *newline = format ? NULL : text_find_char(text_from(head, offset), '\n');
        if (!newline) {
            return format;
        }
        offset = (size_t)(newline - head.ptr);
    }
    return NULL;
}

bool detect_report_in(Heap *scratch, const Format *format, Text text) {
    bool is_found = format->sniff_text && format->sniff_text(&(Probe){.head = text});
    for (size_t offset = 0; !is_found && format->sniff_json && find_json_line(text, &offset);) {
        Heap *heap = heap_child(scratch);
        const JsonOutline *outline = json_outline(heap, text_from(text, offset));
        is_found = format->sniff_json(outline);
        size_t length = json_outline_length(outline);
        offset += length ? length : 1;
        heap_release(heap);
    }
    return is_found;
}

static bool is_mostly_one_cut_line(const Probe *probe) {
    return !probe->is_whole && !text_find_char(text_from(probe->head, probe->head.len / 2), '\n');
}

/* Sniffers go by whole lines, however long. False if a line passes the limit. */
static bool load_whole_lines(Detector *detector) {
    load_probe(detector, HEAD_SIZE);
    while (is_mostly_one_cut_line(&detector->probe)) {
        size_t size = detector->probe.head.len;
        if (size >= INPUT_RECORD_LIMIT) {
            return text_find_char(detector->probe.head, '\n') != NULL;
        }
        load_probe(detector, size < INPUT_RECORD_LIMIT / 2 ? size * 2 : INPUT_RECORD_LIMIT);
    }
    return true;
}

/* The next window starts with a whole line, unless that line is very long. */
static void slide_window(Detector *detector) {
    Text head = detector->probe.head;
    if (head.len >= WINDOW_SIZE) {
        const char *overlap = text_end(head) - WINDOW_OVERLAP;
        const char *newline =
            text_find_last_char(text_between(overlap - WINDOW_OVERLAP, overlap), '\n');
        input_pass_text(detector->input, newline ? newline + 1 : overlap);
    }
    load_probe(detector, WINDOW_SIZE);
}

static const Format *search_whole_text(Detector *detector) {
    const Format *format = NULL;
    input_watch_for_prefixes(detector->input, true);
    while (!format && !detector->probe.is_whole) {
        slide_window(detector);
        format = sniff(detector, SNIFF_DEEP);
    }
    return format;
}

static _Noreturn void fail_not_profile(const Detector *detector, const char *what_is_wrong) {
    Buffer names = {.heap = detector->scratch};
    for (size_t i = 0; i < format_count(); i++) {
        buffer_add_listed(&names, text_of(format_at(i)->name));
    }
    task_fail_at(detector->input->task, FAULT_NOT_PROFILE, NO_POSITION,
                 "%s; if it is one of %s, say which with format=NAME", what_is_wrong,
                 buffer_string(&names));
}

static const Format *sniff_mended_text(Detector *detector) {
    const Format *format = sniff(detector, SNIFF_TEXT);
    if (!format) {
        format = sniff_json_below_text(detector);
    }
    return format ? format : sniff(detector, SNIFF_LAST_RESORT);
}

/* No sniffer has shown where a named format starts, so its reader gets the likeliest place. */
static const Format *place_named_format(const Detector *detector) {
    const Format *format = detector->named;
    size_t offset = 0;
    if (!format->sniff_text && find_json_line(detector->probe.head, &offset)) {
        input_pass_text(detector->input, detector->probe.head.ptr + offset);
    }
    input_watch_for_prefixes(detector->input, format->can_be_deep_in_text);
    return format;
}

static const Format *find_mark(const Detector *detector) {
    for (size_t i = 0; i < candidate_count(detector); i++) {
        const Format *format = candidate_at(detector, i);
        if (format->mark && text_starts_with(detector->probe.head, format->mark)) {
            return format;
        }
    }
    return NULL;
}

/* Comment marks are a prefix only if no line lacks them, so the head must reach such a line. */
static void load_past_comments(Detector *detector) {
    const Probe *probe = &detector->probe;
    Text judged = text_head(probe->head, HEAD_SIZE / 2);
    while (!probe->is_whole && probe->head.len < LONGEST_OPENING_COMMENT &&
           lines_are_comments(judged)) {
        load_probe(detector, 2 * probe->head.len);
        judged = text_head(probe->head, probe->head.len / 2);
    }
}

static const Format *detect_in_text(Detector *detector) {
    load_probe(detector, HEAD_SIZE);
    const Format *format = find_mark(detector);
    if (!format) {
        format = sniff_leading_json(detector);
    }
    if (format) {
        return format;
    }
    load_past_comments(detector);
    input_mend_text(detector->input);
    bool lines_fit = load_whole_lines(detector);
    format = sniff_mended_text(detector);
    if (!format) {
        format = detector->named ? place_named_format(detector) : search_whole_text(detector);
    }
    if (!format && !lines_fit) {
        task_fail_at(detector->input->task, FAULT_NOT_PROFILE, 1,
                     "this is not a profile, or its first line is longer than the limit of %d "
                     "MiB; check that it has its line ends",
                     INPUT_RECORD_LIMIT / MIB);
    }
    return format;
}

static const Format *detect_in_bytes(Detector *detector) {
    const Format *named = detector->named;
    refuse_known_bytes(detector->input->task, detector->probe.head);
    if (named && !named->sniff_text && !named->sniff_json) {
        return named;
    }
    const Format *format = sniff(detector, SNIFF_BINARY);
    if (format) {
        return format;
    }
    if (input_decode_text(detector->input) || (named && !named->sniff_binary)) {
        return detect_in_text(detector);
    }
    return named;
}

const Format *detect_format(Heap *scratch, Input *input, const Format *named) {
    Detector detector = {.scratch = scratch, .input = input, .named = named};
    load_probe(&detector, HEAD_SIZE);
    if (!detector.probe.head.len) {
        task_fail_at(input->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "the file is empty; check that the profiler ran to its end");
    }
    const Format *format = detect_in_bytes(&detector);
    if (!format) {
        fail_not_profile(&detector, "this is not a profile in any known format");
    }
    return format;
}
