#include "formats/perf/frame.h"

#include "base/number.h"

enum {
    NARROW_TAB = 4,
    WIDE_TAB = 8,
};

bool perf_is_address(Text word) {
    if (word.len == 0 || word.len > PERF_ADDRESS_WIDTH) {
        return false;
    }
    for (size_t i = 0; i < word.len; i++) {
        if (!is_hex_digit(word.ptr[i])) {
            return false;
        }
    }
    return true;
}

bool perf_is_indented_frame(Text line) {
    if (!line.len || !is_space(line.ptr[0])) {
        return false;
    }
    Text rest = line;
    if (!perf_is_address(text_take_word(&rest))) {
        return false;
    }
    size_t column = line.len - rest.len;
    return line.ptr[0] == '\t' || column == NARROW_TAB + PERF_ADDRESS_WIDTH ||
           column == WIDE_TAB + PERF_ADDRESS_WIDTH;
}

static bool take_offset(Text *text) {
    Text rest = *text;
    while (rest.len && is_hex_digit(rest.ptr[rest.len - 1])) {
        rest.len--;
    }
    if (rest.len == text->len || !text_take_suffix(&rest, "+0x")) {
        return false;
    }
    *text = rest;
    return true;
}

/* The " (" that starts a path or a name like [vdso]. No C++ signature has one. */
static const char *find_path_opening(Text text) {
    for (const char *bracket; (bracket = text_find_char(text, '('));) {
        bool follows_space = bracket > text.ptr && bracket[-1] == ' ';
        text = text_between(bracket + 1, text_end(text));
        if (follows_space && (text_starts_with(text, "/") || text_starts_with(text, "["))) {
            return bracket - 1;
        }
    }
    return NULL;
}

/* The " (" that matches the bracket with which `text` ends. */
static const char *find_matching_opening(Text text) {
    size_t depth = 0;
    for (size_t i = text.len - 1; i > 0; i--) {
        depth += text.ptr[i] == ')';
        if (text.ptr[i] == '(' && --depth == 0) {
            return text.ptr[i - 1] == ' ' ? text.ptr + i - 1 : NULL;
        }
    }
    return NULL;
}

/* False if a module starts and does not end. */
static bool take_module(Text *text, Text *module) {
    if (!text_ends_with(*text, ")")) {
        const char *opening = find_path_opening(*text);
        return !opening || text_find_char(text_between(opening, text_end(*text)), ')');
    }
    const char *opening = find_matching_opening(*text);
    if (!opening) {
        opening = find_path_opening(*text);
    }
    if (opening) {
        *module = text_between(opening + strlen(" ("), text_end(*text) - 1);
        *text = text_between(text->ptr, opening);
        take_offset(module);
    }
    return true;
}

bool perf_parse_frame(Text line, PerfFrame *frame) {
    Text rest = text_trim_end(line);
    *frame = (PerfFrame){.address = text_take_word(&rest)};
    if (!perf_is_address(frame->address)) {
        return false;
    }
    frame->is_inlined = text_take_suffix(&rest, " (inlined)");
    if (!take_module(&rest, &frame->module)) {
        return false;
    }
    rest = text_trim(rest);
    frame->has_offset = take_offset(&rest);
    frame->symbol = rest.len ? rest : NO_TEXT;
    return true;
}

bool perf_is_unmistakable_frame(Text text) {
    PerfFrame frame;
    return perf_parse_frame(text, &frame) &&
           (frame.has_offset || frame.is_inlined || text_starts_with(frame.module, "/") ||
            text_starts_with(frame.module, "["));
}

/* "libc.so.6[2724a]", which stands where perf found no line. */
static bool is_module_and_address(Text text) {
    const char *bracket = text_find_last_char(text, '[');
    return bracket && bracket > text.ptr && bracket[-1] != ' ' && text_take_suffix(&text, "]") &&
           perf_is_address(text_between(bracket + 1, text_end(text)));
}

bool perf_parse_source(Text line, PerfSource *source) {
    Text text = text_trim(perf_without_trailer(line));
    *source = (PerfSource){.line = NO_LINE, .is_inlined = text_take_suffix(&text, " (inlined)")};
    const char *discriminator = text_find(text, " (discriminator ");
    if (discriminator) {
        text = text_between(text.ptr, discriminator);
    }
    const char *colon = text_find_last_char(text, ':');
    int64_t number = 0;
    if (colon && parse_unsigned(text_between(colon + 1, text_end(text)), &number)) {
        Text file = text_between(text.ptr, colon);
        source->file = file.len && !text_is(file, "??") ? file : NO_TEXT;
        source->line = number ? to_line(number) : NO_LINE;
        return true;
    }
    const char *plus = text_find_last_char(text, '+');
    bool is_symbol_and_offset =
        plus && parse_unsigned(text_between(plus + 1, text_end(text)), &number);
    return is_symbol_and_offset || is_module_and_address(text) || text_ends_with(text, ":?");
}

static bool starts_trailer(Text word) {
    bool is_branch = text_starts_with(word, "0x") && text_find_char(word, '/');
    return is_branch || text_is(word, "ilen:") || text_is(word, "insn:") || text_is(word, "IPC:") ||
           text_is(word, "=>") || text_starts_with(word, "ABI:");
}

Text perf_without_trailer(Text text) {
    Text rest = text;
    for (Text word = text_take_word(&rest); word.len; word = text_take_word(&rest)) {
        if (starts_trailer(word)) {
            return text_between(text.ptr, word.ptr);
        }
    }
    return text;
}

Text perf_frame_alone(Text text) {
    const char *opening = find_path_opening(text);
    if (!opening) {
        return perf_without_trailer(text);
    }
    size_t depth = 0;
    for (const char *at = opening; at < text_end(text); at++) {
        depth += *at == '(';
        if (*at == ')' && --depth == 0) {
            return text_between(text.ptr, at + 1);
        }
    }
    return text;
}
