#include "sqlite/row_values.h"

#include "base/array.h"

static bool is_word_char(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '$' || (signed char)c < 0;
}

static const char *after(const char *at, const char *closing) {
    const char *found = strstr(at, closing);
    return found ? found + strlen(closing) : at + strlen(at);
}

static const char *skip_blanks(const char *at) {
    for (;;) {
        if (is_space(*at)) {
            at++;
        } else if (at[0] == '-' && at[1] == '-') {
            at = after(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            at = after(at + 2, "*/");
        } else {
            return at;
        }
    }
}

/* A word, something in quotes, or one character. Empty at the end. */
static Text next_token(Text previous) {
    const char *start = skip_blanks(text_end(previous));
    const char *end = start;
    if (is_word_char(*start)) {
        while (is_word_char(*end)) {
            end++;
        }
    } else if (*start && strchr("'\"`[", *start)) {
        const char closing[] = {(char)(*start == '[' ? ']' : *start), '\0'};
        end = after(start + 1, closing);
    } else if (*start) {
        end++;
    }
    return text_between(start, end);
}

static bool is_keyword(Text token, const char *keyword) {
    return token.len == strlen(keyword) &&
           sqlite3_strnicmp(token.ptr, keyword, (int)token.len) == 0;
}

static bool is_name(Text token) {
    return token.len && is_word_char(*token.ptr) &&
           !sqlite3_keyword_check(token.ptr, (int)token.len);
}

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
    Text next = next_token(token);
    outer->has_comma |= text_is(next, ")"); /* as in ((a, b)) */
    if (!is_keyword(next, "IN")) {
        return token;
    }
    nesting->has_row_value_in = true;
    nesting->has_collate |= closed.has_collate;
    Text opening = next_token(next);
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
    for (Text token; (token = next_token(previous)).len; previous = token) {
        Parenthesis *inner = &nesting.open.items[nesting.open.count - 1];
        inner->has_comma |= text_is(token, ",");
        inner->has_collate |= is_keyword(token, "COLLATE");
        if (text_is(token, "(")) {
            array_append(heap, &nesting.open, (Parenthesis){.holds_arguments = is_name(previous)});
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

static sqlite3_stmt *next_busy(sqlite3 *db, sqlite3_stmt *handle, bool may_have_row) {
    while ((handle = sqlite3_next_stmt(db, handle))) {
        if (sqlite3_stmt_busy(handle) && sqlite3_sql(handle) &&
            (may_have_row || sqlite3_data_count(handle) == 0)) {
            break;
        }
    }
    return handle;
}

/* A statement that has a row is waiting for its host, and is not ours. But later versions of SQLite
 * keep the last row while they work on the next, so if all have one, it can be any. */
static bool all_have_a_row(sqlite3 *db) {
    return !next_busy(db, NULL, false);
}

RowValueIn find_row_value_in(Connection *connection) {
    bool may_have_row = all_have_a_row(connection->db);
    RowValueIn worst = ROW_VALUE_IN_NONE;
    for (sqlite3_stmt *handle = NULL; (handle = next_busy(connection->db, handle, may_have_row));) {
        RowValueIn found = read_statement(task_scratch(&connection->task), sqlite3_sql(handle));
        worst = found > worst ? found : worst;
    }
    return worst;
}

/* SQLite adds up a statement's steps when it returns, so with none it has given no row yet. */
static bool can_start_again(sqlite3 *db) {
    for (sqlite3_stmt *handle = NULL; (handle = next_busy(db, handle, false));) {
        if (!sqlite3_stmt_readonly(handle) ||
            sqlite3_stmt_status(handle, SQLITE_STMTSTATUS_VM_STEP, false)) {
            return false;
        }
    }
    return !all_have_a_row(db);
}

void give_up_look_up(Connection *connection, const char *column) {
    connection->must_plan_again = can_start_again(connection->db);
    task_fail(&connection->task,
              "SQLite can lose rows when `(..., %s) IN` meets COLLATE or a number; write +%s",
              column, column);
}
