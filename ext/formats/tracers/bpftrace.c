/* The maps that bpftrace prints: "@name[", a key with stacks in it, and "]: 12". */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/tracers/tracers.h"
#include "read/report_text.h"

static bool is_indented(Text line) {
    return line.len && is_space(line.ptr[0]) && text_trim(line).len;
}

static bool is_in_name(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

static bool take_map_name(Text *line, Text *name) {
    Text rest = *line;
    if (!text_take_prefix(&rest, "@")) {
        return false;
    }
    *name = text_take_while(&rest, is_in_name);
    if (!text_take_prefix(&rest, "[")) {
        return false;
    }
    *line = rest;
    return true;
}

static bool leads_to_stack(Text key) {
    key = text_trim(key);
    return !key.len || text_ends_with(key, ",");
}

/* Takes "]: 12" from the end. */
static bool take_value(Text *key, Text *value) {
    for (Text rest = *key; text_find_char(rest, ']');) {
        const char *close = text_find_last_char(rest, ']');
        Text after = text_between(close, text_end(*key));
        rest = text_between(key->ptr, close);
        if (text_take_prefix(&after, "]:")) {
            *value = text_trim(after);
            *key = rest;
            return true;
        }
    }
    return false;
}

/* Passes the indented lines that it looks at, so that each is looked at once. */
static bool take_stack(Text prefix, Text *rest, bool is_whole) {
    bool has_frames = false;
    Text ahead = *rest;
    for (Text line, value; text_take_field(&ahead, '\n', &line); *rest = ahead) {
        line = tracer_line_without(prefix, line);
        if (is_indented(line)) {
            has_frames = true;
        } else if (!leads_to_stack(line)) {
            return has_frames && take_value(&line, &value);
        }
    }
    return has_frames && !is_whole;
}

static const char *heading_in(Text line, const char *sign) {
    Text rest = text_between(sign, text_end(line));
    int64_t count;
    bool is_heading =
        (text_take_prefix(&rest, "Attaching ") || text_take_prefix(&rest, "Attached ")) &&
        take_unsigned(&rest, &count) && text_starts_with(rest, " probe");
    return is_heading ? sign : NULL;
}

static Bid bid(const Probe *probe) {
    const char *first = NULL;
    Text rest = probe->head;
    for (const char *at; (at = text_find_char(rest, '@'));) {
        Text key = text_between(at, text_end(rest));
        Text name;
        if (!take_map_name(&key, &name)) {
            rest = text_between(at + 1, text_end(rest));
            continue;
        }
        Text line = tracer_line_around(probe->head, at);
        rest = key;
        (void)text_take_field(&rest, '\n', &key);
        first = first ? first : at;
        if (leads_to_stack(key) && take_stack(text_between(line.ptr, at), &rest, probe->is_whole)) {
            const char *heading = report_first_start(text_between(probe->head.ptr, first), "Attach",
                                                     heading_in, NULL);
            return heading ? bid_at(BID_STRONG, heading) : bid_at(BID_FAIR, first);
        }
    }
    return NO_BID;
}

typedef struct {
    bool has_stacks;
    bool has_other_values; /* histograms, say */
    Metric *metric;
    int64_t last_value;
    size_t reprints; /* bpftrace sorts by value, so a fall starts another print */
    bool was_cleared;
} PrintedMap;

typedef struct {
    StringId map;
    StackId stack;
    StringId key; /* without its stacks */
    int64_t value;
} MapEntry;

typedef struct {
    Heap *heap;
    Input *input;
    IndentedStack stack;
    StringTable names;
    StringTable keys;
    ARRAY(PrintedMap) maps;  /* in the order of `names` */
    ARRAY(MapEntry) entries; /* kept, since a map's first keys can have empty stacks */
    StringId open_map;
    Buffer key;
} MapReader;

/* ustack(perf) prints "40134a main+12 (/app/shop)". */
static Text take_module(Text *frame) {
    Text rest = *frame;
    uint64_t address;
    if (!take_hex(&rest, &address) || !text_take_prefix(&rest, " ")) {
        return NO_TEXT;
    }
    *frame = rest;
    const char *open = text_find(rest, " (/");
    for (size_t i = rest.len; !open && i > 1; i--) {
        open = text_starts_with(text_from(rest, i - 1), " (") ? rest.ptr + i - 1 : NULL;
    }
    if (!open || !text_ends_with(rest, ")")) {
        return NO_TEXT;
    }
    *frame = text_between(rest.ptr, open);
    Text module = text_between(open + 2, text_end(rest) - 1);
    return text_is(module, "[unknown]") ? NO_TEXT : module;
}

static void abandon_entry(MapReader *reader) {
    if (reader->open_map &&
        (reader->stack.frames.count || reader->maps.items[reader->open_map - 1].has_stacks)) {
        indented_stack_lose(&reader->stack, reader->input);
    }
    reader->open_map = NO_STRING;
}

static void read_key_line(MapReader *reader, Text line) {
    Text value;
    bool is_last = take_value(&line, &value);
    buffer_add(&reader->key, line);
    if (!is_last) {
        return;
    }
    PrintedMap *map = &reader->maps.items[reader->open_map - 1];
    MapEntry entry = {.map = reader->open_map};
    if (!parse_integer(value, &entry.value)) {
        map->has_other_values |= map->has_stacks || reader->stack.frames.count > 0;
        reader->stack.frames.count = 0;
    } else {
        map->has_stacks |= reader->stack.frames.count > 0;
        entry.stack = indented_stack_take(&reader->stack);
        entry.key = strings_intern(reader->heap, &reader->keys, buffer_text(&reader->key));
        array_append(reader->heap, &reader->entries, entry);
    }
    reader->open_map = NO_STRING;
}

static void read_line(MapReader *reader, Text line) {
    Text name;
    if (take_map_name(&line, &name)) {
        abandon_entry(reader);
        reader->open_map = strings_intern(reader->heap, &reader->names, name);
        array_pad(reader->heap, &reader->maps, reader->open_map,
                  (PrintedMap){.last_value = INT64_MIN});
        reader->key.len = 0;
        read_key_line(reader, line);
    } else if (report_is_ellipsis(text_trim(line)) && reader->entries.count) {
        profile_note(reader->stack.profile, reader->open_map != NO_STRING, reader->input->line,
                     "lines are left out here; their costs are missing");
    } else if (reader->open_map && is_indented(line)) {
        indented_stack_add(&reader->stack, line);
    } else if (reader->open_map && line.len && text_find_char(text_of(",])"), line.ptr[0])) {
        read_key_line(reader, line);
    } else if (!reader->open_map && text_starts_with(line, "]:")) {
        profile_lose(reader->stack.profile, reader->input->line,
                     "a stack has lost its start; it is left out");
    }
}

static ContextId context_of_key(MapReader *reader, Text key) {
    Buffer *json = &reader->key;
    Buffer name = {.heap = reader->heap};
    json->len = 0;
    size_t position = 1;
    for (Text part; text_take_field(&key, ',', &part); position++) {
        task_step(reader->input->task);
        if (text_trim(part).len) {
            name.len = 0;
            buffer_printf(&name, "key%zu", position);
            json_put_string_member(json, buffer_string(&name), text_trim(part));
        }
    }
    heap_free(reader->heap, name.data);
    Profile *profile = reader->stack.profile;
    StringId labels = profile_string(profile, json_end_object(json));
    return profile_intern_context(profile,
                                  (Context){.pid = UNKNOWN, .tid = UNKNOWN, .labels = labels});
}

static void add_metrics(MapReader *reader) {
    Profile *profile = reader->stack.profile;
    for (StringId id = 1; id <= reader->maps.count; id++) {
        PrintedMap *map = &reader->maps.items[id - 1];
        Text name = strings_text(&reader->names, id);
        if (map->has_stacks) {
            Text shown = name.len ? name : text_of("samples");
            if (!name.len && strings_find(&reader->names, shown)) {
                shown = text_of("@");
            }
            map->metric = profile_add_metric(profile, shown, text_of("samples"));
            if (map->has_other_values) {
                metric_note(profile, map->metric, true, NO_POSITION,
                            "a value of @%.*s is no number; it is left out", QUOTED(name));
            }
        } else if (map->has_other_values) {
            profile_warn(profile, NO_POSITION,
                         "the values of @%.*s are not single numbers; that map is left out",
                         QUOTED(name));
        }
        task_step(reader->input->task);
    }
    if (!profile->metrics.count) {
        input_fail(reader->input, "no map has a whole stack in its key and a number as its value; "
                                  "record one with @[ustack] = count() or sum()");
    }
}

typedef struct {
    StringId map;
    double growth; /* from the first print to the second */
} KeyGrowth;

/* Prints add up only if the map was cleared between them. Some key's fall shows that it was. */
static void check_reprints(MapReader *reader) {
    IdMap index_of_key = {0};
    ARRAY(KeyGrowth) keys = {0};
    array_start(reader->heap, &keys);
    for (size_t i = 0; i < reader->entries.count; i++) {
        task_step(reader->input->task);
        const MapEntry *entry = &reader->entries.items[i];
        PrintedMap *map = &reader->maps.items[entry->map - 1];
        map->reprints += entry->value < map->last_value;
        map->last_value = entry->value;
        if (map->reprints > 1) {
            continue;
        }
        uint32_t *index = id_map_at(reader->heap, &index_of_key,
                                    hash_mix(id_pair(entry->stack, entry->key), entry->map));
        if (*index == NO_ID) {
            *index = (uint32_t)keys.count;
            array_append(reader->heap, &keys, (KeyGrowth){.map = entry->map});
        }
        double value = (double)entry->value;
        keys.items[*index].growth += map->reprints ? value : -value;
    }
    for (size_t i = 0; i < keys.count; i++) {
        reader->maps.items[keys.items[i].map - 1].was_cleared |= keys.items[i].growth < 0;
    }
    for (StringId id = 1; id <= reader->maps.count; id++) {
        const PrintedMap *map = &reader->maps.items[id - 1];
        if (map->metric && map->reprints && !map->was_cleared) {
            Text name = strings_text(&reader->names, id);
            metric_note(reader->stack.profile, map->metric, true, NO_POSITION,
                        "@%.*s is printed again with no value lower, so its prints may count the "
                        "same samples; keep only the last, or clear() the map after each print()",
                        QUOTED(name));
        }
    }
}

/* Stops at the heading of another run. */
static void read_run(Reading *reading) {
    Heap *heap = reading->scratch;
    Profile *profile = reading_add_profile(reading, true);
    MapReader reader = {
        .heap = heap,
        .input = reading->input,
        .stack = {.heap = heap, .profile = profile, .take_module = take_module},
        .key = {.heap = heap},
    };
    array_start(heap, &reader.maps);
    for (Text line; input_next_line(reading->input, &line);) {
        if (reader.entries.count && heading_in(line, line.ptr)) {
            input_unread_line(reading->input, line);
            break;
        }
        read_line(&reader, line);
    }
    abandon_entry(&reader);
    add_metrics(&reader);
    check_reprints(&reader);
    IdArray contexts = {0};
    array_pad(heap, &contexts, reader.keys.texts.count + 1, NO_ID);
    for (size_t i = 0; i < reader.entries.count; i++) {
        const MapEntry *entry = &reader.entries.items[i];
        Metric *metric = reader.maps.items[entry->map - 1].metric;
        task_step(reading->task);
        if (!metric) {
            continue;
        }
        ContextId *context = &contexts.items[entry->key];
        if (*context == NO_ID) {
            *context = context_of_key(&reader, strings_text(&reader.keys, entry->key));
        }
        SampleId sample = profile_add_sample(profile, entry->stack);
        sample_set_context(profile, sample, *context);
        metric_add_value(profile, metric, sample, (double)entry->value);
    }
}

static void read_maps(Reading *reading) {
    do {
        read_run(reading);
    } while (input_need(reading->input, 1));
}

const Format bpftrace_format = {
    .name = "bpftrace",
    .description = "bpftrace's maps with stacks as keys",
    .produced_by = "bpftrace -e 'profile:hz:99 { @[ustack] = count(); }' > stacks.txt",
    .has_stacks = true,
    .lacks_unit = true,
    .syntax = SYNTAX_REPORT,
    .bid = bid,
    .signs = {"Attaching ", "Attached ", "@[\n    "},
    .read = read_maps,
};
