/* All that shows a text report to be less than what Racket printed. */
#include <inttypes.h>

#include "base/number.h"
#include "formats/racket/report.h"

enum {
    EMPTY_TABLE_WIDTH = 36 /* a table with rows is wider */
};

/* Time can pass with no frame in any sample, so time alone promises no rows. */
static bool should_have_rows(const Report *report) {
    const Header *header = &report->header;
    bool stops_in_rule = report->ends_in_word && !array_last(&report->items).gap_size;
    return header->width > EMPTY_TABLE_WIDTH ||
           (stops_in_rule && header->total > 0 && isnan(header->hidden));
}

static void check_header(const Report *report, Profile *profile) {
    const Header *header = &report->header;
    bool is_incomplete = isnan(header->samples) || !(header->width >= EMPTY_TABLE_WIDTH);
    if (isnan(header->total)) {
        profile_warn(profile, report->line,
                     "the report has no header; its total is unknown, and percentages are as "
                     "printed");
    } else if (is_incomplete && !report->row_count) {
        profile_lose(
            profile, report->line,
            "the report's header is incomplete, and no rows follow; its functions are missing");
    } else if (is_incomplete) {
        profile_warn(profile, report->line,
                     "the report's header is incomplete; what it would say is unknown");
    } else if (!report->row_count && should_have_rows(report)) {
        profile_lose(profile, report->line,
                     "the report has no rows below its header; its functions are missing");
    }
}

/* Returns the item after the last block. What follows from there is text around the report. */
static const Item *end_of_table(const Report *report) {
    const Item *end = &array_last(&report->items);
    while (end[-1].kind != MARK_ROW) {
        end--;
    }
    while (end->kind == MARK_LINK) {
        end++;
    }
    return end->kind == MARK_RULE ? end + 1 : end;
}

static void check_row(Profile *profile, const Item *row, int64_t last_index) {
    if (item_index(row) > last_index + 1) {
        profile_lose(profile, row->line,
                     "blocks before [%" PRId64 "] are left out; their functions are missing",
                     item_index(row));
    }
    if (!row->source.len) {
        profile_lose(profile, row->line, "the row of [%" PRId64 "] is cut short; it is left out",
                     item_index(row));
    }
    if (row->figures[ROW_SELF] > row->figures[ROW_TOTAL]) {
        profile_warn(profile, row->line,
                     "the self time of [%" PRId64 "] is above its total; one of them is wrong",
                     item_index(row));
    }
}

/* `end` follows a rule. The text stops inside that rule, or inside the next block's row. */
static bool stops_in_next_block(const Report *report, const Item *end, int64_t last_index) {
    if (end->kind != MARK_END) {
        return false;
    }
    if (!end->gap_size) {
        return report->ends_in_word && (double)report->last_rule_width < report->header.width;
    }
    Text rest = {report->texts.data + end->gap_start, end->gap_size};
    int64_t index = 0;
    return text_take_prefix(&rest, "[") &&
           (!rest.len || (take_unsigned(&rest, &index) && index == last_index + 1));
}

/* NAN if the header does not say. */
static double promised_rows(const Report *report) {
    return report->header.functions - report->header.hidden;
}

static void report_missing_rule(const Report *report, Profile *profile, int64_t line) {
    if (promised_rows(report) == (double)report->row_count) {
        profile_warn(profile, line, "the report has no closing rule, but all its rows");
    } else {
        profile_lose(profile, line,
                     "the report has no closing rule, so it is cut off; what came after this line "
                     "is missing");
    }
}

static void check_table(const Report *report, Profile *profile) {
    const Item *end = end_of_table(report);
    int64_t last_index = 0;
    bool block_has_row = false;
    for (const Item *item = report->items.items; item != end; item++) {
        task_step(heap_task(report->heap));
        bool is_in_report = last_index || !isnan(report->header.width);
        if (item->follows_odd_text && is_in_report) {
            profile_warn(profile, item->line,
                         "text that is no part of the report comes before this; it is passed over");
        }
        if (item->kind == MARK_ROW) {
            if (block_has_row) {
                profile_lose(profile, item->line,
                             "no rule parts this row from the one before; the caller and callee "
                             "lines between them are left out");
            }
            check_row(profile, item, last_index);
            last_index = item_index(item);
        }
        block_has_row = item->kind == MARK_LINK ? block_has_row : item->kind == MARK_ROW;
    }
    bool starts_block = end->kind == MARK_LINK && end->row != NO_ID && !end->follows_odd_text;
    if (end[-1].kind != MARK_RULE || starts_block || stops_in_next_block(report, end, last_index)) {
        report_missing_rule(report, profile, end[-1].line);
    }
}

void racket_warn_of_damage(const Report *report, Profile *profile, const Item *lone_link) {
    check_header(report, profile);
    if (report->row_count) {
        check_table(report, profile);
    }
    double shown = promised_rows(report);
    if (!isnan(shown) && shown != (double)report->row_count) {
        profile_note(profile, (double)report->row_count < shown, report->line,
                     "the header promises %" PRId64 " functions, but there are %zu; this is not "
                     "the report as it was printed",
                     (int64_t)shown, report->row_count);
    }
    if (lone_link) {
        profile_lose(profile, lone_link->line,
                     "the block of [%" PRId64 "] is missing or lacks this call; such edges are "
                     "weighed from one end only",
                     item_index(lone_link));
    }
}
