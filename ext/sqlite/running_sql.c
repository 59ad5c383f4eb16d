#include "sqlite/running_sql.h"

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

Text sql_next_token(Text previous) {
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

bool sql_is_word(Text token, const char *word) {
    return token.len == strlen(word) && sqlite3_strnicmp(token.ptr, word, (int)token.len) == 0;
}

bool sql_is_name(Text token) {
    return token.len && is_word_char(*token.ptr) &&
           !sqlite3_keyword_check(token.ptr, (int)token.len);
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

sqlite3_stmt *next_running(sqlite3 *db, sqlite3_stmt *handle) {
    return next_busy(db, handle, all_have_a_row(db));
}

/* SQLite adds up a statement's steps when it returns, so with none it has given no row yet. */
bool can_start_again(sqlite3 *db) {
    for (sqlite3_stmt *handle = NULL; (handle = next_busy(db, handle, false));) {
        if (!sqlite3_stmt_readonly(handle) ||
            sqlite3_stmt_status(handle, SQLITE_STMTSTATUS_VM_STEP, false)) {
            return false;
        }
    }
    return !all_have_a_row(db);
}
