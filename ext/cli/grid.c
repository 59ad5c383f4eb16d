#include "cli/grid.h"

#include <math.h>

#include "base/number.h"
#include "base/visible.h"

enum {
    DIGITS_OF_LARGEST_COST = 4,
    MOST_DECIMALS = 9,
    P_VALUE_DECIMALS = 4,
};

static const double LEAST_P_VALUE_SHOWN = 0.0001;

static GridCell read_cell(Prepared *query, int column, Buffer *room) {
    int type = sqlite3_column_type(query->handle, column);
    GridCell cell = {.is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT};
    cell.number = cell.is_number ? sqlite3_column_double(query->handle, column) : 0;
    Text text = query_text(query, column, room);
    if (text.ptr) {
        Buffer visible = {.heap = room->heap};
        buffer_add_visible(&visible, text);
        cell.text = buffer_text(&visible);
    }
    return cell;
}

GridColumn *grid_column(const Grid *grid, Text name) {
    for (size_t i = 0; i < grid->columns.count; i++) {
        if (text_equal(grid->columns.items[i].name, name)) {
            return &grid->columns.items[i];
        }
    }
    return NULL;
}

static double largest_size(const GridColumn *column) {
    double largest = 0;
    for (size_t row = 0; row < column->cells.count; row++) {
        largest = fmax(largest, fabs(column->cells.items[row].number));
    }
    return largest;
}

static bool has_p_values(const GridColumn *column) {
    return text_starts_with(column->name, "p_");
}

static int decimals_for(const GridColumn *column) {
    if (has_p_values(column)) {
        return P_VALUE_DECIMALS;
    }
    if (text_ends_with(column->name, "_pct")) {
        return 1;
    }
    for (size_t row = 0; row < column->cells.count; row++) {
        double number = column->cells.items[row].number;
        if (number != floor(number)) {
            double whole_digits = floor(log10(largest_size(column))) + 1;
            return (int)fmin(fmax(DIGITS_OF_LARGEST_COST - whole_digits, 1), MOST_DECIMALS);
        }
    }
    return 0;
}

static void round_numbers(Heap *heap, GridColumn *column) {
    int decimals = decimals_for(column);
    bool is_change =
        text_starts_with(column->name, "delta_") || text_starts_with(column->name, "growth_");
    for (size_t row = 0; row < column->cells.count; row++) {
        GridCell *cell = &column->cells.items[row];
        if (!cell->is_number || !isfinite(cell->number)) {
            continue;
        }
        Buffer text = {.heap = heap};
        if (has_p_values(column) && cell->number < LEAST_P_VALUE_SHOWN) {
            buffer_add_char(&text, '<');
            buffer_add_fixed(&text, LEAST_P_VALUE_SHOWN, decimals);
        } else {
            buffer_add_string(&text, is_change && cell->number > 0 ? "+" : "");
            buffer_add_fixed(&text, cell->number, decimals);
        }
        cell->text = buffer_text(&text);
    }
}

static bool is_uniform(const GridColumn *column) {
    for (size_t row = 1; row < column->cells.count; row++) {
        if (!text_equal(column->cells.items[row].text, column->cells.items[0].text)) {
            return false;
        }
    }
    return true;
}

static void hide_if_uniform(Grid *grid, GridColumn *column) {
    static const char *const captions[] = {"profile", "metric", "runs", "measure", "unit"};
    Text first = column->cells.items[0].text;
    bool suits_caption = text_is_one_of(column->name, captions, COUNT_OF(captions));
    column->is_hidden = (suits_caption || first.len == 0) && is_uniform(column);
    if (column->is_hidden && first.len) {
        buffer_add_listed(&grid->caption, column->name);
        buffer_add_string(&grid->caption, ": ");
        buffer_add(&grid->caption, first);
    }
}

/* They follow their column, and the longest is full. */
static void add_bars(Grid *grid, const GridColumn *of) {
    Heap *heap = grid->database->heap;
    double largest = largest_size(of);
    if (!(largest > 0 && isfinite(largest))) {
        return;
    }
    GridColumn bars = {.name = text_of(""), .is_picture = true};
    Prepared *draw = query_new(grid->database, "SELECT prof_bar(?, 10)");
    for (size_t row = 0; row < grid->row_count; row++) {
        double share = fabs(of->cells.items[row].number) / largest;
        array_append(heap, &bars.cells,
                     (GridCell){.text = query_call_with_real(draw, PERCENT * share)});
    }
    query_free(draw);
    size_t at = (size_t)(of - grid->columns.items) + 1;
    array_append(heap, &grid->columns, bars);
    GridColumn *columns = grid->columns.items;
    memmove(columns + at + 1, columns + at, (grid->columns.count - 1 - at) * sizeof *columns);
    columns[at] = bars;
}

static void apply_style(Grid *grid) {
    for (size_t i = 0; i < grid->columns.count; i++) {
        round_numbers(grid->database->heap, &grid->columns.items[i]);
        hide_if_uniform(grid, &grid->columns.items[i]);
    }
    GridColumn *sparks = grid_column(grid, text_of("spark"));
    if (sparks) {
        sparks->is_picture = true;
    }
    const GridColumn *with_bars = grid_column(grid, text_of(grid->style->bar_of));
    if (with_bars) {
        add_bars(grid, with_bars);
    }
}

Grid grid_read(Prepared *query, const GridStyle *style, Text caption) {
    Heap *heap = query->database->heap;
    Grid grid = {.database = query->database, .style = style, .caption.heap = heap};
    buffer_add_visible(&grid.caption, caption);
    for (int i = 0; i < sqlite3_column_count(query->handle); i++) {
        Buffer name = {.heap = heap};
        buffer_add_visible(&name, text_of(sqlite3_column_name(query->handle, i)));
        array_append(heap, &grid.columns, (GridColumn){buffer_text(&name), .is_numeric = true});
    }
    Buffer room = {.heap = heap};
    for (; query_step(query); grid.row_count++) {
        for (size_t i = 0; i < grid.columns.count; i++) {
            GridColumn *column = &grid.columns.items[i];
            GridCell cell = read_cell(query, (int)i, &room);
            column->is_numeric &= cell.is_number || !cell.text.ptr;
            array_append(heap, &column->cells, cell);
        }
    }
    if (style && grid.row_count) {
        apply_style(&grid);
    }
    return grid;
}

/* A number needs no escape: "<0.0001" starts no tag. */
static void add_markdown_cell(Buffer *out, Prepared *escape, GridCell cell) {
    bool is_plain = cell.is_number || cell.text.len == 0;
    buffer_add_string(out, "| ");
    buffer_add(out, is_plain ? cell.text : query_call_with_text(escape, cell.text));
    buffer_add_char(out, ' ');
}

void grid_print_markdown(const Grid *grid, Destination *destination) {
    Buffer *out = &destination->text;
    Prepared *escape = query_new(grid->database, "SELECT prof_markdown(?)");
    if (grid->caption.len) {
        buffer_printf(out, "%s\n\n", query_call_with_text(escape, buffer_text(&grid->caption)).ptr);
    }
    const GridColumn *end = grid->columns.items + grid->columns.count;
    Buffer rule = {.heap = out->heap};
    for (const GridColumn *column = grid->columns.items; column < end; column++) {
        if (!column->is_hidden) {
            add_markdown_cell(out, escape, (GridCell){.text = column->name});
            buffer_add_string(&rule, column->is_numeric ? "|---:" : "|---");
        }
    }
    buffer_printf(out, "|\n%s|\n", buffer_string(&rule));
    for (size_t row = 0; row < grid->row_count; row++) {
        for (const GridColumn *column = grid->columns.items; column < end; column++) {
            if (!column->is_hidden) {
                add_markdown_cell(out, escape, column->cells.items[row]);
            }
        }
        buffer_add_string(out, "|\n");
        destination_drain(destination);
    }
    query_free(escape);
}
