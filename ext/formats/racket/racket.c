/* The text report of Racket's `profile`: where each report in a file starts and ends. */
#include "base/number.h"
#include "base/word.h"
#include "formats/racket/report.h"
#include "formats/racket/scan.h"

enum {
    USUAL_ITEMS = 256,
    USUAL_TEXTS_SIZE = 8 * KIB,
};

typedef struct {
    Reading *reading;
    Report report;
    int64_t last_index; /* of the report's rows */
} Reader;

static Report new_report(Heap *parent) {
    Heap *heap = heap_child(parent);
    Report report = {
        .heap = heap,
        .header = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN},
        .texts = {.heap = heap},
    };
    array_reserve(heap, &report.items, USUAL_ITEMS);
    (void)buffer_room(&report.texts, USUAL_TEXTS_SIZE);
    return report;
}

/* Returns the one character that stands for it: a newline if it held one. */
static char take_white_space(Text *text) {
    char kept = ' ';
    while (text->len && is_space(text->ptr[0])) {
        if (text->ptr[0] == '\n') {
            kept = '\n';
        }
        *text = text_from(*text, 1);
        (void)text_take_run(text, ' ');
    }
    return kept;
}

/* Copies up to the next white space, and returns how much. `out` has room for all of `text`. */
static size_t copy_word(char *out, Text text) {
    size_t size = 0;
    Word flags = 0;
    while (text.len - size >= WORD_SIZE && !flags) {
        memcpy(out + size, text.ptr + size, WORD_SIZE);
        flags = flag_below(word_at(text.ptr + size), ' ' + 1);
        size += flags ? first_flagged(flags) : WORD_SIZE;
    }
    for (; size < text.len && !is_space(text.ptr[size]); size++) {
        out[size] = text.ptr[size];
    }
    return size;
}

/* Trims the text, and makes each run of white space in it one character. */
static void add_squeezed(Buffer *buffer, Text text) {
    char *start = buffer_room(buffer, text.len);
    char *out = start;
    for (;;) {
        char space = take_white_space(&text);
        if (!text.len) {
            break;
        }
        if (out != start) {
            *out++ = space;
        }
        size_t size = copy_word(out, text);
        out += size;
        text = text_from(text, size);
    }
    buffer->len += (size_t)(out - start);
}

static Item *add_item(Report *report, MarkKind kind, int64_t line, Text gap) {
    array_reserve(report->heap, &report->items, report->items.count + 1);
    Item *item = &report->items.items[report->items.count++];
    item->kind = kind;
    item->line = line;
    item->gap_start = report->texts.len;
    add_squeezed(&report->texts, gap);
    item->gap_size = report->texts.len - item->gap_start;
    return item;
}

/* A line or two that somebody quotes is no report. */
static bool is_report(const Report *report) {
    const Header *header = &report->header;
    if (!isnan(header->total)) {
        return report->has_title || !isnan(header->samples) || report->row_count;
    }
    return report->row_count && (report->items.count > 1 || !isnan(header->width));
}

/* `gap` is the text after the report's last mark. The caller releases the report. */
static void finish_report(Reading *reading, Report *report, Text gap) {
    if (is_report(report)) {
        report->ends_in_word = !gap.len || !is_space(gap.ptr[gap.len - 1]);
        add_item(report, MARK_END, 0, gap);
        racket_read_table(report);
        racket_build_profile(report, reading_add_profile(reading, false));
    }
}

static void start_report(Reader *reader, const Token *token) {
    finish_report(reader->reading, &reader->report, token->gap);
    heap_release(reader->report.heap);
    reader->report = new_report(reader->reading->scratch);
    reader->report.line = token->line;
}

/* An index that does not rise starts another report, which has lost its header. The caller lines
 * since the last rule are the new report's. */
static void start_headless_report(Reader *reader, const Token *token) {
    Report old = reader->report;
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
        add_item(&reader->report, MARK_RULE, token->line, text_of(""));
    }
    for (size_t i = start; i < old.items.count; i++) {
        Item link = old.items.items[i];
        Text gap = {old.texts.data + link.gap_start, link.gap_size};
        Item *moved = add_item(&reader->report, link.kind, link.line, gap);
        memcpy(moved->figures, link.figures, sizeof link.figures);
    }
    old.items.count = start;
    finish_report(reader->reading, &old, token->gap);
    heap_release(old.heap);
}

static void read_table_mark(Reader *reader, const Token *token) {
    Report *report = &reader->report;
    const Mark *mark = &token->mark;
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
    Item *item = add_item(report, mark->kind, token->line, token->gap);
    memcpy(item->figures, mark->figures, sizeof item->figures);
}

/* Marks that came before the column heads were no part of the table. */
static void read_heads(Reader *reader, const Token *token) {
    Report *report = &reader->report;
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

static void read_header_line(Header *header, const Mark *mark) {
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

static void read_header_mark(Reader *reader, const Token *token) {
    Report *report = &reader->report;
    bool is_past_header = report->row_count || !isnan(report->header.width);
    bool is_second_time = token->mark.kind == MARK_TIME && !isnan(report->header.total);
    if (is_past_header || is_second_time || !report->line) {
        start_report(reader, token);
    }
    read_header_line(&report->header, &token->mark);
}

static bool is_table_mark(MarkKind kind) {
    return kind == MARK_HEADS || kind == MARK_RULE || kind == MARK_LINK || kind == MARK_ROW;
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
static void check_gap(const Reader *reader, const Token *token) {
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
    Reader reader = {.reading = reading, .report = new_report(reading->scratch)};
    Scanner scanner = {.input = reading->input, .window = {.heap = reading->scratch}};
    for (;;) {
        Token token;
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

/* The bid. Its start shows the log's prefix, so it is on a line that only Racket has written. */

#define TITLE "Profiling results"
#define UNDERLINE "-----------------"

enum {
    LONGEST_HEADER = 768, /* three lines, each with a log's prefix */
    LONGEST_MARK = 64,    /* before the words or signs by which it is found */
};

static Text text_before(Text text, const char *place, size_t most) {
    size_t size = (size_t)(place - text.ptr);
    return text_between(size > most ? place - most : text.ptr, place);
}

static const char *with_indentation(Text text, const char *place) {
    while (place > text.ptr && place[-1] == ' ') {
        place--;
    }
    return place;
}

static const char *find_last(Text text, const char *needle) {
    const char *last = NULL;
    for (const char *at; (at = text_find(text, needle)); last = at) {
        text = text_between(at + 1, text_end(text));
    }
    return last;
}

/* The program's own output may run into the title, so the line below it is the better start. */
static Bid bid_at_title(Text head, const char *title, const char *time) {
    const char *underline = find_last(text_between(title, time), UNDERLINE);
    const char *below = underline ? underline : time;
    const char *start = text_find_char(text_between(title, below), '\n') ? below : title;
    return (Bid){BID_STRONG, with_indentation(head, start), title};
}

static bool is_followed_by_samples(Text text, const Mark *time) {
    Text after = text_between(text_end(time->text), text_end(text));
    Mark next;
    return racket_find_mark(after, text_end(text_head(after, LONGEST_HEADER)), &next) &&
           next.kind == MARK_SAMPLES;
}

/* The total time, with the title before it or the number of samples after it. */
static Bid bid_on_header(Text head) {
    Text rest = head;
    for (const char *at; (at = text_find(rest, "observed:"));) {
        Text around = text_between(text_before(rest, at, LONGEST_MARK).ptr, text_end(head));
        rest = text_between(at + 1, text_end(head));
        for (Mark mark; racket_find_mark(around, at, &mark);) {
            around = text_between(text_end(mark.text), text_end(head));
            if (mark.kind != MARK_TIME) {
                continue;
            }
            const char *title = find_last(text_before(head, mark.text.ptr, LONGEST_HEADER), TITLE);
            if (title) {
                return bid_at_title(head, title, mark.text.ptr);
            }
            if (is_followed_by_samples(head, &mark)) {
                return bid_at(BID_STRONG, with_indentation(head, mark.text.ptr));
            }
        }
    }
    return NO_BID;
}

/* The column heads, on their own lines. */
static Bid bid_on_heads(Text head) {
    const char *name = text_find(head, "Name+src");
    const char *caller =
        name ? find_last(text_before(head, name, LONGEST_HEADER), "        Caller") : NULL;
    if (!caller || !text_find_char(text_between(caller, name), '\n')) {
        return NO_BID;
    }
    return bid_at(BID_STRONG, with_indentation(head, caller));
}

/* A row that shares its line with the mark before it shows no prefix. */
static Bid bid_at_row(Text head, const Mark *row, const char *end_of_last) {
    const char *newline = text_find_last_char(text_between(head.ptr, row->text.ptr), '\n');
    const char *line = newline ? newline + 1 : head.ptr;
    const char *start = end_of_last > line ? line : with_indentation(head, row->text.ptr);
    return (Bid){BID_FAIR, start, head.ptr};
}

/* An excerpt: a row next to another part of a table. */
static Bid bid_on_rows(Text head) {
    if (!text_find(head, "%)")) {
        return NO_BID;
    }
    Mark last = {.kind = MARK_END, .text = text_head(head, 0)};
    const char *end_of_second_last = head.ptr;
    for (Mark mark;
         racket_find_mark(text_between(text_end(last.text), text_end(head)), text_end(head), &mark);
         last = mark) {
        if (last.kind == MARK_ROW && is_table_mark(mark.kind)) {
            return bid_at_row(head, &last, end_of_second_last);
        }
        if (mark.kind == MARK_ROW && is_table_mark(last.kind)) {
            return bid_at_row(head, &mark, text_end(last.text));
        }
        end_of_second_last = text_end(last.text);
    }
    return NO_BID;
}

static Bid bid_racket(const Probe *probe) {
    Text head = probe->head;
    Bid heads = bid_on_heads(head);
    Bid header = bid_on_header(heads.start ? text_between(head.ptr, heads.start) : head);
    if (header.start) {
        return header;
    }
    return heads.start ? heads : bid_on_rows(head);
}

const Format racket_format = {
    .name = "racket",
    .description = "The text report of Racket's profile library",
    .produced_by = "raco profile program.rkt > report.txt",
    .syntax = SYNTAX_REPORT,
    .bid = bid_racket,
    .signs = {"observed:", "Name+src"},
    .read = read_racket,
};
