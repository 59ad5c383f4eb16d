/* A frame as Valgrind's tools print it. */
#include "base/number.h"
#include "formats/valgrind/valgrind.h"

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
    frame->line = to_known_line(line);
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
    const char *bracket = text_find_opening_bracket(text);
    Text name = bracket ? text_between(text.ptr, bracket) : NO_TEXT;
    if (text_take_suffix(&name, " ") &&
        read_place(profile, text_between(bracket + 1, text_end(text) - 1), &function, &frame)) {
        text = name;
    }
    bool is_nameless = colon && (!text.len || text_is(text, "???"));
    function.name = profile_string(profile, is_nameless ? address : text);
    frame.function = profile_intern_function(profile, function);
    return profile_intern_frame(profile, frame);
}
