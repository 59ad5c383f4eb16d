/* Where a text report starts. That shows the log's prefix, so it is on a line that only Racket has
 * written. */
#include "formats/racket/racket.h"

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

static bool is_followed_by_samples(Text text, const RacketMark *time) {
    Text after = text_between(text_end(time->text), text_end(text));
    RacketMark next;
    return racket_find_mark(after, text_end(text_head(after, LONGEST_HEADER)), &next) &&
           next.kind == MARK_SAMPLES;
}

/* The total time, with the title before it or the number of samples after it. */
static Bid bid_on_header(Text head) {
    Text rest = head;
    for (const char *at; (at = text_find(rest, "observed:"));) {
        Text around = text_between(text_before(rest, at, LONGEST_MARK).ptr, text_end(head));
        rest = text_between(at + 1, text_end(head));
        for (RacketMark mark; racket_find_mark(around, at, &mark);) {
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
static Bid bid_at_row(Text head, const RacketMark *row, const char *end_of_last) {
    const char *line = text_last_line(text_between(head.ptr, row->text.ptr)).ptr;
    const char *start = end_of_last > line ? line : with_indentation(head, row->text.ptr);
    return (Bid){BID_FAIR, start, head.ptr};
}

/* An excerpt: a row next to another part of a table. */
static Bid bid_on_rows(Text head) {
    if (!text_find(head, "%)")) {
        return NO_BID;
    }
    RacketMark last = {.kind = MARK_END, .text = text_head(head, 0)};
    const char *end_of_second_last = head.ptr;
    for (RacketMark mark;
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

Bid racket_bid(const Probe *probe) {
    Text head = probe->head;
    Bid heads = bid_on_heads(head);
    Bid header = bid_on_header(heads.start ? text_between(head.ptr, heads.start) : head);
    if (header.start) {
        return header;
    }
    return heads.start ? heads : bid_on_rows(head);
}
