#include "model/frame_text.h"

#include "base/number.h"

enum {
    LONGEST_EXTENSION = 6
};

static bool is_small_letter(char c) {
    return c >= 'a' && c <= 'z';
}

/* ".py" and ".S", but not the ".String" of a type or the ".2" of a version. */
static bool has_extension(Text file) {
    const char *dot = text_find_last_char(file, '.');
    Text extension = dot ? text_between(dot + 1, text_end(file)) : NO_TEXT;
    if (!extension.len || extension.len > LONGEST_EXTENSION || !is_letter(extension.ptr[0])) {
        return false;
    }
    for (size_t i = 0; i < extension.len && extension.len > 1; i++) {
        if (!is_small_letter(extension.ptr[i]) && !is_digit(extension.ptr[i])) {
            return false;
        }
    }
    return true;
}

/* Python's "<string>" and "<frozen runpy>". */
static bool is_pseudo_file(Text file) {
    return text_take_prefix(&file, "<") && text_ends_with(file, ">") &&
           is_small_letter(file.ptr[0]);
}

static bool is_file(Text file, bool has_line) {
    if (text_starts_with(file, "/") || is_pseudo_file(file)) {
        return true;
    }
    bool has_space = text_find_char(file, ' ') != NULL;
    if (has_extension(file)) {
        return has_line || !has_space || text_base_name(file).len < file.len;
    }
    /* "Makefile:12" and "node:fs:80", but not the time "12:30". */
    return has_line && file.len && !is_digit(file.ptr[0]) && !text_ends_with(file, ":") &&
           (!has_space || text_base_name(file).len < file.len);
}

FrameText frame_text_split(Text text) {
    FrameText plain = {text, NO_TEXT, NO_LINE};
    const char *bracket = text_find_opening_bracket(text);
    if (!bracket) {
        return plain;
    }
    Text name = text_between(text.ptr, bracket);
    Text file = text_between(bracket + 1, text_end(text) - 1);
    int64_t line = NO_LINE;
    int64_t line_before_column = 0;
    bool has_line = take_number_suffix(&file, &line);
    if (has_line && take_number_suffix(&file, &line_before_column)) {
        line = line_before_column;
    }
    if (!text_take_suffix(&name, " ") || !name.len || !is_file(file, has_line)) {
        return plain;
    }
    return (FrameText){name, file, to_line(line)};
}

FrameText frame_text_split_any(Text text, bool is_python) {
    Text rest = text;
    int64_t line = 0;
    bool has_line = text_take_suffix(&rest, ":-1") || take_number_suffix(&rest, &line);
    const char *colon = has_line ? text_find_last_char(rest, ':') : NULL;
    if (colon) {
        Text file = text_between(rest.ptr, colon);
        Text name = text_between(colon + 1, text_end(rest));
        bool has_file = is_python || has_extension(file) || is_pseudo_file(file);
        if (has_file && file.len && name.len && !is_digit(name.ptr[0])) {
            return (FrameText){name, file, to_known_line(line)};
        }
    }
    return frame_text_split(text);
}

FrameId frame_text_intern(Profile *profile, FrameText parts) {
    Function function = function_named(profile_string(profile, parts.name));
    function.file = profile_optional_string(profile, parts.file);
    FunctionId id = profile_intern_function(profile, function);
    return profile_intern_frame(profile, (Frame){.function = id, .line = parts.line});
}

void frame_text_add(Buffer *buffer, FrameText frame) {
    size_t start = buffer->len;
    buffer_add(buffer, frame.name);
    if (!frame.file.len) {
        return;
    }
    buffer_add_string(buffer, " (");
    buffer_add(buffer, frame.file);
    if (frame.line != NO_LINE) {
        buffer_add_char(buffer, ':');
        buffer_add_integer(buffer, frame.line);
    }
    buffer_add_char(buffer, ')');
    if (frame_text_split(text_from(buffer_text(buffer), start)).name.len != frame.name.len) {
        buffer->len = start + frame.name.len;
    }
}

void frame_text_fit_in_stack(Buffer *buffer, size_t start) {
    for (const char *mark = NULL;
         (mark = text_find_char(text_from(buffer_text(buffer), start), ';'));) {
        start = (size_t)(mark - buffer->data);
        buffer->data[start] = ':';
    }
}
