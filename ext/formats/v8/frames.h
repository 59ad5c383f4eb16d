/* The call frames of V8's profiles. Each is kept once, and becomes a function of the profile only
 * when a sample needs it. */
#ifndef PROFVTAB_FORMATS_V8_FRAMES_H
#define PROFVTAB_FORMATS_V8_FRAMES_H

#include "model/builder.h"
#include "syntax/json.h"

typedef uint32_t CallFrameId;
typedef struct V8Frames V8Frames;

/* A call frame whose members are still coming. Lines and columns count from 1. */
typedef struct {
    Buffer name;
    Buffer url;
    int32_t line;
    int32_t col;
    bool has_name;
} CallFrameDraft;

/* Writers other than V8 put null for a member that it leaves out. */
static inline bool v8_take_null(Json *json) {
    if (json_peek(json) != JSON_NULL) {
        return false;
    }
    json_skip(json);
    return true;
}

V8Frames *v8_frames_new(Heap *heap, Profile *profile);

/* Reads a `callFrame` object. */
CallFrameId v8_read_call_frame(V8Frames *frames, Json *json);

/* The older form has the same members in the node itself. False if `key` is none of them. */
bool v8_read_flat_member(CallFrameDraft *draft, Json *json, Text key);
/* Leaves the draft empty. */
CallFrameId v8_intern_draft(V8Frames *frames, CallFrameDraft *draft);
CallFrameDraft v8_empty_draft(Heap *heap);

bool v8_is_root(const V8Frames *frames, CallFrameId id);
FunctionId v8_function(V8Frames *frames, CallFrameId id);

/* What nodes say about their function, for `nodes.extra`. */
void v8_add_line_ticks(V8Frames *frames, CallFrameId id, int32_t line, double ticks);
void v8_set_deopt_reason(V8Frames *frames, CallFrameId id, StringId reason);
/* Call this after the last v8_function. */
void v8_write_extras(V8Frames *frames);

#endif
