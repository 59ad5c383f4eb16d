#include "sqlite/plan.h"

#include "base/number.h"

enum {
    USUAL_PROFILE_COUNT = 100,
    ROWS_BY_ID = 2,
    ROWS_BY_VALUE = 5,
    ROWS_BY_RANGE = 10,
    CONSTRAINTS_TOLD_APART = 32, /* of later ones, SQLite does not say whether they are an IN */
};

/* These are the ones that hash_loosely serves. */
static bool is_built_in(const char *collation) {
    return sqlite3_stricmp(collation, "BINARY") == 0 || sqlite3_stricmp(collation, "NOCASE") == 0 ||
           sqlite3_stricmp(collation, "RTRIM") == 0;
}

static bool is_usable(const Table *table, sqlite3_index_info *info, int at) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[at];
    if (!constraint->usable || constraint->iColumn < 0) {
        return false;
    }
    if (constraint->iColumn >= table->column_count) {
        return constraint->op == SQLITE_INDEX_CONSTRAINT_EQ;
    }
    if (constraint->op != SQLITE_INDEX_CONSTRAINT_EQ &&
        constraint->op != SQLITE_INDEX_CONSTRAINT_IS) {
        return false;
    }
    const Column *column = &table->columns[constraint->iColumn];
    return column->look_up != BY_SCAN &&
           (column->type != CELL_TEXT ||
            (at < CONSTRAINTS_TOLD_APART && is_built_in(sqlite3_vtab_collation(info, at))));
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
    double profiles = source_count(table) == 1 ? USUAL_PROFILE_COUNT : 1;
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

static uint64_t hash_last_constraints(const sqlite3_index_info *info, int count) {
    uint64_t hash = 0;
    for (int at = info->nConstraint - count; at < info->nConstraint; at++) {
        const struct sqlite3_index_constraint *constraint = &info->aConstraint[at];
        hash = hash_mix(hash, id_pair((uint32_t)constraint->iColumn, constraint->op));
    }
    return hash;
}

/* SQLite does not say when it asks about one branch of an OR. But it asks just after the table as a
 * whole, and puts the branch's constraints before those. A wrong answer changes only a cost. */
static bool is_branch_of_or(uint64_t statement, Planned *last, const sqlite3_index_info *info) {
    if (last->statement == statement && last->columns_used == info->colUsed &&
        last->constraint_count < info->nConstraint &&
        last->constraints_hash == hash_last_constraints(info, last->constraint_count)) {
        return true;
    }
    *last = (Planned){statement, info->colUsed, info->nConstraint,
                      hash_last_constraints(info, info->nConstraint)};
    return false;
}

static bool is_list(sqlite3_index_info *info, int at) {
    return sqlite3_vtab_in(info, at, -1);
}

/* Written out in the SQL, and not NULL. */
static bool is_literal(sqlite3_index_info *info, int at) {
    sqlite3_value *value = NULL;
    return sqlite3_vtab_rhs_value(info, at, &value) == SQLITE_OK &&
           sqlite3_value_type(value) != SQLITE_NULL;
}

static bool may_be_of_row_value(const Table *table, sqlite3_index_info *info, int at) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[at];
    return constraint->op == SQLITE_INDEX_CONSTRAINT_EQ &&
           constraint->iColumn < table->column_count &&
           table->columns[constraint->iColumn].type == CELL_TEXT && !is_list(info, at) &&
           !is_literal(info, at);
}

/* Beside a join's look-up, going through an IN list for each outer row would be quadratic. */
static bool may_be_joined(const Table *table, sqlite3_index_info *info) {
    for (int at = 0; at < info->nConstraint; at++) {
        int column = info->aConstraint[at].iColumn;
        if (is_usable(table, info, at) && column < table->column_count &&
            table->columns[column].look_up != BY_PROFILE && !is_list(info, at) &&
            !is_literal(info, at)) {
            return true;
        }
    }
    return false;
}

/* The column's usable equality, a plain one rather than an IN; or -1. */
static int find_equality(const Table *table, sqlite3_index_info *info, int column, bool may_be_list,
                         bool shuns_row_values) {
    int list = -1;
    for (int at = 0; at < info->nConstraint; at++) {
        if (info->aConstraint[at].iColumn != column || !is_usable(table, info, at) ||
            (shuns_row_values && may_be_of_row_value(table, info, at))) {
            continue;
        }
        if (!is_list(info, at)) {
            return at;
        }
        list = at;
    }
    return may_be_list ? list : -1;
}

/* Asks for the values of the equalities to use, and returns their columns. `literals` gets those of
 * the arguments that are literals. */
static ColumnSet take_equalities(const Table *table, sqlite3_index_info *info,
                                 bool shuns_row_values, ColumnSet *literals, PlanDetails *details) {
    ColumnSet given = 0;
    int passed = 0;
    bool wants_list = !may_be_joined(table, info);
    for (int column = 0; column < table->column_count + argument_count(table); column++) {
        bool is_argument = column >= table->column_count;
        int at = find_equality(table, info, column, wants_list || is_argument, shuns_row_values);
        if (at < 0) {
            continue;
        }
        given |= column_bit(column);
        if (info->aConstraint[at].op == SQLITE_INDEX_CONSTRAINT_IS) {
            details->matching_null |= column_bit(column);
        }
        if (may_be_of_row_value(table, info, at)) {
            details->maybe_of_row_value |= column_bit(column);
        }
        info->aConstraintUsage[at].argvIndex = ++passed;
        /* SQLite checks look-ups again, which settles types, collations and hash collisions. */
        info->aConstraintUsage[at].omit = is_argument;
        if (is_argument) {
            *literals |= is_literal(info, at) ? column_bit(column) : 0;
        } else if (is_list(info, at)) {
            wants_list = false;
            sqlite3_vtab_in(info, at, table->columns[column].type == CELL_TEXT);
        }
    }
    return given;
}

int plan_table(const Table *table, uint64_t statement, bool shuns_row_values, Planned *last,
               sqlite3_index_info *info) {
    bool is_branch = is_branch_of_or(statement, last, info);
    ColumnSet literals = 0;
    PlanDetails details = {.statement = statement};
    ColumnSet given = take_equalities(table, info, shuns_row_values, &literals, &details);
    if (lacks_an_argument(table, info, given)) {
        return SQLITE_CONSTRAINT;
    }
    ColumnSet options = column_bit(table->column_count + source_count(table));
    ColumnSet sources = options - column_bit(table->column_count);
    /* An OR plan tests `options = ?` on each row, which none passes if it is NULL. So where that
     * can be, a branch looks no better than a scan, and SQLite does without such a plan. */
    bool may_lose_rows = is_branch && (given & ~literals & options);
    double rows = estimate_rows(table, may_lose_rows ? 0 : given);
    info->estimatedRows = (sqlite3_int64)rows + 1;
    info->estimatedCost = rows + 1;
    info->idxNum = (int)given | ((literals & sources) == sources ? PLAN_LITERAL_SOURCES : 0);
    info->idxStr = sqlite3_mprintf("%llu %u %u", (unsigned long long)statement,
                                   details.matching_null, details.maybe_of_row_value);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static uint64_t take_number(Text *text) {
    int64_t number = 0;
    (void)parse_unsigned(text_take_word(text), &number);
    return (uint64_t)number;
}

PlanDetails plan_details(const char *plan_text) {
    Text rest = text_of(plan_text);
    PlanDetails details = {.statement = take_number(&rest)};
    details.matching_null = (ColumnSet)take_number(&rest);
    details.maybe_of_row_value = (ColumnSet)take_number(&rest);
    return details;
}
