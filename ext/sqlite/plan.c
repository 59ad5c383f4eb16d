#include "sqlite/plan.h"

enum {
    USUAL_PROFILE_COUNT = 100,
    ROWS_BY_ID = 2,
    ROWS_BY_VALUE = 5,
    ROWS_BY_RANGE = 10,
};

static bool is_usable(const Table *table, sqlite3_index_info *info, int at) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[at];
    if (!constraint->usable || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ ||
        constraint->iColumn < 0) {
        return false;
    }
    if (constraint->iColumn >= table->column_count) {
        return true;
    }
    const Column *column = &table->columns[constraint->iColumn];
    return column->look_up != BY_SCAN &&
           (column->type != CELL_TEXT ||
            sqlite3_stricmp(sqlite3_vtab_collation(info, at), "BINARY") == 0);
}

/* An argument that the query mentions has to be passed. Without it we would scan the open set, or
 * use other options, and give wrong rows with no error. */
static bool lacks_an_argument(const Table *table, const sqlite3_index_info *info, ColumnSet given) {
    ColumnSet mentioned = (ColumnSet)info->colUsed;
    for (int i = 0; i < info->nConstraint; i++) {
        if (info->aConstraint[i].iColumn >= 0) {
            mentioned |= column_bit(info->aConstraint[i].iColumn);
        }
    }
    ColumnSet arguments = (column_bit(argument_count(table)) - 1) << table->column_count;
    return (mentioned & arguments & ~given) != 0;
}

static double estimate_rows(const Table *table, ColumnSet given) {
    static const double rows_found[] = {
        [BY_ID] = ROWS_BY_ID, [BY_VALUE] = ROWS_BY_VALUE, [BY_RANGE] = ROWS_BY_RANGE};
    double rows = table->usual_row_count;
    double profiles = table->origin == ROWS_FIXED ? 1 : USUAL_PROFILE_COUNT;
    for (int column = 0; column < table->column_count; column++) {
        LookUp look_up = table->columns[column].look_up;
        if (!(given & column_bit(column))) {
            continue;
        }
        if (look_up == BY_PROFILE) {
            profiles = 1;
        } else {
            /* Each further equality helps, even where few rows are left. */
            rows = rows_found[look_up] < rows ? rows_found[look_up] : rows / 2;
        }
    }
    return rows * profiles;
}

int plan_table(const Table *table, sqlite3_index_info *info) {
    ColumnSet given = 0;
    int passed = 0;
    for (int column = 0; column < table->column_count + argument_count(table); column++) {
        for (int at = 0; at < info->nConstraint; at++) {
            if (info->aConstraint[at].iColumn == column && is_usable(table, info, at)) {
                given |= column_bit(column);
                info->aConstraintUsage[at].argvIndex = ++passed;
                /* SQLite checks look-ups again, which settles types and hash collisions. */
                info->aConstraintUsage[at].omit = column >= table->column_count;
                break;
            }
        }
    }
    if (lacks_an_argument(table, info, given)) {
        return SQLITE_CONSTRAINT;
    }
    double rows = estimate_rows(table, given);
    info->idxNum = (int)given;
    info->estimatedRows = (sqlite3_int64)rows + 1;
    info->estimatedCost = rows + 1;
    return SQLITE_OK;
}
