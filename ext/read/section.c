#include "read/section.h"

#include "text/content.h"
#include "text/log_prefix.h"

typedef struct {
    Stream stream;
    Input *log;
    Finder *finder;
    const Format *format;
    Buffer prefix;
    bool is_inside_line;
} Section;

/* False if what stands before the start is only the program's output, which ran into the report. */
static bool learn_prefix(Section *section, Find find) {
    const char *start = log_place(section->log, find.start);
    Text prefix = text_between(log_place(section->log, find.line_start), start);
    if (!log_prefix_goes_on(prefix, text_between(start, section->log->end))) {
        return false;
    }
    section->prefix.len = 0;
    buffer_add(&section->prefix, prefix);
    return true;
}

static size_t copy_text(Section *section, size_t size, char *out, size_t room) {
    Input *log = section->log;
    const char *end = log->pos + size;
    size_t count = 0;
    while (log->pos < end && count < room) {
        if (!section->is_inside_line) {
            size_t prefix_size = log_prefix_size(buffer_text(&section->prefix), input_window(log));
            log->pos += text_head(text_between(log->pos, end), prefix_size).len;
        }
        Text piece = text_head(text_between(log->pos, end), room - count);
        const char *newline = section->prefix.len ? text_find_char(piece, '\n') : NULL;
        piece = newline ? text_between(piece.ptr, newline + 1) : piece;
        section->is_inside_line = !text_ends_with(piece, "\n");
        input_pass_text(log, text_end(piece));
        count += stream_take_bytes(&piece, out + count, room - count);
    }
    return count;
}

static size_t produce_section(Stream *stream, char *out, size_t room) {
    Section *section = (Section *)stream;
    size_t count = 0;
    while (count < room) {
        Find next = finder_next(section->finder);
        bool is_own = next.format == section->format;
        int64_t end = is_own ? next.line_start : finder_clear_until(section->finder);
        int64_t size = end - input_offset(section->log);
        if (size > 0) {
            count += copy_text(section, (size_t)size, out + count, room - count);
        } else if (is_own) {
            if (!section->is_inside_line && size == 0) {
                (void)learn_prefix(section, next);
            }
            finder_pass(section->finder, next);
        } else if (next.format) {
            break;
        } else if (!finder_advance(section->finder, section->format)) {
            stream->cut_packing = input_cut_packing(section->log);
            break;
        }
    }
    return count;
}

Input *section_open(Heap *heap, Input *log, Finder *finder, Find find) {
    Section *section = HEAP_NEW(heap, Section);
    *section = (Section){
        .stream = {.produce = produce_section, .heap = heap},
        .log = log,
        .finder = finder,
        .format = find.format,
        .prefix = {.heap = heap},
    };
    section->is_inside_line = !learn_prefix(section, find) && find.from == find.line_start;
    finder_pass(finder, find);
    input_pass_text(log, log_place(log, section->is_inside_line ? find.start : find.from));
    if (!input_need(log, STREAM_BLOCK_SIZE)) {
        section->stream.expected_size = input_window(log).len;
    }
    return input_of_part(heap, log, &section->stream, find.format->syntax == SYNTAX_REPORT);
}
