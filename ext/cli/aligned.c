/* A grid in columns. On a terminal it is made to fit, and no number is ever cut. */
#include <locale.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "base/number.h"
#include "base/utf8.h"
#include "cli/grid.h"

enum {
    GAP = 2,
    USUAL_SCREEN_WIDTH = 80,
    READABLE_PLACE_WIDTH = 14,
    READABLE_NAME_WIDTH = 24,
    LEAST_TEXT_WIDTH = 8,
};

static const char ELLIPSIS[] = "…";

/* Output is UTF-8 in any locale, and wcwidth knows its characters only in such a one. */
static void learn_widths(void) {
    if (!setlocale(LC_CTYPE, "C.UTF-8")) {
        (void)setlocale(LC_CTYPE, "en_US.UTF-8");
    }
}

static size_t take_character_width(Text *text) {
    int width = wcwidth((wchar_t)utf8_decode(utf8_take_character(text)));
    return width < 0 ? 1 : (size_t)width;
}

static size_t width_of(Text text) {
    size_t width = 0;
    while (text.len) {
        width += take_character_width(&text);
    }
    return width;
}

static size_t screen_width(int terminal) {
    int64_t columns = 0;
    if (parse_unsigned(text_of(getenv("COLUMNS")), &columns) && columns > 0) {
        return (size_t)columns;
    }
    struct winsize size = {0};
    return ioctl(terminal, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                  : USUAL_SCREEN_WIDTH;
}

/* A path says most at its end. */
static bool has_paths(const GridColumn *column) {
    static const char *const names[] = {"place", "file", "module", "path", "profile", "changed_at"};
    return text_is_one_of(column->name, names, COUNT_OF(names));
}

static void measure(GridColumn *column) {
    column->width = width_of(column->name);
    for (size_t row = 0; row < column->cells.count; row++) {
        size_t width = width_of(column->cells.items[row].text);
        column->width = width > column->width ? width : column->width;
    }
}

static size_t excess_width(const Grid *grid, size_t room) {
    size_t width = 0;
    for (size_t i = 0; i < grid->columns.count; i++) {
        width += grid->columns.items[i].is_hidden ? 0 : grid->columns.items[i].width + GAP;
    }
    return width > room + GAP ? width - room - GAP : 0;
}

/* Takes from whichever column of text is furthest above its least width, until the grid fits. */
static void shorten_texts(Grid *grid, size_t room, size_t least_path, size_t least_name) {
    for (size_t excess = excess_width(grid, room); excess > 0; excess--) {
        GridColumn *widest = NULL;
        size_t most_slack = 0;
        for (size_t i = 0; i < grid->columns.count; i++) {
            GridColumn *column = &grid->columns.items[i];
            size_t least = has_paths(column) ? least_path : least_name;
            bool may_shrink = !column->is_hidden && !column->is_numeric && !column->is_picture;
            if (may_shrink && column->width > least + most_slack) {
                widest = column;
                most_slack = column->width - least;
            }
        }
        if (!widest) {
            return;
        }
        widest->width--;
    }
}

static void measure_all(Grid *grid) {
    for (size_t i = 0; i < grid->columns.count; i++) {
        measure(&grid->columns.items[i]);
    }
}

/* True if the grid then fits. */
static bool shorten_afresh(Grid *grid, size_t room, size_t least_path, size_t least_name) {
    measure_all(grid);
    shorten_texts(grid, room, least_path, least_name);
    return excess_width(grid, room) == 0;
}

/* Lines that wrap anyway had better be whole. */
static void shorten_if_that_fits(Grid *grid, size_t room) {
    if (!shorten_afresh(grid, room, LEAST_TEXT_WIDTH, LEAST_TEXT_WIDTH)) {
        measure_all(grid);
    }
}

static bool is_before(const void *a, const void *b, const void *unused) {
    (void)unused;
    return text_compare(*(const Text *)a, *(const Text *)b) < 0;
}

static Text cell_text(const GridColumn *column, size_t row) {
    return column ? column->cells.items[row].text : NO_TEXT;
}

/* Within one profile. No cell holds a line feed. */
static bool has_namesakes(const Grid *grid) {
    Heap *heap = grid->database->heap;
    const GridColumn *column = grid_column(grid, text_of("name"));
    const GridColumn *profiles = grid_column(grid, text_of("profile"));
    ARRAY(Text) names = {0};
    array_start(heap, &names);
    for (size_t row = 0; column && row < grid->row_count; row++) {
        Buffer name = {.heap = heap};
        buffer_add(&name, cell_text(profiles, row));
        buffer_add_char(&name, '\n');
        buffer_add(&name, cell_text(column, row));
        array_append(heap, &names, buffer_text(&name));
    }
    array_sort(heap, &names, is_before, NULL);
    for (size_t i = 1; i < names.count; i++) {
        if (text_equal(names.items[i - 1], names.items[i])) {
            return true;
        }
    }
    return false;
}

static void fit(Grid *grid, size_t room) {
    Text spare = text_of(grid->style ? grid->style->spare : "");
    while (!shorten_afresh(grid, room, READABLE_PLACE_WIDTH, READABLE_NAME_WIDTH)) {
        Text name = text_take_word(&spare);
        if (name.len == 0) {
            shorten_if_that_fits(grid, room);
            return;
        }
        GridColumn *column = grid_column(grid, text_is(name, "bars") ? text_of("") : name);
        /* Only their places tell namesakes apart. */
        if (column && !(text_is(name, "place") && has_namesakes(grid))) {
            column->is_hidden = true;
        }
    }
}

/* Adds `text` with an ellipsis in place of its start or its middle, and returns its width. */
static size_t add_shortened(Buffer *out, Text text, size_t room, bool keeps_start) {
    size_t head_room = keeps_start ? (room - 1) / 2 : 0;
    size_t head_width = 0;
    Text tail = text;
    for (Text next = tail; next.len; tail = next) {
        size_t width = take_character_width(&next);
        if (head_width + width > head_room) {
            break;
        }
        head_width += width;
    }
    buffer_add(out, text_between(text.ptr, tail.ptr));
    size_t tail_width = width_of(tail);
    while (head_width + 1 + tail_width > room) {
        tail_width -= take_character_width(&tail);
    }
    buffer_add_string(out, ELLIPSIS);
    buffer_add(out, tail);
    return head_width + 1 + tail_width;
}

/* `owed` is the spaces before the next text. They wait, so that no line ends with any. */
static void add_cell(Buffer *out, const GridColumn *column, GridCell cell, size_t *owed) {
    size_t width = width_of(cell.text);
    size_t padding = width < column->width ? column->width - width : 0;
    *owed += column->is_numeric ? padding : 0;
    for (; cell.text.len && *owed; --*owed) {
        buffer_add_char(out, ' ');
    }
    if (width > column->width && !cell.is_number) {
        padding = column->width - add_shortened(out, cell.text, column->width, !has_paths(column));
    } else {
        buffer_add(out, cell.text);
    }
    *owed += (column->is_numeric ? 0 : padding) + GAP;
}

/* The heading is line 0. */
static void add_line(Buffer *out, const Grid *grid, size_t line) {
    size_t owed = 0;
    for (size_t i = 0; i < grid->columns.count; i++) {
        const GridColumn *column = &grid->columns.items[i];
        if (!column->is_hidden) {
            GridCell heading = {.text = column->name};
            add_cell(out, column, line ? column->cells.items[line - 1] : heading, &owed);
        }
    }
    buffer_add_char(out, '\n');
}

/* One column of "file:line", or else the module, takes less room than three. */
static void join_places(Grid *grid) {
    GridColumn *files = grid_column(grid, text_of("file"));
    GridColumn *lines = grid_column(grid, text_of("line"));
    GridColumn *modules = grid_column(grid, text_of("module"));
    if (!grid->style || !files || !lines) {
        return;
    }
    for (size_t row = 0; row < grid->row_count; row++) {
        Buffer place = {.heap = grid->database->heap};
        buffer_add(&place, cell_text(cell_text(files, row).len ? files : modules, row));
        buffer_add_string(&place, cell_text(lines, row).len ? ":" : "");
        buffer_add(&place, cell_text(lines, row));
        files->cells.items[row].text = buffer_text(&place);
        files->is_hidden &= place.len == 0;
    }
    files->name = text_of("place");
    files->is_numeric = false;
    lines->is_hidden = true;
    if (modules) {
        modules->is_hidden = true;
    }
}

/* What it loses is the start of its first value, which is the profile's path if there is one. */
static void add_caption(Buffer *out, Text caption, size_t room) {
    const char *space = text_find_char(caption, ' ');
    size_t label_width = space ? (size_t)(space + 1 - caption.ptr) : 0;
    if (label_width < room) {
        buffer_add(out, text_head(caption, label_width));
        caption = text_from(caption, label_width);
        room -= label_width;
    }
    if (width_of(caption) > room) {
        (void)add_shortened(out, caption, room, false);
    } else {
        buffer_add(out, caption);
    }
    buffer_add_char(out, '\n');
}

void grid_print_aligned(Grid *grid, Destination *destination) {
    Buffer *out = &destination->text;
    learn_widths();
    join_places(grid);
    size_t room = destination->is_terminal ? screen_width(destination->descriptor) : SIZE_MAX - GAP;
    fit(grid, room);
    if (grid->caption.len) {
        add_caption(out, buffer_text(&grid->caption), room);
    }
    for (size_t line = 0; line <= grid->row_count; line++) {
        add_line(out, grid, line);
        destination_drain(destination);
    }
}
