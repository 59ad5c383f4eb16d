/* The call frames of V8's profiles. */
#include "formats/v8/v8.h"

#include "base/json_write.h"

enum {
    LONGEST_KNOWN_OBJECT = KIB,
    MOST_KNOWN_OBJECTS = 64 * KIB,
};

typedef struct {
    Text name;
    Text url;
    int32_t line;
    int32_t col;
    FunctionId function; /* NO_ID until a sample needs it */
    StringId deopt_reason;
    uint32_t last_ticks; /* starts a list in V8Frames.line_ticks */
} CallFrame;

typedef struct {
    int32_t line;
    uint32_t next;
    double ticks;
} LineTicks;

/* What the text of a `callFrame` came to. */
typedef struct {
    CallFrameId frame; /* NO_ID if the text is not a whole object */
    uint32_t lines;
} KnownObject;

struct V8Frames {
    Heap *heap;
    Profile *profile;
    ARRAY(CallFrame) all;
    HashIndex index;
    StringTable texts;
    ARRAY(LineTicks) line_ticks;
    IdMap line_ticks_by_place;
    CallFrameDraft draft;
    StringTable object_texts;
    ARRAY(KnownObject) objects; /* by text */
};

CallFrameDraft v8_empty_draft(Heap *heap) {
    return (CallFrameDraft){
        .name = {.heap = heap}, .url = {.heap = heap}, .line = NO_LINE, .col = NO_LINE};
}

V8Frames *v8_frames_new(Heap *heap, Profile *profile) {
    V8Frames *frames = HEAP_NEW(heap, V8Frames);
    frames->heap = heap;
    frames->profile = profile;
    frames->draft = v8_empty_draft(heap);
    return frames;
}

static void read_text(Json *json, Buffer *text) {
    text->len = 0;
    if (!json_take_null(json)) {
        buffer_add(text, json_string(json));
    }
}

/* `first` is the number that the file gives to the first line or column. */
static int32_t read_position(Json *json, int first) {
    if (json_take_null(json)) {
        return NO_LINE;
    }
    int64_t number = json_integer(json);
    return number < first || number >= INT32_MAX ? NO_LINE : (int32_t)(number - first + 1);
}

static inline bool read_member(CallFrameDraft *draft, Json *json, Text key, int first) {
    if (text_is(key, "functionName")) {
        read_text(json, &draft->name);
        draft->has_name = true;
    } else if (text_is(key, "url")) {
        read_text(json, &draft->url);
    } else if (text_is(key, "lineNumber")) {
        draft->line = read_position(json, first);
    } else if (text_is(key, "columnNumber")) {
        draft->col = read_position(json, first);
    } else {
        return false;
    }
    return true;
}

bool v8_read_flat_member(CallFrameDraft *draft, Json *json, Text key) {
    return read_member(draft, json, key, 1);
}

static CallFrameId parse_call_frame(V8Frames *frames, Json *json) {
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (!read_member(&frames->draft, json, key, 0)) {
            json_skip(json);
        }
    }
    return v8_intern_draft(frames, &frames->draft);
}

/* Most of a file is call frames, and each is written again for every node that has it. */
CallFrameId v8_read_call_frame(V8Frames *frames, Json *json) {
    Text text = json_guess_object(json, LONGEST_KNOWN_OBJECT);
    StringId id = strings_find(&frames->object_texts, text);
    if (id && frames->objects.items[id].frame != NO_ID) {
        KnownObject known = frames->objects.items[id];
        json_pass_known_object(json, (JsonSpan){(int64_t)text.len, known.lines});
        return known.frame;
    }
    if (id || !text.len || frames->objects.count > MOST_KNOWN_OBJECTS) {
        return parse_call_frame(frames, json);
    }
    id = strings_intern(frames->heap, &frames->object_texts, text);
    array_pad(frames->heap, &frames->objects, (size_t)id + 1, (KnownObject){.frame = NO_ID});
    JsonSpan start = json_position(json);
    CallFrameId frame = parse_call_frame(frames, json);
    JsonSpan end = json_position(json);
    if (end.bytes - start.bytes == (int64_t)text.len) {
        frames->objects.items[id] = (KnownObject){frame, (uint32_t)(end.lines - start.lines)};
    }
    return frame;
}

static Text keep_text(V8Frames *frames, Text text) {
    return strings_text(&frames->texts, strings_intern(frames->heap, &frames->texts, text));
}

static CallFrameId intern(V8Frames *frames, CallFrame frame) {
    uint64_t hash =
        hash_mix(hash_text(frame.name), id_pair((uint32_t)frame.line, (uint32_t)frame.col));
    hash = hash_mix(hash, hash_text(frame.url));
    HashProbe probe = hash_probe(&frames->index, hash);
    for (CallFrameId id; hash_next(&probe, &id);) {
        const CallFrame *known = &frames->all.items[id];
        if (known->line == frame.line && known->col == frame.col &&
            text_equal(known->name, frame.name) && text_equal(known->url, frame.url)) {
            return id;
        }
    }
    frame.name = keep_text(frames, frame.name);
    frame.url = keep_text(frames, frame.url);
    hash_insert(frames->heap, &frames->index, hash, (uint32_t)frames->all.count);
    array_append(frames->heap, &frames->all, frame);
    return (CallFrameId)frames->all.count - 1;
}

CallFrameId v8_intern_draft(V8Frames *frames, CallFrameDraft *draft) {
    CallFrame frame = {
        .name = draft->name.len ? buffer_text(&draft->name) : text_of("(anonymous)"),
        .url = buffer_text(&draft->url),
        .line = draft->line,
        .col = draft->col,
        .function = NO_ID,
        .last_ticks = NO_ID,
    };
    CallFrameId id = intern(frames, frame);
    draft->name.len = 0;
    draft->url.len = 0;
    draft->line = NO_LINE;
    draft->col = NO_LINE;
    draft->has_name = false;
    return id;
}

bool v8_is_root(const V8Frames *frames, CallFrameId id) {
    return text_is(frames->all.items[id].name, "(root)");
}

FunctionId v8_function(V8Frames *frames, CallFrameId id) {
    CallFrame *frame = &frames->all.items[id];
    if (frame->function == NO_ID) {
        Function function = function_named(profile_string(frames->profile, frame->name));
        function.file = profile_optional_string(frames->profile, frame->url);
        function.line = frame->line;
        function.col = frame->col;
        frame->function = profile_intern_function(frames->profile, function);
    }
    return frame->function;
}

void v8_add_line_ticks(V8Frames *frames, CallFrameId id, int32_t line, double ticks) {
    uint32_t *at =
        id_map_at(frames->heap, &frames->line_ticks_by_place, id_pair(id, (uint32_t)line));
    if (*at == NO_ID) {
        CallFrame *frame = &frames->all.items[id];
        *at = (uint32_t)frames->line_ticks.count;
        array_append(frames->heap, &frames->line_ticks, (LineTicks){line, frame->last_ticks, 0});
        frame->last_ticks = *at;
    }
    frames->line_ticks.items[*at].ticks += ticks;
}

void v8_set_deopt_reason(V8Frames *frames, CallFrameId id, StringId reason) {
    frames->all.items[id].deopt_reason = reason;
}

static void put_line_ticks(const V8Frames *frames, uint32_t at, Buffer *extra) {
    json_put_key(extra, text_of("line_ticks"));
    for (char before = '{'; at != NO_ID; before = ',') {
        const LineTicks *entry = &frames->line_ticks.items[at];
        buffer_printf(extra, "%c\"%d\":", before, (int)entry->line);
        json_put_number(extra, entry->ticks);
        at = entry->next;
    }
    buffer_add_char(extra, '}');
}

void v8_write_extras(V8Frames *frames) {
    Profile *profile = frames->profile;
    Buffer extra = {.heap = frames->heap};
    for (size_t i = 0; i < frames->all.count; i++) {
        const CallFrame *frame = &frames->all.items[i];
        task_step(heap_task(frames->heap));
        if (frame->function == NO_ID) {
            continue;
        }
        extra.len = 0;
        if (frame->deopt_reason != NO_STRING) {
            json_put_string_member(&extra, "deopt_reason",
                                   profile_text(profile, frame->deopt_reason));
        }
        if (frame->last_ticks != NO_ID) {
            put_line_ticks(frames, frame->last_ticks, &extra);
        }
        profile->functions.items[frame->function].extra =
            profile_optional_string(profile, json_end_object(&extra));
    }
}
