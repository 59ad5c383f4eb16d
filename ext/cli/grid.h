/* Rows for people: a query's cells as text, to be aligned or written as Markdown. */
#ifndef PROFVTAB_CLI_GRID_H
#define PROFVTAB_CLI_GRID_H

#include "cli/database.h"
#include "cli/destination.h"

/* How a verb's table differs from its plain rows. Its numbers are also rounded, and its empty
 * columns left out. */
typedef struct {
    const char *bar_of; /* the column that gets bars, or NULL */
    const char *spare;  /* columns that a narrow terminal loses, in that order, between spaces */
} GridStyle;

typedef struct {
    Text text; /* fit for a terminal; NO_TEXT for NULL */
    bool is_number;
    double number;
} GridCell;

typedef struct {
    Text name;
    ARRAY(GridCell) cells;
    bool is_numeric;
    bool is_picture; /* bars or sparks, which would mislead if they were shortened */
    bool is_hidden;
    size_t width; /* on the screen, once it is aligned */
} GridColumn;

typedef struct {
    Database *database;
    const GridStyle *style; /* NULL for a user's own SQL */
    ARRAY(GridColumn) columns;
    size_t row_count;
    Buffer caption; /* what all rows have in common */
} Grid;

/* The grid's caption starts with `caption`, which may be empty. */
Grid grid_read(Prepared *query, const GridStyle *style, Text caption);

/* NULL if there is none. */
GridColumn *grid_column(const Grid *grid, Text name);

void grid_print_aligned(Grid *grid, Destination *destination);
void grid_print_markdown(const Grid *grid, Destination *destination);

#endif
