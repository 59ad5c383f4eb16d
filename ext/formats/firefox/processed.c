/* The Firefox Profiler's processed format, whose tables are objects of columns. Its versions
 * differ in which keys exist. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/firefox/firefox.h"
#include "model/addresses.h"

enum {
    OLDEST_VERSION = 41,
    NEWEST_VERSION = 70,
};

typedef struct {
    StringId name; /* these three are in FxReader.strings */
    StringId path;
    StringId code_id;
    MappingId mapping; /* NO_ID until a frame needs it */
} FxLibrary;

typedef struct {
    FxReader reader; /* first, so that its callbacks can find the rest */
    ARRAY(FxLibrary) libraries;
    FxThread *shared;
    double interval;
    bool has_version;
    bool has_threads;
    bool lacks_symbols;
    bool has_bare_addresses; /* for which there is no file to look in */
} FxProcessed;

static Bid bid(const Probe *probe) {
    return strong_bid_if(json_outline_has(probe->outline, 2, "preprocessedProfileVersion") &&
                         json_outline_has(probe->outline, 1, "meta"));
}

static FxWeight read_weight_type(FxReader *reader) {
    static const char *const TYPES[FX_WEIGHT_COUNT] = {"samples", "tracing-ms", "bytes"};
    Text type = strings_text(&reader->strings, fx_read_string(reader));
    size_t place = type.len ? text_place_among(type, TYPES, FX_WEIGHT_COUNT) : FX_WEIGHT_SAMPLES;
    if (place == FX_WEIGHT_COUNT) {
        task_fail(reader->task, "the weightType \"%.*s\" is not known; check the file",
                  QUOTED(type));
    }
    return (FxWeight)place;
}

static void read_table(FxReader *reader, FxThread *thread, const char *table) {
    Json *json = reader->json;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        FxColumn column = fx_column_named(table, key);
        if (text_is(key, "weightType")) {
            thread->weight = read_weight_type(reader);
        } else if (column == FX_COLUMN_COUNT || json_peek(json) == JSON_NULL) {
            json_skip(json);
        } else {
            json_enter_array(json);
            while (json_next_item(json)) {
                array_append(reader->heap, &thread->own.columns[column], fx_number(json));
            }
        }
    }
}

/* True, with nothing read, if the next value is of this type. */
static bool skip_unless(Json *json, JsonType type) {
    if (json_peek(json) == type) {
        return true;
    }
    json_skip(json);
    return false;
}

static void read_units(FxReader *reader) {
    if (!skip_unless(reader->json, JSON_OBJECT)) {
        return;
    }
    json_enter_object(reader->json);
    for (Text key; json_next_key(reader->json, &key);) {
        if (!text_is(key, "threadCPUDelta")) {
            json_skip(reader->json);
            continue;
        }
        Text unit = strings_text(&reader->strings, fx_read_string(reader));
        if (text_is(unit, "ns")) {
            reader->cpu_unit = "ns";
        } else if (text_is(unit, "µs")) {
            reader->cpu_unit = "us";
        }
    }
}

static void read_version(FxProcessed *file) {
    int64_t version = json_integer(file->reader.json);
    if (version < OLDEST_VERSION || version > NEWEST_VERSION) {
        task_fail(file->reader.task,
                  "this is version %lld of the Firefox Profiler's format; only %d to %d are read",
                  (long long)version, OLDEST_VERSION, NEWEST_VERSION);
    }
    file->has_version = true;
    json_put_number_member(&file->reader.profile->meta, "version", (double)version);
}

static void read_meta(FxProcessed *file) {
    Json *json = file->reader.json;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (text_is(key, "preprocessedProfileVersion")) {
            read_version(file);
        } else if (text_is(key, "interval")) {
            file->interval = json_number(json);
            json_put_number_member(&file->reader.profile->meta, "interval", file->interval);
        } else if (text_is(key, "symbolicated")) {
            file->lacks_symbols = skip_unless(json, JSON_BOOLEAN) && !json_boolean(json);
        } else if (text_is(key, "sampleUnits")) {
            read_units(&file->reader);
        } else {
            fx_keep_meta(&file->reader, key);
        }
    }
}

static void read_library(FxProcessed *file) {
    FxReader *reader = &file->reader;
    FxLibrary library = {.mapping = NO_ID};
    json_enter_object(reader->json);
    for (Text key; json_next_key(reader->json, &key);) {
        if (text_is(key, "name")) {
            library.name = fx_read_string(reader);
        } else if (text_is(key, "path")) {
            library.path = fx_read_string(reader);
        } else if (text_is(key, "codeId")) {
            library.code_id = fx_read_string(reader);
        } else {
            json_skip(reader->json);
        }
    }
    array_append(reader->heap, &file->libraries, library);
}

static bool read_member(void *state, Json *json, Text key) {
    FxProcessed *file = state;
    FxReader *reader = &file->reader;
    if (text_is(key, "meta")) {
        read_meta(file);
    } else if (text_is(key, "shared")) {
        fx_read_thread(reader, file->shared);
    } else if (text_is(key, "libs")) {
        json_enter_array(json);
        while (json_next_item(json)) {
            read_library(file);
        }
    } else if (text_is(key, "threads")) {
        file->has_threads = true;
        json_enter_array(json);
        while (json_next_item(json)) {
            array_append(reader->heap, &reader->threads, fx_new_thread(reader));
            fx_read_thread(reader, array_last(&reader->threads));
        }
    } else {
        json_skip(json);
    }
    return true;
}

static StringId copy_to_profile(FxReader *reader, StringId string) {
    return profile_optional_string(reader->profile, strings_text(&reader->strings, string));
}

static MappingId mapping_of(FxReader *reader, FxLibrary *library) {
    if (library->mapping == NO_ID) {
        Mapping mapping = {
            .kind = MAPPING_FILE,
            .path = copy_to_profile(reader, library->path),
            .module = copy_to_profile(reader, library->name),
            .has_relative_addresses = true,
            /* On Linux a library's codeId is its build id. */
            .build_id = build_id_of_hex(strings_text(&reader->strings, library->code_id)),
        };
        library->mapping = profile_add_mapping(reader->profile, mapping);
    }
    return library->mapping;
}

static FxLibrary *library_of(FxProcessed *file, const FxTables *tables, uint32_t frame,
                             uint32_t function) {
    FxReader *reader = &file->reader;
    uint32_t index = fx_index(reader, fx_optional(reader, tables, FX_FRAME_LIBRARY, frame));
    uint32_t resource =
        fx_index(reader, fx_optional(reader, tables, FX_FUNCTION_RESOURCE, function));
    if (index == NO_ID && resource < tables->columns[FX_RESOURCE_LIBRARY].count) {
        index = fx_index(reader, fx_cell(reader, tables, FX_RESOURCE_LIBRARY, resource));
    }
    if (index == NO_ID) {
        return NULL;
    }
    if (index >= file->libraries.count) {
        task_fail(reader->task, "there is no library %u; the file is damaged", index);
    }
    return &file->libraries.items[index];
}

static Text file_of(FxProcessed *file, const FxTables *tables, uint32_t function) {
    FxReader *reader = &file->reader;
    uint32_t source = fx_index(reader, fx_optional(reader, tables, FX_FUNCTION_SOURCE, function));
    double name = source == NO_ID ? fx_optional(reader, tables, FX_FUNCTION_FILE, function)
                                  : fx_cell(reader, &file->shared->own, FX_SOURCE_FILE, source);
    return fx_string(reader, tables, name);
}

static bool is_address(Text name) {
    uint64_t address;
    return text_take_prefix(&name, "0x") && take_hex(&name, &address) && !name.len;
}

static FrameId make_frame(FxReader *reader, const FxTables *tables, uint32_t row) {
    FxProcessed *file = (FxProcessed *)reader;
    Profile *profile = reader->profile;
    uint32_t index = fx_index(reader, fx_cell(reader, tables, FX_FRAME_FUNCTION, row));
    Text name = fx_string(reader, tables, fx_cell(reader, tables, FX_FUNCTION_NAME, index));
    if (text_is(name, "(root)")) {
        return NO_ID;
    }
    Function function = function_named(profile_string(profile, name.len ? name : text_of("")));
    FxLibrary *library = library_of(file, tables, row, index);
    if (is_address(name)) {
        double address = fx_optional(reader, tables, FX_FRAME_ADDRESS, row);
        if (library && address >= 0 && address <= UINT32_MAX &&
            text_starts_with(strings_text(&reader->strings, library->path), "/")) {
            /* The writer has already moved return addresses back into their calls. */
            return profile_address_frame(profile, mapping_of(reader, library), (uint64_t)address,
                                         false, function.name);
        }
        file->has_bare_addresses |= library != NULL;
    }
    function.module = library ? copy_to_profile(reader, library->name) : NO_STRING;
    function.file = profile_optional_string(profile, file_of(file, tables, index));
    function.line = fx_line(fx_optional(reader, tables, FX_FUNCTION_LINE, index));
    function.col = fx_line(fx_optional(reader, tables, FX_FUNCTION_COLUMN, index));
    Frame frame = {
        .function = profile_intern_function(profile, function),
        .line = fx_line(fx_optional(reader, tables, FX_FRAME_LINE, row)),
        .is_inlined = fx_optional(reader, tables, FX_FRAME_INLINE_DEPTH, row) > 0,
    };
    return profile_intern_frame(profile, frame);
}

static void read_processed(Reading *reading) {
    FxProcessed file = {.reader = {.read_table = read_table, .make_frame = make_frame}};
    FxReader *reader = &file.reader;
    fx_begin(reader, reading);
    file.shared = fx_new_thread(reader);
    read_profile_object(reader->profile, reader->json, NULL, read_member, &file);
    if (!file.has_version || !file.has_threads) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not a processed Firefox profile, as it has no %s; check the file",
                     file.has_version ? "threads" : "meta.preprocessedProfileVersion");
    }
    FxTables *shared = &file.shared->own;
    for (size_t i = 0; i < reader->threads.count; i++) {
        FxThread *thread = reader->threads.items[i];
        thread->interval = file.interval;
        if (shared->columns[FX_STACK_FRAME].count) {
            thread->tables = shared;
        } else if (shared->strings.count) {
            thread->own.strings = shared->strings;
        }
    }
    fx_add_samples(reader);
    if (file.lacks_symbols && file.has_bare_addresses) {
        profile_warn(reader->profile, NO_POSITION,
                     "the profile was saved without symbols; some functions are only addresses");
    }
}

const Format firefox_format = {
    .name = "firefox",
    .description = "The Firefox Profiler's processed JSON, from samply, Vernier or the profiler",
    .produced_by = "samply record --save-only ./program",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid,
    .read = read_processed,
};
