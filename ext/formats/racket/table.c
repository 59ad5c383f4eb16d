/* Between a row's figures and the next mark stand its name, its source and perhaps a callee's
 * name. Line ends part them where the report still has its own. Where it has not, the names that
 * the links spell and the shape of a source do. */
#include "formats/racket/report.h"
#include "formats/racket/source.h"

enum {
    ITEMS_PER_REFLOWED = 8 /* fewer than one in so many is an accident, and no reflowing */
};

typedef struct {
    Report *report;
    Item *items;
    size_t count; /* without the end */
    bool has_lines;
    bool lacks_rows; /* that links name */
} Table;

static Text gap_of(const Table *table, const Item *item) {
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

static void join_lines(Table *table, Text text) {
    char *texts = table->report->texts.data;
    for (const char *newline; (newline = text_find_char(text, '\n'));) {
        texts[newline - texts] = ' ';
        text = text_between(newline, text_end(text));
    }
}

/* The indexes of the rows rise, and by one unless some are left out. */
static uint32_t find_row(const Item *items, const IdArray *rows, int64_t index) {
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

static void clear_findings(Item *item) {
    item->row = item->owner = NO_ID;
    item->name = item->source = NO_TEXT;
    item->follows_odd_text = item->is_doubtful = item->may_be_cut = false;
}

static void find_rows(Table *table) {
    Item *items = table->items;
    IdArray rows = {0};
    array_reserve(table->report->heap, &rows, table->report->row_count);
    for (uint32_t i = 0; i <= table->count; i++) {
        task_step(heap_task(table->report->heap));
        clear_findings(&items[i]);
        if (items[i].kind == MARK_ROW) {
            items[i].row = i;
            array_append(table->report->heap, &rows, i);
        }
    }
    for (size_t i = 0; i < table->count; i++) {
        task_step(heap_task(table->report->heap));
        if (items[i].kind == MARK_LINK) {
            items[i].row = find_row(items, &rows, item_index(&items[i]));
            table->lacks_rows |= items[i].row == NO_ID;
        }
    }
}

/* `text` is what stands before the item's mark and belongs to no row. A link's name counts for its
 * function only if the function's row starts with it. */
static void read_lead(Table *table, Item *item, Text text) {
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
    Item *row = &table->items[item->row];
    Text row_text = gap_of(table, row + 1);
    if (row_text.len > name.len && is_space(row_text.ptr[name.len]) &&
        text_equal(text_head(row_text, name.len), name)) {
        row->name = row->name.len > name.len ? row->name : text_head(row_text, name.len);
    } else {
        item->follows_odd_text = true;
    }
}

/* A mail program moves the last word of a long row to a line of its own. */
static size_t size_by_lines(Table *table, Text text) {
    Text line = first_line(text);
    if (racket_ends_with_source(line)) {
        return line.len;
    }
    if (line.len == text.len) {
        return 0;
    }
    Text moved = first_line(text_from(text, line.len + 1));
    Text both = text_between(text.ptr, text_end(moved));
    if (text_find_char(moved, ' ') || !racket_ends_with_source(both)) {
        return 0;
    }
    join_lines(table, both);
    return both.len;
}

static size_t size_by_words(const Table *table, const Item *row, Text text) {
    const Item *next = row + 1;
    Text callee =
        next->kind == MARK_LINK && next->row != NO_ID ? table->items[next->row].name : NO_TEXT;
    if (callee.len && text.len > callee.len + row->name.len) {
        Text before = text_head(text, text.len - callee.len);
        if (text_equal(text_from(text, before.len), callee) && text_take_suffix(&before, " ") &&
            racket_ends_with_source(before)) {
            return before.len;
        }
    }
    return racket_row_size(text, row->name.len);
}

/* Leaves the name and source together in `source`, since a later link may yet spell the name. */
static void find_end_of_row(Table *table, Item *row) {
    Item *next = row + 1;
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
                      !racket_source_is_surely_whole(row->source);
    if (row->may_be_cut && !racket_ends_with_place(row->source)) {
        row->source = NO_TEXT;
    }
}

static void part_name_from_source(Item *row) {
    Text text = row->source;
    if (text.len <= row->name.len) {
        row->source = NO_TEXT;
        return;
    }
    if (!row->name.len) {
        row->name = text_head(text, racket_guess_name_size(text));
    }
    row->source = text_from(text, row->name.len + 1);
}

static bool names_missing_row(const Item *item) {
    return item->kind == MARK_LINK && item->row == NO_ID && item->name.len;
}

/* No row vouches for these names, so the shortest does: any other has odd text before it. */
static void compare_names_of_missing_rows(const Table *table) {
    Item *items = table->items;
    IdMap shortest = {0};
    for (uint32_t i = 0; i < table->count; i++) {
        task_step(heap_task(table->report->heap));
        if (names_missing_row(&items[i])) {
            uint32_t *best =
                id_map_at(table->report->heap, &shortest, (uint64_t)item_index(&items[i]));
            if (*best == NO_ID || items[i].name.len < items[*best].name.len) {
                *best = i;
            }
        }
    }
    for (size_t i = 0; i < table->count; i++) {
        task_step(heap_task(table->report->heap));
        if (names_missing_row(&items[i])) {
            Text name = items[id_map_get(&shortest, (uint64_t)item_index(&items[i]))].name;
            items[i].follows_odd_text |= !text_equal(items[i].name, name);
            items[i].name = name;
        }
    }
}

/* Gives the row the links on one side of it. Between two rows with no rule, a link could belong to
 * either, and so gets neither. */
static void claim_links(Table *table, uint32_t row, ptrdiff_t step) {
    Item *items = table->items;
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
static void distrust_first_name(const Table *table) {
    Item *first = table->items;
    if (!table->has_lines && isnan(table->report->header.width) && first->kind == MARK_LINK) {
        first->name = NO_TEXT;
    }
}

void racket_read_table(Report *report) {
    Table table = {report, report->items.items, report->items.count - 1, true, false};
    Item *items = table.items;
    if (report->reflowed_count * ITEMS_PER_REFLOWED > table.count) {
        table.has_lines = false;
        join_lines(&table, buffer_text(&report->texts));
    }
    find_rows(&table);
    for (size_t i = 0; i < table.count; i++) {
        task_step(heap_task(report->heap));
        if (i == 0 || items[i - 1].kind != MARK_ROW) {
            read_lead(&table, &items[i], gap_of(&table, &items[i]));
        }
    }
    for (size_t i = 0; i < table.count; i++) {
        task_step(heap_task(report->heap));
        if (items[i].kind == MARK_ROW) {
            find_end_of_row(&table, &items[i]);
        }
    }
    if (table.lacks_rows) {
        compare_names_of_missing_rows(&table);
    }
    for (uint32_t i = 0; i < table.count; i++) {
        task_step(heap_task(report->heap));
        if (items[i].kind == MARK_ROW) {
            part_name_from_source(&items[i]);
            claim_links(&table, i, -1);
            claim_links(&table, i, 1);
        }
    }
    distrust_first_name(&table);
}
