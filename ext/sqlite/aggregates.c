/* The writers, as aggregate functions. */
#include "sqlite/register.h"
#include "writers/writer.h"

/* A line for each writer. */
// clang-format off
#define EACH_WRITER(X) \
    X(flamegraph_writer) \
    X(flamegraph_diff_writer) \
    X(dot_writer) \
    X(pprof_writer) \
    X(speedscope_writer) \
    X(folded_writer)
// clang-format on

#define DECLARE(writer) extern const Writer writer;
#define ADDRESS(writer) &(writer),

EACH_WRITER(DECLARE)

static const Writer *const WRITERS[] = {EACH_WRITER(ADDRESS)};

/* In SQLite's aggregate context. */
typedef struct {
    Heap *heap;
    void *state;
    Text options;
    bool has_failed;
} Aggregate;

typedef struct {
    const Writer *writer;
    Task *task;
    Aggregate *aggregate;
    sqlite3_context *context;
    int count;
    sqlite3_value **values;
} AggregateCall;

static void begin(const AggregateCall *call, Text options) {
    Aggregate *aggregate = call->aggregate;
    aggregate->heap = heap_new(call->task);
    aggregate->options = heap_text(aggregate->heap, options);
    aggregate->state = call->writer->begin(aggregate->heap, options);
}

static double value_number(const AggregateCall *call, sqlite3_value *value) {
    int type = sqlite3_value_numeric_type(value);
    if (type == SQLITE_NULL) {
        return NAN;
    }
    if ((type != SQLITE_INTEGER && type != SQLITE_FLOAT) || isinf(sqlite3_value_double(value))) {
        Text text = value_text(call->task, value);
        task_fail(call->task, "%s: '%.*s' is not a finite number; check the order of the arguments",
                  call->writer->name, QUOTED(text));
    }
    return sqlite3_value_double(value);
}

static void add_row(void *argument) {
    const AggregateCall *call = argument;
    const Writer *writer = call->writer;
    sqlite3_value **next = call->values;
    WriterRow row = {0};
    for (int i = 0; i < writer->text_count; i++) {
        row.texts[i] = value_text(call->task, *next++);
    }
    for (int i = 0; i < writer->value_count; i++) {
        row.values[i] = value_number(call, *next++);
    }
    Text options = next < call->values + call->count ? value_text(call->task, *next) : NO_TEXT;
    if (!call->aggregate->heap) {
        begin(call, options);
    } else if (!text_equal(options, call->aggregate->options)) {
        /* As when 'unit=' || unit meets files in different units. */
        task_fail(
            call->task,
            "%s: the options differ between rows, '%.*s' and '%.*s'; group or filter the rows",
            writer->name, QUOTED(call->aggregate->options), QUOTED(options));
    }
    writer->add(call->aggregate->state, &row);
    call->aggregate->has_failed = false;
}

static void give_result(void *argument) {
    const AggregateCall *call = argument;
    if (!call->aggregate->heap) {
        begin(call, NO_TEXT);
    }
    Buffer out = {.heap = task_scratch(call->task)};
    call->writer->finish(call->aggregate->state, &out);
    /* SQLite gets the block itself: a copy of a large one could not be interrupted. It would also
     * copy text to end it with a NUL, unless it finds the length by itself. */
    const char *bytes = buffer_string(&out);
    heap_disown(out.heap, out.data);
    if (call->writer->is_binary) {
        sqlite3_result_blob64(call->context, bytes, out.len, heap_free_disowned);
    } else {
        sqlite3_result_text(call->context, bytes, -1, heap_free_disowned);
    }
}

static void run(AggregateCall *call, void (*work)(void *)) {
    const Registration *registration = sqlite3_user_data(call->context);
    call->writer = registration->definition;
    call->task = &registration->connection->task;
    connection_run_function(registration->connection, call->context, work, call);
}

static void step_aggregate(sqlite3_context *context, int count, sqlite3_value **values) {
    Aggregate *aggregate = sqlite3_aggregate_context(context, sizeof *aggregate);
    if (!aggregate) {
        sqlite3_result_error_nomem(context);
        return;
    }
    aggregate->has_failed = true; /* until add_row gets to its end */
    run(
        &(AggregateCall){
            .aggregate = aggregate, .context = context, .count = count, .values = values},
        add_row);
}

/* SQLite also calls this to clean up after an error. */
static void finish_aggregate(sqlite3_context *context) {
    Aggregate of_no_rows = {0};
    Aggregate *aggregate = sqlite3_aggregate_context(context, 0);
    aggregate = aggregate ? aggregate : &of_no_rows;
    if (!aggregate->has_failed) {
        run(&(AggregateCall){.aggregate = aggregate, .context = context}, give_result);
    }
    heap_release(aggregate->heap);
}

static int register_writer(Connection *connection, const Writer *writer, int count) {
    Registration *registration = registration_new(connection, writer);
    if (!registration) {
        return SQLITE_NOMEM;
    }
    return sqlite3_create_function_v2(connection->db, writer->name, count,
                                      SQLITE_UTF8 | SQLITE_INNOCUOUS, registration, NULL,
                                      step_aggregate, finish_aggregate, registration_free);
}

int register_aggregates(Connection *connection) {
    int result = SQLITE_OK;
    for (size_t i = 0; i < COUNT_OF(WRITERS) && result == SQLITE_OK; i++) {
        int count = WRITERS[i]->text_count + WRITERS[i]->value_count;
        result = register_writer(connection, WRITERS[i], count);
        if (result == SQLITE_OK && WRITERS[i]->has_options) {
            result = register_writer(connection, WRITERS[i], count + 1);
        }
    }
    return result;
}
