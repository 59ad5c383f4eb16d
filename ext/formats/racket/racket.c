/* The text report of Racket's `profile`: where each report in a file starts and ends. */
#include "formats/racket/racket.h"
#include "base/chunk.h"
#include "base/number.h"

enum {
    USUAL_ITEMS = 256,
    USUAL_TEXTS_SIZE = 8 * KIB,
};

typedef struct {
    Reading *reading;
    RacketReport report;
    int64_t last_index; /* of the report's rows */
} RacketReader;

static RacketReport new_report(Heap *parent) {
    Heap *heap = heap_child(parent);
    RacketReport report = {
        .heap = heap,
        .task = heap_task(heap),
        .header = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN},
        .texts = {.heap = heap},
    };
    array_reserve(heap, &report.items, USUAL_ITEMS);
    (void)buffer_room(&report.texts, USUAL_TEXTS_SIZE);
    return report;
}

/* Returns the one character that stands for it: a newline if it held one. */
static inline char take_white_space(Text *gap) {
    char kept = ' ';
    while (gap->len && is_space(gap->ptr[0])) {
        if (gap->ptr[0] == '\n') {
            kept = '\n';
        }
        const char *end = gap->ptr + 1;
        size_t count = 0;
        do {
            count = first_bit(~chunk_equal(end, ' '));
            end += count;
        } while (count == CHUNK_SIZE && end < text_end(*gap));
        *gap = text_between(end < text_end(*gap) ? end : text_end(*gap), text_end(*gap));
    }
    return kept;
}

/* Copies up to the next white space, and returns how much. `out` has a chunk to spare. */
static inline size_t copy_word(char *out, Text gap) {
    size_t size = 0;
    while (size < gap.len && !is_space(gap.ptr[size])) {
        memcpy(out + size, gap.ptr + size, CHUNK_SIZE);
        size += first_bit(chunk_below(gap.ptr + size, ' ' + 1) & ~1U);
    }
    return size < gap.len ? size : gap.len;
}

/* Trims a token's gap, and makes each run of white space in it one character. */
static void add_squeezed(Buffer *buffer, Text gap) {
    char *start = buffer_room(buffer, gap.len + CHUNK_SIZE);
    char *out = start;
    for (;;) {
        char space = take_white_space(&gap);
        if (!gap.len) {
            break;
        }
        if (out != start) {
            *out++ = space;
        }
        size_t size = copy_word(out, gap);
        out += size;
        gap = text_from(gap, size);
    }
    buffer->len += (size_t)(out - start);
}

/* Its gap is what has been added to the report's texts from `gap_start` on. */
static RacketItem *add_item(RacketReport *report, RacketMarkKind kind, int64_t line,
                            size_t gap_start) {
    array_reserve(report->heap, &report->items, report->items.count + 1);
    RacketItem *item = &report->items.items[report->items.count++];
    item->kind = kind;
    item->line = line;
    item->gap_start = gap_start;
    item->gap_size = report->texts.len - gap_start;
    item->row = item->owner = NO_ID;
    item->name = item->source = NO_TEXT;
    item->follows_odd_text = item->is_doubtful = item->may_be_cut = false;
    return item;
}

static RacketItem *add_item_after(RacketReport *report, RacketMarkKind kind, int64_t line,
                                  Text gap) {
    size_t gap_start = report->texts.len;
    add_squeezed(&report->texts, gap);
    return add_item(report, kind, line, gap_start);
}

/* A line or two that somebody quotes is no report. */
static bool is_report(const RacketReport *report) {
    const RacketHeader *header = &report->header;
    if (!isnan(header->total)) {
        return report->has_title || !isnan(header->samples) || report->row_count;
    }
    return report->row_count && (report->items.count > 1 || !isnan(header->width));
}

/* `gap` is the text after the report's last mark. The caller releases the report. */
static void finish_report(Reading *reading, RacketReport *report, Text gap) {
    if (is_report(report)) {
        report->ends_in_word = !gap.len || !is_space(gap.ptr[gap.len - 1]);
        add_item_after(report, MARK_END, 0, gap);
        racket_read_table(report);
        racket_build_profile(report, reading_add_profile(reading, false));
    }
}

static void start_report(RacketReader *reader, const RacketToken *token) {
    finish_report(reader->reading, &reader->report, token->gap);
    heap_release(reader->report.heap);
    reader->report = new_report(reader->reading->scratch);
    reader->report.line = token->line;
}

/* An index that does not rise starts another report, which has lost its header. The caller lines
 * since the last rule are the new report's. */
static void start_headless_report(RacketReader *reader, const RacketToken *token) {
    RacketReport old = reader->report;
    size_t start = old.items.count;
    while (old.items.items[start - 1].kind == MARK_LINK) {
        start--;
    }
    if (old.items.items[start - 1].kind == MARK_ROW) {
        start = old.items.count;
    }
    reader->report = new_report(reader->reading->scratch);
    reader->report.line = token->line;
    if (start < old.items.count) {
        add_item(&reader->report, MARK_RULE, token->line, 0);
    }
    for (size_t i = start; i < old.items.count; i++) {
        RacketItem link = old.items.items[i];
        size_t gap_start = reader->report.texts.len;
        buffer_add(&reader->report.texts, (Text){old.texts.data + link.gap_start, link.gap_size});
        RacketItem *moved = add_item(&reader->report, link.kind, link.line, gap_start);
        memcpy(moved->figures, link.figures, sizeof link.figures);
    }
    old.items.count = start;
    finish_report(reader->reading, &old, token->gap);
    heap_release(old.heap);
}

static void read_table_mark(RacketReader *reader, const RacketToken *token) {
    RacketReport *report = &reader->report;
    const RacketMark *mark = &token->mark;
    if (mark->kind == MARK_RULE) {
        report->last_rule_width = mark->text.len;
    } else if (mark->kind == MARK_ROW) {
        int64_t index = (int64_t)mark->figures[FIGURE_INDEX];
        if (report->row_count && index <= reader->last_index) {
            start_headless_report(reader, token);
        }
        reader->last_index = index;
        report->row_count++;
    }
    if (!report->line) {
        report->line = token->line;
    }
    report->reflowed_count += token->is_reflowed && report->items.count;
    RacketItem *item = add_item_after(report, mark->kind, token->line, token->gap);
    memcpy(item->figures, mark->figures, sizeof item->figures);
}

/* Marks that came before the column heads were no part of the table. */
static void read_heads(RacketReader *reader, const RacketToken *token) {
    RacketReport *report = &reader->report;
    if (report->row_count || !isnan(report->header.width)) {
        start_report(reader, token);
    }
    report->items.count = 0;
    /* Racket prints the heads on several lines. */
    report->reflowed_count = !text_find_char(token->mark.text, '\n');
    report->header.width = token->mark.figures[0];
    if (!report->line) {
        report->line = token->line;
    }
}

static void read_header_line(RacketHeader *header, const RacketMark *mark) {
    const double *figure = mark->figures;
    if (mark->kind == MARK_TIME) {
        header->total = *figure++;
        header->cpu_time = *figure;
    } else if (mark->kind == MARK_SAMPLES) {
        header->samples = *figure++;
        header->interval = *figure;
    } else if (mark->kind == MARK_THREADS) {
        header->threads = *figure;
    } else {
        header->hide_self_pct = *figure++;
        header->hide_local_pct = *figure++;
        header->hidden = *figure++;
        header->functions = *figure;
    }
}

static void read_header_mark(RacketReader *reader, const RacketToken *token) {
    RacketReport *report = &reader->report;
    bool is_past_header = report->row_count || !isnan(report->header.width);
    bool is_second_time = token->mark.kind == MARK_TIME && !isnan(report->header.total);
    if (is_past_header || is_second_time || !report->line) {
        start_report(reader, token);
    }
    read_header_line(&report->header, &token->mark);
}

/* "[12] ...%) ...%)", which is how a row looks whatever its figures are. */
static bool holds_shape_of_row(Text line) {
    for (const char *at; (at = text_find_char(line, '['));) {
        line = text_between(at + 1, text_end(line));
        int64_t index = 0;
        if (take_unsigned(&line, &index) && text_take_prefix(&line, "] ")) {
            const char *share = text_find(line, "%)");
            return share && text_find(text_between(share + 1, text_end(line)), "%)");
        }
    }
    return false;
}

/* A row whose figures make no mark is left in the text before the next one. */
static void check_gap(const RacketReader *reader, const RacketToken *token) {
    bool is_in_table = is_table_mark(token->mark.kind) && token->mark.kind != MARK_HEADS &&
                       (reader->report.items.count || !isnan(reader->report.header.width));
    Text rest = token->gap;
    if (!is_in_table || !text_find_char(rest, '%')) {
        return;
    }
    int64_t number = token->gap_line;
    for (Text line; text_take_field(&rest, '\n', &line); number++) {
        task_step(reader->reading->task);
        if (holds_shape_of_row(line)) {
            task_fail_at(reader->reading->task, FAULT_ERROR, number,
                         "a figure in this row is no finite number, or is too large; the file is "
                         "damaged, so record it again or delete this line");
        }
    }
}

static void read_racket(Reading *reading) {
    RacketReader reader = {.reading = reading, .report = new_report(reading->scratch)};
    RacketScanner scanner = {.input = reading->input, .window = {.heap = reading->scratch}};
    for (;;) {
        RacketToken token;
        racket_next_token(&scanner, &token);
        check_gap(&reader, &token);
        switch (token.mark.kind) {
        case MARK_END:
            finish_report(reading, &reader.report, token.gap);
            return;
        case MARK_TITLE:
            start_report(&reader, &token);
            reader.report.has_title = true;
            break;
        case MARK_HEADS:
            read_heads(&reader, &token);
            break;
        case MARK_RULE:
        case MARK_ROW:
        case MARK_LINK:
            read_table_mark(&reader, &token);
            break;
        default:
            read_header_mark(&reader, &token);
        }
    }
}

const Format racket_format = {
    .name = "racket",
    .description = "The text report of Racket's profile library",
    .produced_by = "raco profile program.rkt > report.txt",
    .syntax = SYNTAX_REPORT,
    .bid = racket_bid,
    .signs = {"observed:", "Caller\n"},
    .read = read_racket,
};
