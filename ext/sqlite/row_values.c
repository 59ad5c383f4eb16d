#include "sqlite/row_values.h"

#include "base/array.h"
#include "sqlite/running_sql.h"

typedef struct {
    bool holds_arguments; /* of a function */
    bool is_subquery_of_in;
    bool has_comma;
    bool has_collate;
} Parenthesis;

typedef struct {
    Heap *heap;
    ARRAY(Parenthesis) open; /* the first stands for the statement */
    bool has_row_value_in;
    bool has_collate;
} SqlNesting;

/* Returns the last token that it has used. */
static Text close_parenthesis(SqlNesting *nesting, Text token) {
    Parenthesis closed = nesting->open.items[--nesting->open.count];
    Parenthesis *outer = &nesting->open.items[nesting->open.count - 1];
    outer->has_collate |= closed.has_collate;
    nesting->has_collate |= closed.is_subquery_of_in && closed.has_collate;
    if (!closed.has_comma || closed.holds_arguments || closed.is_subquery_of_in) {
        return token;
    }
    Text next = sql_next_token(token);
    outer->has_comma |= text_is(next, ")"); /* as in ((a, b)) */
    if (!sql_is_word(next, "IN")) {
        return token;
    }
    nesting->has_row_value_in = true;
    nesting->has_collate |= closed.has_collate;
    Text opening = sql_next_token(next);
    if (!text_is(opening, "(")) {
        return next;
    }
    array_append(nesting->heap, &nesting->open, (Parenthesis){.is_subquery_of_in = true});
    return opening;
}

static RowValueIn read_statement(Heap *heap, const char *sql) {
    SqlNesting nesting = {.heap = heap};
    array_append(heap, &nesting.open, (Parenthesis){0});
    Text previous = {sql, 0};
    for (Text token; (token = sql_next_token(previous)).len; previous = token) {
        Parenthesis *inner = &nesting.open.items[nesting.open.count - 1];
        inner->has_comma |= text_is(token, ",");
        inner->has_collate |= sql_is_word(token, "COLLATE");
        if (text_is(token, "(")) {
            array_append(heap, &nesting.open,
                         (Parenthesis){.holds_arguments = sql_is_name(previous)});
        } else if (text_is(token, ")") && nesting.open.count > 1) {
            token = close_parenthesis(&nesting, token);
        }
    }
    heap_free(heap, nesting.open.items);
    if (!nesting.has_row_value_in) {
        return ROW_VALUE_IN_NONE;
    }
    return nesting.has_collate ? ROW_VALUE_IN_COLLATED : ROW_VALUE_IN_PLAIN;
}

RowValueIn find_row_value_in(Connection *connection) {
    RowValueIn worst = ROW_VALUE_IN_NONE;
    for (sqlite3_stmt *handle = NULL; (handle = next_running(connection->db, handle));) {
        RowValueIn found = read_statement(task_scratch(&connection->task), sqlite3_sql(handle));
        worst = found > worst ? found : worst;
    }
    return worst;
}

void give_up_look_up(Connection *connection, const char *column) {
    connection->must_plan_again = can_start_again(connection->db);
    task_fail(&connection->task,
              "SQLite can lose rows when `(..., %s) IN` meets COLLATE or a number; write +%s",
              column, column);
}
