#include "cli/database.h"

#include "base/number.h"

static void check(const Database *database, int result) {
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE) {
        task_fail(heap_task(database->heap), "%s", sqlite3_errmsg(database->handle));
    }
}

static void close_database(void *database) {
    sqlite3_close_v2(((Database *)database)->handle);
}

Database *database_open(Heap *heap) {
    Database *database = heap_resource(heap, sizeof *database, close_database);
    database->heap = heap;
    check(database, sqlite3_open(":memory:", &database->handle));
    check(database, sqlite3_profvtab_init(database->handle, NULL, NULL));
    return database;
}

void database_run(Database *database, const char *sql) {
    check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

static void finalize(void *query) {
    sqlite3_finalize(((Prepared *)query)->handle);
}

Prepared *query_take(Database *database, const char **sql) {
    Prepared *query = heap_resource(database->heap, sizeof *query, finalize);
    query->database = database;
    check(database, sqlite3_prepare_v2(database->handle, *sql, -1, &query->handle, sql));
    return query;
}

Prepared *query_new(Database *database, const char *sql) {
    return query_take(database, &sql);
}

void query_free(Prepared *query) {
    heap_free(query->database->heap, query);
}

void database_reword_notices(Database *database, NoticeWording *wording) {
    Prepared *query = query_new(database, "SELECT prof_config('warnings', ?)");
    check(database, sqlite3_bind_pointer(query->handle, 1, wording, NOTICE_WORDING_POINTER, NULL));
    (void)query_step(query);
    query_free(query);
}

static int bind_value(sqlite3_stmt *handle, int index, const SqlParameter *parameter) {
    int64_t integer = 0;
    double real = 0;
    if (parameter->is_number && parse_integer(text_of(parameter->value), &integer)) {
        return sqlite3_bind_int64(handle, index, integer);
    }
    if (parameter->is_number && parse_real(text_of(parameter->value), &real)) {
        return sqlite3_bind_double(handle, index, real);
    }
    return sqlite3_bind_text(handle, index, parameter->value, -1, SQLITE_STATIC);
}

void query_bind(Prepared *query, const SqlParameters *parameters) {
    for (int i = 1; i <= sqlite3_bind_parameter_count(query->handle); i++) {
        const SqlParameter *parameter =
            parameter_named(parameters, sqlite3_bind_parameter_name(query->handle, i));
        if (parameter) {
            check(query->database, bind_value(query->handle, i, parameter));
        }
    }
}

bool query_step(Prepared *query) {
    int result = query->handle ? sqlite3_step(query->handle) : SQLITE_DONE;
    check(query->database, result);
    return result == SQLITE_ROW;
}

Text query_text(Prepared *query, int column, Buffer *room) {
    int type = sqlite3_column_type(query->handle, column);
    if (type == SQLITE_NULL) {
        return NO_TEXT;
    }
    const unsigned char *bytes = sqlite3_column_text(query->handle, column);
    size_t size = (size_t)sqlite3_column_bytes(query->handle, column);
    if (!bytes) {
        task_fail_memory(heap_task(room->heap));
    }
    if (type != SQLITE_BLOB) {
        return (Text){(const char *)bytes, size};
    }
    room->len = 0;
    for (size_t i = 0; i < size; i++) {
        buffer_printf(room, "%02x", bytes[i]);
    }
    return buffer_text(room);
}

static Text call(Prepared *query) {
    Buffer room = {.heap = query->database->heap};
    (void)query_step(query);
    Text result = heap_text(room.heap, query_text(query, 0, &room));
    sqlite3_reset(query->handle);
    return result;
}

Text query_call_with_text(Prepared *query, Text value) {
    check(query->database,
          sqlite3_bind_text64(query->handle, 1, value.ptr, value.len, SQLITE_STATIC, SQLITE_UTF8));
    return call(query);
}

Text query_call_with_real(Prepared *query, double value) {
    check(query->database, sqlite3_bind_double(query->handle, 1, value));
    return call(query);
}
