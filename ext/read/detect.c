/* A file is binary, or JSON values, or a log: any text, with profiles anywhere in it. */
#include "read/detect.h"

#include "read/section.h"
#include "text/content.h"

enum {
    HEAD_SIZE = 64 * KIB,
    LARGE_FILE = MIB,
    SPACE_BEFORE_JSON = KIB, /* after more, the value may be left to the search of a log */
};

typedef enum {
    STAGE_BYTES,
    STAGE_JSON, /* at the start or after a value, in text that is not mended */
    STAGE_LOG,
    STAGE_END,
} DetectionStage;

struct Detector {
    Heap *heap;
    Input *input;
    const Format *named;
    DetectionStage stage;
    bool is_binary; /* and no format takes it */
    bool has_found;
    Finder *finder;
};

Detector *detector_new(Heap *heap, Input *input, const Format *named) {
    Detector *detector = HEAP_NEW(heap, Detector);
    *detector = (Detector){.heap = heap, .input = input, .named = named};
    return detector;
}

static _Noreturn void fail_not_profile(const Detector *detector, const char *message) {
    task_fail_at(detector->input->task, FAULT_NOT_PROFILE, NO_POSITION, "%s", message);
}

static Probe probe_of(Input *input, size_t size) {
    bool is_whole = !input_need(input, size);
    return (Probe){.head = input_window(input), .is_whole = is_whole};
}

static const Format *named_with_syntax(const Detector *detector, Syntax syntax) {
    for (size_t i = 0; i < format_count() && detector->named; i++) {
        const Format *format = format_at(i);
        if (format->syntax == syntax && format->read &&
            format_takes_part(format, detector->named)) {
            return format;
        }
    }
    return NULL;
}

static const Format *named_as_text(const Detector *detector) {
    const Format *report = named_with_syntax(detector, SYNTAX_REPORT);
    return report ? report : named_with_syntax(detector, SYNTAX_LINES);
}

static Detection whole_input_for(const Detector *detector, Offer offer) {
    return (Detection){offer.format, offer.bid.strength == BID_WEAK, detector->input};
}

static const Format *find_mark(const Detector *detector, Text head) {
    for (size_t i = 0; i < format_count(); i++) {
        const Format *format = format_at(i);
        if (format->mark && format_takes_part(format, detector->named) &&
            text_starts_with(head, format->mark)) {
            return format;
        }
    }
    return NULL;
}

static Detection detect_in_bytes(Detector *detector) {
    Probe probe = probe_of(detector->input, HEAD_SIZE);
    if (!probe.head.len) {
        fail_not_profile(detector, "the file is empty; check that the profiler ran to its end");
    }
    detector->stage = STAGE_END;
    Offer offer = best_offer(SYNTAX_BINARY, &probe, detector->named);
    const Format *named = named_with_syntax(detector, SYNTAX_BINARY);
    bool may_be_text =
        !named || named_as_text(detector) || named_with_syntax(detector, SYNTAX_JSON);
    if (offer.bid.strength > BID_WEAK || !may_be_text || !input_decode_text(detector->input)) {
        detector->is_binary = !offer.format && !named;
        return whole_input_for(detector, offer.format ? offer : (Offer){named, NO_BID});
    }
    const Format *marked = find_mark(detector, probe_of(detector->input, HEAD_SIZE).head);
    detector->stage = marked ? STAGE_END : STAGE_JSON;
    return whole_input_for(detector, (Offer){marked, NO_BID});
}

static Detection detect_json(Detector *detector) {
    Input *input = detector->input;
    input_pass_byte_order_mark(input);
    (void)input_need(input, SPACE_BEFORE_JSON);
    Text value = text_trim_start(input_window(input));
    if (!text_starts_with(value, "{") && !text_starts_with(value, "[")) {
        return (Detection){0};
    }
    size_t skipped = (size_t)(value.ptr - input->pos);
    size_t length = 0;
    Offer offer = best_json_offer(detector->heap, input, skipped, detector->named, &length);
    if (!offer.format ||
        (detector->has_found && (offer.format->advice || offer.bid.strength == BID_WEAK))) {
        return (Detection){0};
    }
    input_pass_text(input, input->pos + skipped);
    return whole_input_for(detector, offer);
}

/* Bids go by whole lines, however long. */
static Probe probe_of_lines(Input *input) {
    Probe probe = probe_of(input, HEAD_SIZE);
    while (!probe.is_whole && probe.head.len < INPUT_RECORD_LIMIT &&
           !text_find_char(text_from(probe.head, probe.head.len / 2), '\n')) {
        size_t size = probe.head.len;
        probe = probe_of(input, size < INPUT_RECORD_LIMIT / 2 ? size * 2 : INPUT_RECORD_LIMIT);
    }
    return probe;
}

/* No bid has shown where a named format starts, so its reader gets the likeliest place. In a log
 * that goes on, JSON below other text is not that: the named format may yet come. */
static Find place_named_format(const Detector *detector, Probe probe) {
    Text head = probe.head;
    Offer offer = {named_as_text(detector), {BID_FAIR, head.ptr, head.ptr}};
    for (Text line; !offer.format && text_take_field(&head, '\n', &line);) {
        line = text_trim_start(line);
        if (text_starts_with(line, "{") || text_starts_with(line, "[{") || text_is(line, "[")) {
            offer =
                (Offer){named_with_syntax(detector, SYNTAX_JSON), {BID_FAIR, line.ptr, line.ptr}};
        } else if (line.len && !probe.is_whole) {
            break;
        }
    }
    return find_of_offer(detector->finder, offer);
}

/* Only here can a profile be found that has none of its format's signs. */
static Find find_in_head(Detector *detector) {
    Finder *finder = detector->finder;
    (void)finder_advance(finder, NULL);
    Find by_sign = finder_next(finder);
    Probe probe = probe_of_lines(detector->input);
    if (by_sign.format) {
        const char *end = log_place(detector->input, by_sign.from);
        if (end == probe.head.ptr) {
            return by_sign;
        }
        probe = (Probe){.head = text_between(probe.head.ptr, end), .is_whole = true};
    }
    Offer best = best_offer(SYNTAX_LINES, &probe, detector->named);
    if (by_sign.format) {
        /* Rows that have lost their heading can stand above a profile that has its own. */
        if (best.bid.strength < BID_STRONG) {
            Offer rows = best_offer(SYNTAX_REPORT, &probe, detector->named);
            if (rows.bid.strength > BID_WEAK) {
                return find_of_offer(finder, rows);
            }
        }
        return best.bid.strength > BID_WEAK ? find_of_offer(finder, best) : by_sign;
    }
    if (best.bid.strength < BID_STRONG) {
        /* Past the head, a report's bid could be on part of a profile that the finder will find.
         * Below a file of lines it will not look. */
        Probe near = probe;
        if (best.bid.strength <= BID_WEAK && probe.head.len > HEAD_SIZE) {
            near = (Probe){.head = text_head(probe.head, HEAD_SIZE)};
        }
        Offer report = best_offer(SYNTAX_REPORT, &near, detector->named);
        best = report.bid.strength >= best.bid.strength ? report : best;
    }
    if (!best.format && detector->named) {
        return place_named_format(detector, probe);
    }
    if (!best.format && probe.head.len >= INPUT_RECORD_LIMIT && !text_find_char(probe.head, '\n')) {
        task_fail_at(detector->input->task, FAULT_NOT_PROFILE, 1,
                     "this is not a profile, or its first line is longer than the limit of %d "
                     "MiB; check that it has its line ends",
                     INPUT_RECORD_LIMIT / MIB);
    }
    return find_of_offer(finder, best);
}

static Find find_further_on(const Detector *detector) {
    Input *log = detector->input;
    Finder *finder = detector->finder;
    while (!finder_next(finder).format && finder_advance(finder, NULL)) {
        if (finder_clear_until(finder) > input_offset(log)) {
            input_pass_text(log, log_place(log, finder_clear_until(finder)));
        }
    }
    return finder_next(finder);
}

/* A large file of lines is not searched or copied, if it starts as nothing else. */
static bool needs_no_section(const Detector *detector, Find find) {
    if (find.format->syntax == SYNTAX_LINES) {
        return !detector->has_found && find.strength > BID_WEAK && find.line_start == find.start &&
               !finder_next(detector->finder).format && input_need(detector->input, LARGE_FILE);
    }
    return find.format->syntax == SYNTAX_JSON;
}

static Detection detect_in_log(Detector *detector, Heap *heap) {
    Input *log = detector->input;
    Find find = {0};
    if (!detector->finder) {
        input_mend_text(log);
        detector->finder = finder_new(detector->heap, log, detector->named);
        find = detector->has_found ? find : find_in_head(detector);
    }
    find = find.format ? find : find_further_on(detector);
    Detection detection = {find.format, find.strength == BID_WEAK, log};
    if (find.format && needs_no_section(detector, find)) {
        finder_pass(detector->finder, find);
        input_pass_text(
            log, log_place(log, find.format->syntax == SYNTAX_JSON ? find.start : find.from));
    } else if (find.format) {
        detection.input = section_open(heap, log, detector->finder, find);
    }
    return detection;
}

/* Source code quotes such JSON in comments, so by itself it does not stop a directory's query. */
static void refuse_prefixed_json(const Detector *detector) {
    int64_t line = detector->finder ? finder_prefixed_json_line(detector->finder) : 0;
    if (line) {
        task_fail_at(detector->input->task, detector->has_found ? FAULT_ERROR : FAULT_NOT_PROFILE,
                     line,
                     "this JSON profile has a log's prefix on each of its lines; remove the "
                     "prefix, or have the JSON written on one line");
    }
}

static _Noreturn void fail_as_unknown(const Detector *detector) {
    if (detector->is_binary) {
        fail_not_profile(
            detector,
            "this is not a profile in any known format, nor UTF-8 text; if it "
            "is UTF-16 without a byte-order mark, convert it with "
            "`iconv -f UTF-16LE -t UTF-8`, or if `formats` lists it, say which with format=NAME");
    }
    if (input_has_nuls(detector->input)) {
        fail_not_profile(detector, "this is not a profile in any known format, or its heading is "
                                   "lost: the text has NUL bytes, so a part of it is wiped or in "
                                   "another encoding; save it again");
    }
    fail_not_profile(detector, "this is not a profile in any known format; if it is one that "
                               "the table `formats` lists, say which with format=NAME");
}

Detection detect_next(Detector *detector, Heap *heap) {
    Detection detection = {0};
    if (detector->stage == STAGE_BYTES) {
        detection = detect_in_bytes(detector);
    }
    if (detector->stage == STAGE_JSON) {
        detection = detect_json(detector);
        if (!detection.format) {
            bool is_over = detector->has_found && !input_need(detector->input, 1);
            detector->stage = is_over ? STAGE_END : STAGE_LOG;
        }
    }
    if (detector->stage == STAGE_LOG) {
        detection = detect_in_log(detector, heap);
    }
    if (!detection.format) {
        refuse_prefixed_json(detector);
        if (!detector->has_found) {
            fail_as_unknown(detector);
        }
    } else if (detection.format->advice) {
        /* In a directory such a file often lies beside its converted form, so it is skipped. */
        fail_not_profile(detector, detection.format->advice);
    }
    detector->has_found = true;
    return detection;
}
