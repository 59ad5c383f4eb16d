/* A frame as Valgrind's tools print it. */
#include "base/number.h"
#include "formats/valgrind/valgrind.h"

/* The " (" that the last ")" closes, or NULL. Names and paths have brackets of their own. */
static const char *find_place(Text text) {
    if (!text_ends_with(text, ")")) {
        return NULL;
    }
    size_t open = 0;
    for (const char *at = text_end(text) - 1; at > text.ptr; at--) {
        if (*at == ')') {
            open++;
        } else if (*at == '(' && --open == 0) {
            return at[-1] == ' ' ? at - 1 : NULL;
        }
    }
    return NULL;
}

/* False if the text in brackets is no place, and so belongs to the name. */
static bool read_place(Profile *profile, Text place, Function *function, Frame *frame) {
    if (text_take_prefix(&place, "in ")) {
        function->module = profile_optional_string(profile, place);
        return true;
    }
    int64_t line = 0;
    if (!take_number_suffix(&place, &line)) {
        return false;
    }
    (void)take_number_suffix(&place, &line); /* if there are two, the last was a column */
    if (!text_is(place, "???")) {
        function->file = profile_optional_string(profile, place);
    }
    frame->line = line ? to_line(line) : NO_LINE;
    return true;
}

FrameId valgrind_frame(Profile *profile, Text text) {
    Text address = NO_TEXT;
    const char *colon = text_starts_with(text, "0x") ? text_find_char(text, ':') : NULL;
    if (colon) {
        address = text_between(text.ptr, colon);
        text = text_trim(text_between(colon + 1, text_end(text)));
    }
    Function function = function_named(NO_STRING);
    Frame frame = {.line = NO_LINE};
    const char *place = find_place(text);
    if (place && read_place(profile, text_between(place + strlen(" ("), text_end(text) - 1),
                            &function, &frame)) {
        text = text_between(text.ptr, place);
    }
    bool is_nameless = colon && (!text.len || text_is(text, "???"));
    function.name = profile_string(profile, is_nameless ? address : text);
    frame.function = profile_intern_function(profile, function);
    return profile_intern_frame(profile, frame);
}
