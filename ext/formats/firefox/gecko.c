/* Firefox's raw profiles, whose tables are rows under a schema, and whose processes nest. */
#include "base/number.h"
#include "formats/firefox/firefox.h"

typedef struct {
    uint32_t parent; /* NO_ID for the first */
    double interval;
    double start;
} GeckoProcess;

typedef struct {
    FxReader reader;
    ARRAY(GeckoProcess) processes;
    IdArray owners; /* the process of each thread */
    bool has_threads;
} GeckoFile;

/* A table's rows, one after another. */
typedef struct {
    RealArray cells;
    IdArray ends;
} GeckoRows;

/* `depth` is that of the profile's own keys. */
static bool has_profile_at(const JsonOutline *outline, int depth) {
    return json_outline_has(outline, depth, "threads") &&
           json_outline_has(outline, depth, "meta") &&
           !json_outline_has(outline, depth + 1, "preprocessedProfileVersion") &&
           (json_outline_has(outline, depth + 1, "stackwalk") ||
            (json_outline_has(outline, depth + 2, "stackTable") &&
             json_outline_has(outline, depth + 3, "schema")));
}

static Bid bid(const Probe *probe) {
    const JsonOutline *outline = probe->outline;
    return strong_bid_if(has_profile_at(outline, 1) ||
                         (json_outline_has(outline, 1, "profile") && has_profile_at(outline, 2)));
}

/* What is no number is infinite, which only a column that is used objects to. */
static double read_cell(Json *json) {
    JsonType type = json_peek(json);
    if (type == JSON_NUMBER || type == JSON_NULL) {
        return fx_number(json);
    }
    json_skip(json);
    return INFINITY;
}

static void read_rows(Heap *heap, Json *json, GeckoRows *rows) {
    json_enter_array(json);
    while (json_next_item(json)) {
        json_enter_array(json);
        while (json_next_item(json)) {
            array_append(heap, &rows->cells, read_cell(json));
        }
        array_append(heap, &rows->ends, (uint32_t)rows->cells.count);
    }
}

/* Rows leave out the nulls at their ends. */
static void fill_column(FxReader *reader, const GeckoRows *rows, size_t place, RealArray *column) {
    size_t first = 0;
    for (size_t row = 0; row < rows->ends.count; first = rows->ends.items[row++]) {
        bool is_there = first + place < rows->ends.items[row];
        array_append(reader->heap, column, is_there ? rows->cells.items[first + place] : NAN);
        task_step(reader->task);
    }
}

static void read_schema(FxReader *reader, const char *table, uint32_t *places) {
    json_enter_object(reader->json);
    for (Text key; json_next_key(reader->json, &key);) {
        FxColumn column = fx_column_named(table, key);
        if (column == FX_COLUMN_COUNT || column == FX_SAMPLE_WEIGHT) {
            json_skip(reader->json);
        } else {
            places[column] = fx_index(reader, json_number(reader->json));
        }
    }
}

static void read_table(FxReader *reader, FxThread *thread, const char *table) {
    Heap *heap = heap_child(reader->heap);
    GeckoRows rows = {0};
    uint32_t places[FX_COLUMN_COUNT];
    for (size_t i = 0; i < FX_COLUMN_COUNT; i++) {
        places[i] = NO_ID;
    }
    json_enter_object(reader->json);
    for (Text key; json_next_key(reader->json, &key);) {
        if (text_is(key, "schema")) {
            read_schema(reader, table, places);
        } else if (text_is(key, "data")) {
            read_rows(heap, reader->json, &rows);
        } else {
            json_skip(reader->json);
        }
    }
    if (strcmp(table, "samples") == 0 && places[FX_SAMPLE_STACK] == NO_ID) {
        task_fail(reader->task, "samples has no schema with a stack; the file is damaged");
    }
    for (size_t i = 0; i < FX_COLUMN_COUNT; i++) {
        if (places[i] != NO_ID) {
            fill_column(reader, &rows, places[i], &thread->own.columns[i]);
        }
    }
    heap_release(heap);
}

static void read_meta(FxReader *reader, GeckoProcess *process) {
    json_enter_object(reader->json);
    for (Text key; json_next_key(reader->json, &key);) {
        if (text_is(key, "interval")) {
            process->interval = json_number(reader->json);
        } else if (text_is(key, "startTime")) {
            process->start = fx_number(reader->json);
        } else if (process->parent == NO_ID) {
            fx_keep_meta(reader, key);
        } else {
            json_skip(reader->json);
        }
    }
}

static void read_threads(GeckoFile *file, uint32_t process) {
    FxReader *reader = &file->reader;
    file->has_threads = true;
    json_enter_array(reader->json);
    while (json_next_item(reader->json)) {
        array_append(reader->heap, &file->owners, process);
        array_append(reader->heap, &reader->threads, fx_new_thread(reader));
        fx_read_thread(reader, array_last(&reader->threads));
    }
}

static uint32_t enter_process(GeckoFile *file, uint32_t parent) {
    json_enter_object(file->reader.json);
    array_append(file->reader.heap, &file->processes, (GeckoProcess){.parent = parent});
    return (uint32_t)file->processes.count - 1;
}

/* Inside `processes`: the next child, or at their end the parent again. */
static uint32_t next_child(GeckoFile *file, uint32_t parent) {
    return json_next_item(file->reader.json) ? enter_process(file, parent) : parent;
}

static void read_processes(GeckoFile *file) {
    Json *json = file->reader.json;
    bool is_wrapped = false;
    uint32_t process = enter_process(file, NO_ID);
    for (;;) {
        Text key;
        if (!json_next_key(json, &key)) {
            if (process) {
                process = next_child(file, file->processes.items[process].parent);
            } else if (is_wrapped) {
                is_wrapped = false;
            } else {
                return;
            }
        } else if (text_is(key, "profile") && !process && !is_wrapped) {
            json_enter_object(json);
            is_wrapped = true;
        } else if (text_is(key, "meta")) {
            read_meta(&file->reader, &file->processes.items[process]);
        } else if (text_is(key, "threads")) {
            read_threads(file, process);
        } else if (text_is(key, "processes")) {
            json_enter_array(json);
            process = next_child(file, process);
        } else {
            json_skip(json);
        }
    }
}

/* Parts the text at its last `mark`. */
static bool split_last(Text text, const char *mark, Text *before, Text *after) {
    for (Text head = text; head.len; head.len--) {
        if (text_ends_with(head, mark)) {
            *before = text_head(head, head.len - strlen(mark));
            *after = text_from(text, head.len);
            return true;
        }
    }
    return false;
}

/* name (url:line[:column])[source] */
static bool parse_script(Profile *profile, Text text, Function *function) {
    int64_t last;
    int64_t line;
    Text name;
    Text url;
    if (text_take_suffix(&text, "]") && !take_marked_suffix(&text, "[", &last)) {
        return false;
    }
    if (!text_take_suffix(&text, ")") || !take_number_suffix(&text, &last)) {
        return false;
    }
    bool has_column = take_number_suffix(&text, &line);
    if (!split_last(text, " (", &name, &url) || !name.len) {
        return false;
    }
    *function = function_named(profile_string(profile, name));
    function->file = profile_optional_string(profile, url);
    function->line = to_line(has_column ? line : last);
    function->col = has_column ? to_line(last) : NO_LINE;
    return true;
}

/* name (in module) + offset */
static bool parse_native(Profile *profile, Text text, Function *function) {
    int64_t offset;
    Text name;
    Text module;
    take_marked_suffix(&text, " + ", &offset);
    if (!text_take_suffix(&text, ")") || !split_last(text, " (in ", &name, &module) ||
        text_find_char(module, ')')) {
        return false;
    }
    *function = function_named(profile_string(profile, name));
    function->module = profile_optional_string(profile, module);
    return true;
}

static FrameId make_frame(FxReader *reader, const FxTables *tables, uint32_t row) {
    Profile *profile = reader->profile;
    Text location = fx_string(reader, tables, fx_cell(reader, tables, FX_FRAME_LOCATION, row));
    if (text_is(location, "(root)")) {
        return NO_ID;
    }
    Function function;
    if (!parse_native(profile, location, &function) &&
        !parse_script(profile, location, &function)) {
        function = function_named(profile_string(profile, location.len ? location : text_of("")));
    }
    Frame frame = {
        .function = profile_intern_function(profile, function),
        .line = fx_line(fx_optional(reader, tables, FX_FRAME_LINE, row)),
    };
    return profile_intern_frame(profile, frame);
}

static void read_gecko(Reading *reading) {
    GeckoFile file = {.reader = {.read_table = read_table, .make_frame = make_frame}};
    FxReader *reader = &file.reader;
    fx_begin(reader, reading);
    read_processes(&file);
    if (!file.has_threads) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not a Gecko profile, as it has no threads; check the file");
    }
    for (size_t i = 0; i < reader->threads.count; i++) {
        const GeckoProcess *process = &file.processes.items[file.owners.items[i]];
        reader->threads.items[i]->interval = process->interval;
        reader->threads.items[i]->start = process->start - file.processes.items[0].start;
    }
    fx_add_samples(reader);
}

const Format gecko_format = {
    .name = "gecko",
    .description = "Firefox's raw profile",
    .produced_by = "MOZ_PROFILER_STARTUP=1 MOZ_PROFILER_SHUTDOWN=profile.json firefox",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid,
    .read = read_gecko,
};
