#include "formats/speedscope/frames.h"

#include <inttypes.h>

/* Lines and columns count from 1, and writers put 0 or -1 for none. */
static int32_t read_position(Json *json) {
    int64_t position = json_integer(json);
    return position > 0 ? to_line(position) : NO_LINE;
}

static Function read_frame(const SharedFrames *frames) {
    Json *json = frames->json;
    Function function = function_named(NO_STRING);
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        StringId *text = text_is(key, "name")   ? &function.name
                         : text_is(key, "file") ? &function.file
                                                : NULL;
        int32_t *position = text_is(key, "line")  ? &function.line
                            : text_is(key, "col") ? &function.col
                                                  : NULL;
        JsonType type = json_peek(json);
        if (text && type != JSON_NULL) {
            *text = profile_optional_string(frames->profile, json_string(json));
        } else if (position && type == JSON_NUMBER) {
            *position = read_position(json);
        } else {
            json_skip(json);
        }
    }
    if (function.name == NO_STRING) {
        function.name = profile_string(frames->profile, text_of("(anonymous)"));
    }
    return function;
}

void shared_frames_read(SharedFrames *frames) {
    Json *json = frames->json;
    json_enter_object(json);
    for (Text key; json_next_key(json, &key);) {
        if (!text_is(key, "frames")) {
            json_skip(json);
            continue;
        }
        json_enter_array(json);
        while (json_next_item(json)) {
            array_append(frames->heap, &frames->listed, read_frame(frames));
        }
    }
}

static _Noreturn void fail_missing(const SharedFrames *frames, int64_t line, int64_t index) {
    task_fail_at(frames->input->task, FAULT_ERROR, line,
                 "frame %" PRId64 " is not in \"shared\"; check that the file is undamaged", index);
}

FrameId shared_frames_read_index(SharedFrames *frames) {
    int64_t index = json_integer(frames->json);
    if ((uint64_t)index >= frames->wanted) {
        frames->wanted_line = input_position(frames->input);
        if ((uint64_t)index >= NO_ID) {
            fail_missing(frames, frames->wanted_line, index);
        }
        frames->wanted = (size_t)index + 1;
    }
    return (FrameId)index;
}

/* The format does not say which line a frame has. py-spy and rbspy give the one running, and
 * taking that for the start would split their functions. Frames with a column come from V8. */
static FrameId intern_frame(Profile *profile, Function function, bool lines_are_starts) {
    Frame frame = {.line = NO_LINE};
    if (!lines_are_starts && function.col == NO_LINE) {
        frame.line = function.line;
        function.line = NO_LINE;
    }
    frame.function = profile_intern_function(profile, function);
    return profile_intern_frame(profile, frame);
}

void shared_frames_resolve(SharedFrames *frames, Text exporter) {
    if (frames->wanted > frames->listed.count) {
        fail_missing(frames, frames->wanted_line, (int64_t)frames->wanted - 1);
    }
    Profile *profile = frames->profile;
    bool lines_are_starts = text_starts_with(exporter, "pyinstrument");
    FrameId *resolved = HEAP_ARRAY(frames->heap, FrameId, frames->wanted);
    for (size_t i = 0; i < frames->wanted; i++) {
        resolved[i] = NO_ID;
    }
    for (size_t i = 0; i < profile->stack_frames.count; i++) {
        uint32_t index = profile->stack_frames.items[i];
        if (resolved[index] == NO_ID) {
            resolved[index] = intern_frame(profile, frames->listed.items[index], lines_are_starts);
        }
        profile->stack_frames.items[i] = resolved[index];
        task_step(frames->input->task);
    }
}
