/* Reading a thread's tables, and checked access to their cells. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/firefox/firefox.h"

static const struct {
    const char *table;
    const char *key;
} COLUMNS[FX_COLUMN_COUNT] = {
    [FX_SAMPLE_STACK] = {"samples", "stack"},
    [FX_SAMPLE_TIME] = {"samples", "time"},
    [FX_SAMPLE_TIME_DELTA] = {"samples", "timeDeltas"},
    [FX_SAMPLE_WEIGHT] = {"samples", "weight"},
    [FX_SAMPLE_CPU] = {"samples", "threadCPUDelta"},
    [FX_STACK_FRAME] = {"stackTable", "frame"},
    [FX_STACK_PREFIX] = {"stackTable", "prefix"},
    [FX_STACK_PREFIX_OFFSET] = {"stackTable", "prefixOffset"},
    [FX_FRAME_LOCATION] = {"frameTable", "location"},
    [FX_FRAME_FUNCTION] = {"frameTable", "func"},
    [FX_FRAME_LINE] = {"frameTable", "line"},
    [FX_FRAME_ADDRESS] = {"frameTable", "address"},
    [FX_FRAME_INLINE_DEPTH] = {"frameTable", "inlineDepth"},
    [FX_FRAME_LIBRARY] = {"frameTable", "lib"},
    [FX_FUNCTION_NAME] = {"funcTable", "name"},
    [FX_FUNCTION_FILE] = {"funcTable", "fileName"},
    [FX_FUNCTION_SOURCE] = {"funcTable", "source"},
    [FX_FUNCTION_RESOURCE] = {"funcTable", "resource"},
    [FX_FUNCTION_LINE] = {"funcTable", "lineNumber"},
    [FX_FUNCTION_COLUMN] = {"funcTable", "columnNumber"},
    [FX_RESOURCE_LIBRARY] = {"resourceTable", "lib"},
    [FX_SOURCE_FILE] = {"sources", "filename"},
};

void fx_begin(FxReader *reader, Reading *reading) {
    reader->task = reading->task;
    reader->heap = reading->scratch;
    reader->json = json_open(reading->scratch, reading->input);
    reader->profile = reading_add_profile(reading, true);
}

FxColumn fx_column_named(const char *table, Text key) {
    FxColumn column = 0;
    while (column < FX_COLUMN_COUNT &&
           !(text_is(key, COLUMNS[column].key) && strcmp(table, COLUMNS[column].table) == 0)) {
        column++;
    }
    return column;
}

static const char *table_named(Text key) {
    for (size_t i = 0; i < FX_COLUMN_COUNT; i++) {
        if (text_is(key, COLUMNS[i].table)) {
            return COLUMNS[i].table;
        }
    }
    return NULL;
}

double fx_number(Json *json) {
    return json_take_null(json) ? NAN : json_number(json);
}

static Text read_text(Json *json) {
    return json_take_null(json) ? NO_TEXT : json_string(json);
}

StringId fx_read_string(FxReader *reader) {
    return strings_intern(reader->heap, &reader->strings, read_text(reader->json));
}

void fx_keep_meta(FxReader *reader, Text key) {
    static const char *const KEPT[] = {"product", "oscpu", "platform", "abi", "importedFrom"};
    size_t place = text_place_among(key, KEPT, COUNT_OF(KEPT));
    if (place < COUNT_OF(KEPT) && json_peek(reader->json) == JSON_STRING) {
        json_put_string_member(&reader->profile->meta, KEPT[place], json_string(reader->json));
    } else {
        json_skip(reader->json);
    }
}

/* An id that was used again is text such as "21016.1". */
static int64_t read_id(Json *json) {
    if (json_peek(json) == JSON_NUMBER) {
        return json_integer(json);
    }
    Text text = read_text(json);
    int64_t id;
    bool is_id = take_unsigned(&text, &id) && (!text.len || text_starts_with(text, "."));
    return is_id ? id : UNKNOWN;
}

FxThread *fx_new_thread(FxReader *reader) {
    FxThread *thread = HEAP_NEW(reader->heap, FxThread);
    thread->tables = &thread->own;
    thread->context = (Context){.pid = UNKNOWN, .tid = UNKNOWN};
    return thread;
}

void fx_read_thread(FxReader *reader, FxThread *thread) {
    Json *json = reader->json;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        const char *table = table_named(key);
        if (table) {
            reader->read_table(reader, thread, table);
        } else if (text_is(key, "stringArray") || text_is(key, "stringTable")) {
            json_enter_array(json);
            while (json_next_item(json)) {
                StringId string = fx_read_string(reader);
                array_append(reader->heap, &thread->own.strings, string);
            }
        } else if (text_is(key, "name")) {
            thread->context.thread = profile_optional_string(reader->profile, read_text(json));
        } else if (text_is(key, "pid")) {
            thread->context.pid = read_id(json);
        } else if (text_is(key, "tid")) {
            thread->context.tid = read_id(json);
        } else {
            json_skip(json);
        }
    }
}

double fx_cell(const FxReader *reader, const FxTables *tables, FxColumn column, uint32_t row) {
    if (row >= tables->columns[column].count) {
        task_fail(reader->task, "%s.%s lacks a row that is referred to; the file is damaged",
                  COLUMNS[column].table, COLUMNS[column].key);
    }
    return tables->columns[column].items[row];
}

double fx_optional(const FxReader *reader, const FxTables *tables, FxColumn column, uint32_t row) {
    return tables->columns[column].count ? fx_cell(reader, tables, column, row) : NAN;
}

uint32_t fx_index(const FxReader *reader, double cell) {
    if (isnan(cell) || cell == -1) {
        return NO_ID;
    }
    if (cell < 0 || cell >= NO_ID || !is_whole(cell)) {
        task_fail(reader->task, "a table has an index that no row can have; the file is damaged");
    }
    return (uint32_t)cell;
}

Text fx_string(const FxReader *reader, const FxTables *tables, double cell) {
    uint32_t index = fx_index(reader, cell);
    if (index == NO_ID) {
        return NO_TEXT;
    }
    if (index >= tables->strings.count) {
        task_fail(reader->task, "there is no string %u; the file is damaged", index);
    }
    return strings_text(&reader->strings, tables->strings.items[index]);
}

int32_t fx_line(double cell) {
    return cell >= 1 && cell <= INT32_MAX ? (int32_t)cell : NO_LINE;
}
