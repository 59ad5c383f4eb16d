/* The scalar functions, and the collation. */
#include "profvtab.h"
#include "sqlite/register.h"
#include "sqlite/stored_sql.h"
#include "writers/bar.h"
#include "writers/markdown.h"

typedef struct {
    const Registration *registration;
    Catalog *catalog;
    Task *task;
    sqlite3_context *context;
    int count;
    sqlite3_value **values;
} ScalarCall;

typedef struct {
    const char *name;
    int fewest_arguments;
    int most_arguments;
    int flags;
    void (*work)(void *call);
} ScalarFunction;

static bool is_null(sqlite3_value *value) {
    return sqlite3_value_type(value) == SQLITE_NULL;
}

static void prof_open(void *argument) {
    const ScalarCall *call = argument;
    size_t count = 0;
    if (!is_null(call->values[0])) {
        Text options = call->count > 1 ? value_text(call->task, call->values[1]) : NO_TEXT;
        count = catalog_open(call->catalog, value_source(call->task, call->values[0]), options);
    }
    sqlite3_result_int64(call->context, (sqlite3_int64)count);
}

static void prof_close(void *argument) {
    const ScalarCall *call = argument;
    size_t count = 0;
    if (call->count == 0) {
        count = catalog_close(call->catalog, (SourceArgument){.kind = SOURCE_OPEN_SET});
    } else if (!is_null(call->values[0])) {
        count = catalog_close(call->catalog, value_source(call->task, call->values[0]));
    }
    sqlite3_result_int64(call->context, (sqlite3_int64)count);
}

static void configure_root(const ScalarCall *call) {
    if (call->count > 1) {
        catalog_set_root(call->catalog, value_text(call->task, call->values[1]));
    }
    sqlite3_result_text(call->context, call->catalog->root, -1, SQLITE_TRANSIENT);
}

static void prof_config(void *argument) {
    const ScalarCall *call = argument;
    const NoticeWording *wording =
        sqlite3_value_pointer(call->values[call->count - 1], NOTICE_WORDING_POINTER);
    if (wording) {
        call->registration->connection->wording = wording;
        return;
    }
    Text key = value_text(call->task, call->values[0]);
    if (text_is(key, "root")) {
        configure_root(call);
        return;
    }
    Setting setting = setting_named(call->task, key);
    if (call->count > 1) {
        catalog_configure(call->catalog, setting, value_text(call->task, call->values[1]));
    }
    sqlite3_result_int64(call->context, call->catalog->settings.values[setting]);
}

static double bar_argument(const ScalarCall *call, int index) {
    sqlite3_value *value = call->values[index];
    int type = sqlite3_value_numeric_type(value);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) {
        Text text = value_text(call->task, value);
        task_fail(call->task, "prof_bar: '%.*s' is not a number; give a percentage, then a width",
                  QUOTED(text));
    }
    return sqlite3_value_double(value);
}

static void prof_bar(void *argument) {
    const ScalarCall *call = argument;
    if (is_null(call->values[0]) || is_null(call->values[call->count - 1])) {
        return;
    }
    double pct = bar_argument(call, 0);
    Buffer bar = {.heap = task_scratch(call->task)};
    buffer_add_bar(&bar, pct, call->count > 1 ? bar_argument(call, 1) : USUAL_BAR_WIDTH);
    sqlite3_result_text(call->context, buffer_string(&bar), -1, SQLITE_TRANSIENT);
}

static void prof_markdown(void *argument) {
    const ScalarCall *call = argument;
    if (!is_null(call->values[0])) {
        Buffer text = {.heap = task_scratch(call->task)};
        buffer_add_markdown(&text, value_text(call->task, call->values[0]));
        sqlite3_result_text(call->context, buffer_string(&text), -1, SQLITE_TRANSIENT);
    }
}

static void prof_version(void *argument) {
    const ScalarCall *call = argument;
    sqlite3_result_text(call->context, PROFVTAB_VERSION, -1, SQLITE_STATIC);
}

/* prof_version comes last: that it exists tells a second load that all is there. */
static const ScalarFunction FUNCTIONS[] = {
    {"prof_open", 1, 2, SQLITE_DIRECTONLY, prof_open},
    {"prof_close", 0, 1, SQLITE_DIRECTONLY, prof_close},
    {"prof_config", 1, 2, SQLITE_DIRECTONLY, prof_config},
    {"prof_bar", 1, 2, SQLITE_INNOCUOUS | SQLITE_DETERMINISTIC, prof_bar},
    {"prof_markdown", 1, 1, SQLITE_INNOCUOUS | SQLITE_DETERMINISTIC, prof_markdown},
    {"prof_version", 0, 0, SQLITE_INNOCUOUS | SQLITE_DETERMINISTIC, prof_version},
};

static void check_and_call(void *argument) {
    const Registration *registration = ((const ScalarCall *)argument)->registration;
    const ScalarFunction *function = registration->definition;
    if (function->flags & SQLITE_DIRECTONLY) {
        refuse_stored_call(registration->connection, function->name);
    }
    function->work(argument);
}

static void call_function(sqlite3_context *context, int count, sqlite3_value **values) {
    const Registration *registration = sqlite3_user_data(context);
    Connection *connection = registration->connection;
    ScalarCall call = {registration, &connection->catalog, &connection->task, context, count,
                       values};
    connection_run_function(connection, context, check_and_call, &call);
}

static int register_function(Connection *connection, const ScalarFunction *function, int count) {
    Registration *registration = registration_new(connection, function);
    if (!registration) {
        return SQLITE_NOMEM;
    }
    return sqlite3_create_function_v2(connection->db, function->name, count,
                                      SQLITE_UTF8 | function->flags, registration, call_function,
                                      NULL, NULL, registration_free);
}

static int collate_naturally(void *unused, int a_size, const void *a, int b_size, const void *b) {
    (void)unused;
    return text_compare_naturally((Text){a, (size_t)a_size}, (Text){b, (size_t)b_size});
}

int register_functions(Connection *connection) {
    int result = sqlite3_create_collation(connection->db, "prof_natural", SQLITE_UTF8, NULL,
                                          collate_naturally);
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        const ScalarFunction *function = &FUNCTIONS[i];
        for (int count = function->fewest_arguments;
             count <= function->most_arguments && result == SQLITE_OK; count++) {
            result = register_function(connection, function, count);
        }
    }
    return result;
}
