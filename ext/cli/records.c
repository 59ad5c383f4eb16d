#include "cli/records.h"

#include <math.h>

#include "base/json_write.h"
#include "base/number.h"
#include "base/utf8.h"
#include "base/visible.h"

static const char STARTS_OF_FORMULAS[] = "=+-@\t\r";

/* False if the value is no number. */
static bool add_number(Buffer *out, Prepared *query, int column) {
    int type = sqlite3_column_type(query->handle, column);
    if (type == SQLITE_INTEGER) {
        buffer_add_integer(out, sqlite3_column_int64(query->handle, column));
    } else if (type == SQLITE_FLOAT) {
        double value = sqlite3_column_double(query->handle, column);
        if (isfinite(value)) {
            buffer_add_real(out, value);
        } else {
            buffer_add_string(out, value < 0 ? "-9e999" : "9e999");
        }
    }
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

/* A semicolon or a tab divides the fields in some spreadsheets. "" tells empty text from NULL. */
static void add_csv_text(Destination *destination, Text text, Buffer *field) {
    field->len = 0;
    if (text.len && text.ptr[0] && strchr(STARTS_OF_FORMULAS, text.ptr[0])) {
        buffer_add_char(field, '\'');
    }
    if (destination->is_terminal) {
        buffer_add_visible(field, text);
    } else {
        buffer_add_valid_utf8(field, text);
    }
    const char *plain = buffer_string(field);
    const char *quote = !*plain || strpbrk(plain, "\",;\t\r\n") ? "\"" : "";
    Buffer *out = &destination->text;
    buffer_add_string(out, quote);
    for (const char *c = plain; *c; c++) {
        buffer_add(out, *c == '"' ? text_of("\"\"") : (Text){c, 1});
    }
    buffer_add_string(out, quote);
}

size_t print_csv(Destination *destination, Prepared *query) {
    Buffer *out = &destination->text;
    Buffer room = {.heap = out->heap};
    Buffer field = {.heap = out->heap};
    int width = sqlite3_column_count(query->handle);
    bool has_row = query_step(query);
    for (int column = 0; column < width; column++) {
        add_csv_text(destination, text_of(sqlite3_column_name(query->handle, column)), &field);
        buffer_add_char(out, column + 1 < width ? ',' : '\n');
    }
    size_t count = 0;
    for (; has_row; has_row = query_step(query), count++) {
        for (int column = 0; column < width; column++) {
            Text text = add_number(out, query, column) ? NO_TEXT : query_text(query, column, &room);
            if (text.ptr) {
                add_csv_text(destination, text, &field);
            }
            buffer_add_char(out, column + 1 < width ? ',' : '\n');
        }
        destination_drain(destination);
    }
    return count;
}

size_t print_json(Destination *destination, Prepared *query) {
    Buffer *out = &destination->text;
    Buffer room = {.heap = out->heap};
    size_t count = 0;
    for (; query_step(query); count++) {
        buffer_add_string(out, count ? ",\n " : "[");
        for (int column = 0; column < sqlite3_column_count(query->handle); column++) {
            buffer_add_char(out, column ? ',' : '{');
            json_put_string(out, text_of(sqlite3_column_name(query->handle, column)));
            buffer_add_char(out, ':');
            if (!add_number(out, query, column)) {
                json_put_string(out, query_text(query, column, &room));
            }
        }
        buffer_add_char(out, '}');
        destination_drain(destination);
    }
    buffer_add_string(out, count ? "]\n" : "[]\n");
    return count;
}
