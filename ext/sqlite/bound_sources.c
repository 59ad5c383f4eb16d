#include "sqlite/bound_sources.h"

#include "sqlite/running_sql.h"

static bool names_table(Text token, const char *table) {
    if (token.len > 2 && strchr("'\"`[", *token.ptr)) {
        token = (Text){token.ptr + 1, token.len - 2};
    }
    return sql_is_word(token, table);
}

/* Moves `token` to what follows the parameter that starts after it. */
static bool pass_parameter(Text *token) {
    Text start = sql_next_token(*token);
    if (!start.len || !strchr("?:@$", *start.ptr)) {
        return false;
    }
    *token = sql_next_token(start);
    bool is_its_name =
        token->ptr == text_end(start) && !text_is(*token, ",") && !text_is(*token, ")");
    if (is_its_name) {
        *token = sql_next_token(*token);
    }
    return text_is(*token, ",") || text_is(*token, ")");
}

static bool is_call_with_parameters(Text name, int count) {
    Text token = sql_next_token(name);
    bool matches = text_is(token, "(");
    for (int i = 0; i < count && matches; i++) {
        matches = pass_parameter(&token);
    }
    return matches;
}

bool sources_are_parameters(sqlite3 *db, const char *table, int source_count) {
    bool is_called = false;
    for (sqlite3_stmt *handle = NULL; (handle = next_running(db, handle));) {
        for (Text token = {sqlite3_sql(handle), 0}; (token = sql_next_token(token)).len;) {
            bool qualifies_column = text_is(sql_next_token(token), ".");
            if (!names_table(token, table) || qualifies_column) {
                continue;
            }
            if (!is_call_with_parameters(token, source_count)) {
                return false;
            }
            is_called = true;
        }
    }
    return is_called;
}
