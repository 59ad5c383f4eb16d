/* Between a row's figures and the next mark stand its name, its source and perhaps a callee's
 * name. Line ends part them where the report still has its own. Where it has not, the names that
 * the links spell and the shape of a source do. */
#include "base/number.h"
#include "base/utf8.h"
#include "formats/racket/racket.h"
#include "model/place.h"

/* The shape of a row's "name source". Its words are parted by single spaces. */

#define NO_SOURCE "(unknown source)"

enum {
    ROW_WIDTH = 50, /* what sources are cut to fit, unless #:truncate-source says otherwise */
};

static size_t width_of(Text text) {
    size_t width = 0;
    for (size_t i = 0; i < text.len && width <= ROW_WIDTH; i++) {
        width += !utf8_is_continuation(text.ptr[i]);
    }
    return width;
}

/* What is left of a source when the name takes nearly all the room: "...", "...2:14", "...ce)". */
static bool is_stub(Text word) {
    if (!text_take_prefix(&word, CUT)) {
        return false;
    }
    if (is_tail_of(word, text_of(NO_SOURCE))) {
        return true;
    }
    while (word.len && (is_digit(word.ptr[0]) || text_find_char(text_of(":#f"), word.ptr[0]))) {
        word = text_from(word, 1);
    }
    return !word.len;
}

typedef enum {
    ENDS_NOT,
    ENDS_PERHAPS,
    ENDS_SOURCE,
} RowEnding;

static RowEnding ending_of(Text text) {
    Text before = text;
    Text word = text_take_last_word(&before);
    Place place;
    if (!before.len) {
        return ENDS_NOT;
    }
    if (parse_place(word, &place) || text_is(word, "source)")) {
        return ENDS_SOURCE;
    }
    if (!is_stub(word)) {
        return ENDS_NOT;
    }
    if (width_of(text) >= ROW_WIDTH) {
        return ENDS_SOURCE;
    }
    /* Errortrace's names end like this: "(map ...)". */
    return text_is(word, CUT ")") ? ENDS_NOT : ENDS_PERHAPS;
}

/* True if `text` is a name and then a source. */
static bool ends_with_source(Text text) {
    return ending_of(text) != ENDS_NOT;
}

/* The same, and the source has its line and column, or its position. */
static bool ends_with_place(Text text) {
    Place place;
    return parse_place(text_take_last_word(&text), &place);
}

/* True if no longer source could have been cut to this one. */
static bool source_is_surely_whole(Text text) {
    bool fills_row = width_of(text) == ROW_WIDTH && text_find(text, " " CUT);
    return ending_of(text) == ENDS_SOURCE && (!is_digit(text.ptr[text.len - 1]) || fills_row);
}

/* The length of the "name source" that `text` starts with, or 0. `name_size` is 0 if unknown. */
static size_t row_size(Text text, size_t name_size) {
    size_t possible_size = 0;
    for (Text rest = text_from(text, name_size); text_take_word(&rest).len;) {
        size_t size = text.len - rest.len;
        RowEnding ending = ending_of(text_head(text, size));
        if (ending == ENDS_SOURCE) {
            return size;
        }
        if (ending == ENDS_PERHAPS && !possible_size) {
            possible_size = size;
        }
    }
    return possible_size;
}

static bool starts_path(Text word) {
    if (text_starts_with(word, CUT)) {
        return !text_starts_with(word, CUT ")");
    }
    bool has_drive = is_letter(word.ptr[0]) && text_starts_with(text_from(word, 1), ":\\");
    return has_drive || text_starts_with(word, "\\\\") || (word.ptr[0] == '/' && word.len > 1);
}

/* For a row that no caller or callee line spells. */
static size_t guess_name_size(Text row) {
    Text rest = row;
    if (text_take_suffix(&rest, " " NO_SOURCE)) {
        return rest.len;
    }
    size_t size = text_take_word(&rest).len;
    for (Text word; (word = text_take_word(&rest)).len;) {
        size = (size_t)(word.ptr - row.ptr) - 1;
        if (starts_path(word) || text_starts_with(word, "unsaved-editor")) {
            break;
        }
    }
    return size;
}

/* The table. */

enum {
    ITEMS_PER_REFLOWED = 8 /* fewer than one in so many is an accident, and no reflowing */
};

typedef struct {
    RacketReport *report;
    RacketItem *items;
    size_t count; /* without the end */
    bool has_lines;
    bool lacks_rows; /* that links name */
} RacketTable;

static Text gap_of(const RacketTable *table, const RacketItem *item) {
    return (Text){table->report->texts.data + item->gap_start, item->gap_size};
}

static Text first_line(Text text) {
    const char *newline = text_find_char(text, '\n');
    return newline ? text_between(text.ptr, newline) : text;
}

static Text last_line(Text text) {
    for (const char *newline; (newline = text_find_char(text, '\n'));) {
        text = text_between(newline + 1, text_end(text));
    }
    return text;
}

static void join_lines(RacketTable *table, Text text) {
    char *texts = table->report->texts.data;
    for (const char *newline; (newline = text_find_char(text, '\n'));) {
        texts[newline - texts] = ' ';
        text = text_between(newline, text_end(text));
    }
}

/* The indexes of the rows rise, and by one unless some are left out. */
static uint32_t find_row(const RacketItem *items, const IdArray *rows, int64_t index) {
    size_t low = 0;
    size_t high = rows->count;
    size_t guess = index > 0 && index <= (int64_t)high ? (size_t)index - 1 : high / 2;
    for (; low < high; guess = low + (high - low) / 2) {
        int64_t found = item_index(&items[rows->items[guess]]);
        if (found == index) {
            return rows->items[guess];
        }
        if (found < index) {
            low = guess + 1;
        } else {
            high = guess;
        }
    }
    return NO_ID;
}

static void find_rows(RacketTable *table) {
    RacketItem *items = table->items;
    IdArray rows = {0};
    array_reserve(table->report->heap, &rows, table->report->row_count);
    for (uint32_t i = 0; i < table->count; i++) {
        task_step(table->report->task);
        if (items[i].kind == MARK_ROW) {
            items[i].row = i;
            array_append(table->report->heap, &rows, i);
        }
    }
    for (size_t i = 0; i < table->count; i++) {
        task_step(table->report->task);
        if (items[i].kind == MARK_LINK) {
            items[i].row = find_row(items, &rows, item_index(&items[i]));
            table->lacks_rows |= items[i].row == NO_ID;
        }
    }
}

/* `text` is what stands before the item's mark and belongs to no row. A link's name counts for its
 * function only if the function's row starts with it. */
static void read_lead(RacketTable *table, RacketItem *item, Text text) {
    if (item->kind != MARK_LINK) {
        item->follows_odd_text = text.len > 0;
        return;
    }
    Text name = last_line(text);
    item->name = name;
    item->follows_odd_text = name.len < text.len || !name.len;
    if (item->row == NO_ID || !name.len) {
        return;
    }
    RacketItem *row = &table->items[item->row];
    Text row_text = gap_of(table, row + 1);
    if (row_text.len > name.len && is_space(row_text.ptr[name.len]) &&
        text_equal(text_head(row_text, name.len), name)) {
        row->name = row->name.len > name.len ? row->name : text_head(row_text, name.len);
    } else {
        item->follows_odd_text = true;
    }
}

/* A mail program moves the last word of a long row to a line of its own. */
static size_t size_by_lines(RacketTable *table, Text text) {
    Text line = first_line(text);
    if (ends_with_source(line)) {
        return line.len;
    }
    if (line.len == text.len) {
        return 0;
    }
    Text moved = first_line(text_from(text, line.len + 1));
    Text both = text_between(text.ptr, text_end(moved));
    if (text_find_char(moved, ' ') || !ends_with_source(both)) {
        return 0;
    }
    join_lines(table, both);
    return both.len;
}

static size_t size_by_words(const RacketTable *table, const RacketItem *row, Text text) {
    const RacketItem *next = row + 1;
    Text callee =
        next->kind == MARK_LINK && next->row != NO_ID ? table->items[next->row].name : NO_TEXT;
    if (callee.len && text.len > callee.len + row->name.len) {
        Text before = text_head(text, text.len - callee.len);
        if (text_equal(text_from(text, before.len), callee) && text_take_suffix(&before, " ") &&
            ends_with_source(before)) {
            return before.len;
        }
    }
    return row_size(text, row->name.len);
}

/* Leaves the name and source together in `source`, since a later link may yet spell the name. */
static void find_end_of_row(RacketTable *table, RacketItem *row) {
    RacketItem *next = row + 1;
    Text text = gap_of(table, next);
    size_t size = table->has_lines ? size_by_lines(table, text) : size_by_words(table, row, text);
    row->source = text_head(text, size);
    if (size) {
        read_lead(table, next, text_trim_start(text_from(text, size)));
    } else if (table->has_lines) {
        read_lead(table, next, text_trim_start(text_from(text, first_line(text).len)));
    } else {
        next->follows_odd_text = true;
    }
    row->may_be_cut = size == text.len && next->kind == MARK_END && table->report->ends_in_word &&
                      !source_is_surely_whole(row->source);
    if (row->may_be_cut && !ends_with_place(row->source)) {
        row->source = NO_TEXT;
    }
}

static void part_name_from_source(RacketItem *row) {
    Text text = row->source;
    if (text.len <= row->name.len) {
        row->source = NO_TEXT;
        return;
    }
    if (!row->name.len) {
        row->name = text_head(text, guess_name_size(text));
    }
    row->source = text_from(text, row->name.len + 1);
}

static bool names_missing_row(const RacketItem *item) {
    return item->kind == MARK_LINK && item->row == NO_ID && item->name.len;
}

/* No row vouches for these names, so the shortest does: any other has odd text before it. */
static void compare_names_of_missing_rows(const RacketTable *table) {
    RacketItem *items = table->items;
    IdMap shortest = {0};
    for (uint32_t i = 0; i < table->count; i++) {
        task_step(table->report->task);
        if (names_missing_row(&items[i])) {
            uint32_t *best =
                id_map_at(table->report->heap, &shortest, (uint64_t)item_index(&items[i]));
            if (*best == NO_ID || items[i].name.len < items[*best].name.len) {
                *best = i;
            }
        }
    }
    for (size_t i = 0; i < table->count; i++) {
        task_step(table->report->task);
        if (names_missing_row(&items[i])) {
            Text name = items[id_map_get(&shortest, (uint64_t)item_index(&items[i]))].name;
            items[i].follows_odd_text |= !text_equal(items[i].name, name);
            items[i].name = name;
        }
    }
}

/* Gives the row the links on one side of it. Between two rows with no rule, a link could belong to
 * either, and so gets neither. */
static void claim_links(RacketTable *table, uint32_t row, ptrdiff_t step) {
    RacketItem *items = table->items;
    ptrdiff_t end = (ptrdiff_t)row + step;
    while (end >= 0 && items[end].kind == MARK_LINK) {
        end += step;
    }
    if (end >= 0 && items[end].kind == MARK_ROW) {
        return;
    }
    bool is_doubtful = false;
    for (ptrdiff_t i = (ptrdiff_t)row + step; i != end; i += step) {
        is_doubtful |= items[step > 0 ? i : i + 1].follows_odd_text;
        items[i].owner = row;
        items[i].is_doubtful = is_doubtful;
    }
}

/* Without line ends, nothing shows where the first name of an excerpt starts. */
static void distrust_first_name(const RacketTable *table) {
    RacketItem *first = table->items;
    if (!table->has_lines && isnan(table->report->header.width) && first->kind == MARK_LINK) {
        first->name = NO_TEXT;
    }
}

void racket_read_table(RacketReport *report) {
    RacketTable table = {report, report->items.items, report->items.count - 1, true, false};
    RacketItem *items = table.items;
    if (report->reflowed_count * ITEMS_PER_REFLOWED > table.count) {
        table.has_lines = false;
        join_lines(&table, buffer_text(&report->texts));
    }
    find_rows(&table);
    for (size_t i = 0; i < table.count; i++) {
        task_step(report->task);
        if (i == 0 || items[i - 1].kind != MARK_ROW) {
            read_lead(&table, &items[i], gap_of(&table, &items[i]));
        }
    }
    for (size_t i = 0; i < table.count; i++) {
        task_step(report->task);
        if (items[i].kind == MARK_ROW) {
            find_end_of_row(&table, &items[i]);
        }
    }
    if (table.lacks_rows) {
        compare_names_of_missing_rows(&table);
    }
    for (uint32_t i = 0; i < table.count; i++) {
        task_step(report->task);
        if (items[i].kind == MARK_ROW) {
            part_name_from_source(&items[i]);
            claim_links(&table, i, -1);
            claim_links(&table, i, 1);
        }
    }
    distrust_first_name(&table);
}
