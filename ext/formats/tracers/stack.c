#include "base/number.h"
#include "formats/tracers/tracers.h"
#include "text/log_prefix.h"

/* "main+12" and "main+0xc" are both main. */
static Text without_offset(Text frame) {
    const char *plus = text_find_last_char(frame, '+');
    if (!plus || plus == frame.ptr) {
        return frame;
    }
    Text offset = text_between(plus + 1, text_end(frame));
    uint64_t hex;
    int64_t decimal;
    bool is_number = text_take_prefix(&offset, "0x") ? take_hex(&offset, &hex)
                                                     : take_unsigned(&offset, &decimal);
    return is_number && !offset.len ? text_between(frame.ptr, plus) : frame;
}

void indented_stack_add(IndentedStack *stack, Text line) {
    line = text_trim(line);
    StringId id = strings_intern(stack->heap, &stack->lines, line);
    if (id > stack->frames_of_lines.count) {
        Profile *profile = stack->profile;
        Text module = stack->take_module ? stack->take_module(&line) : NO_TEXT;
        Function function = function_named(profile_string(profile, without_offset(line)));
        function.module = profile_optional_string(profile, module);
        FrameId frame = profile_plain_frame(profile, profile_intern_function(profile, function));
        array_append(stack->heap, &stack->frames_of_lines, frame);
    }
    array_append(stack->heap, &stack->frames, stack->frames_of_lines.items[id - 1]);
}

StackId indented_stack_take(IndentedStack *stack) {
    size_t count = stack->frames.count;
    stack->frames.count = 0;
    reverse_frames(stack->frames.items, count);
    return profile_intern_stack(stack->profile, EMPTY_STACK, stack->frames.items, count);
}

void indented_stack_lose(IndentedStack *stack, const Input *input) {
    profile_lose(stack->profile, input->line,
                 "a stack is cut off before its count; it is left out");
    stack->frames.count = 0;
}

Text tracer_line_around(Text head, const char *place) {
    Text before = text_last_line(text_between(head.ptr, place));
    const char *after = text_find_char(text_between(place, text_end(head)), '\n');
    return text_between(before.ptr, after ? after : text_end(head));
}

Text tracer_line_without(Text prefix, Text line) {
    return text_from(line, text_head(line, log_prefix_size(prefix, line)).len);
}
