/* expat's allocator takes no argument, so its memory cannot be a heap's. It is bounded instead, by
 * limits on depth, names and the size of a tag, and freed with the heap. */
#include "syntax/xml.h"

#include <expat.h>

#include "base/string_table.h"
#include "base/utf8.h"

enum {
    NAME_LIMIT = 4096,
    NAME_SIZE_LIMIT = KIB,
    SMALLEST_PIECE = 64 * KIB,
};

typedef struct {
    XML_Parser parser;
    Heap *heap;
    Input *input;
    XmlHandlers handlers;
    int64_t first_line;
    size_t depth;
    StringTable names;
    Buffer content;
    Buffer mended;
    size_t pending; /* bytes given to expat since its last event */
    bool has_failed;
    /* Of the current event. */
    Text text;
    const char **attributes;
} XmlReader;

static void free_parser(void *block) {
    XML_ParserFree(((XmlReader *)block)->parser);
}

static void update_line(const XmlReader *reader) {
    reader->input->line =
        reader->first_line + (int64_t)XML_GetCurrentLineNumber(reader->parser) - 1;
}

/* expat keeps every name that it has met. */
static StringId count_name(XmlReader *reader, Text name) {
    StringId id = strings_intern(reader->heap, &reader->names, name);
    if (name.len > NAME_SIZE_LIMIT || id > NAME_LIMIT) {
        input_fail(reader->input,
                   "the XML passes the limit of %d names of %d bytes; check that it is a profile",
                   NAME_LIMIT, NAME_SIZE_LIMIT);
    }
    return id;
}

static void open_element(void *argument) {
    XmlReader *reader = argument;
    update_line(reader);
    if (++reader->depth > XML_DEPTH_LIMIT) {
        input_fail(reader->input,
                   "the XML is nested deeper than the limit of %d; check that it is a profile",
                   XML_DEPTH_LIMIT);
    }
    size_t place = count_name(reader, reader->text) - 1;
    size_t tag = place < reader->handlers.tag_count ? place : reader->handlers.tag_count;
    for (const char **attribute = reader->attributes; *attribute; attribute += 2) {
        (void)count_name(reader, text_of(*attribute));
    }
    reader->content.len = 0;
    reader->handlers.open(reader->handlers.owner, tag, reader->attributes);
}

static void close_element(void *argument) {
    XmlReader *reader = argument;
    reader->depth--;
    reader->handlers.close(reader->handlers.owner, buffer_text(&reader->content));
    reader->content.len = 0;
}

static void add_content(void *argument) {
    XmlReader *reader = argument;
    if (reader->content.len > INPUT_RECORD_LIMIT) {
        input_fail(reader->input,
                   "an XML element's text passes the limit of %d MiB; check that it is a profile",
                   INPUT_RECORD_LIMIT / MIB);
    }
    buffer_add(&reader->content, reader->text);
}

static void refuse_doctype(void *argument) {
    const XmlReader *reader = argument;
    input_fail(reader->input, "the XML has a DOCTYPE, which no profiler writes; remove it");
}

/* A failure must not jump across expat, so it is kept until expat has returned. */
static void handle(XmlReader *reader, void (*work)(void *argument), Text text) {
    reader->pending = 0;
    reader->text = text;
    if (!reader->has_failed && !task_try(reader->input->task, work, reader)) {
        reader->has_failed = true;
        XML_StopParser(reader->parser, XML_FALSE);
    }
}

static void on_open(void *reader, const char *name, const char **attributes) {
    ((XmlReader *)reader)->attributes = attributes;
    handle(reader, open_element, text_of(name));
}

static void on_close(void *reader, const char *name) {
    handle(reader, close_element, text_of(name));
}

static void on_content(void *reader, const char *text, int size) {
    handle(reader, add_content, (Text){text, (size_t)size});
}

static void on_doctype(void *reader, const char *name, const char *system_id, const char *public_id,
                       int has_subset) {
    (void)system_id;
    (void)public_id;
    (void)has_subset;
    handle(reader, refuse_doctype, text_of(name));
}

static bool parse_piece(XmlReader *reader, Text piece, bool is_last) {
    reader->pending += piece.len;
    bool is_good = XML_Parse(reader->parser, piece.ptr, (int)piece.len, is_last) == XML_STATUS_OK;
    if (reader->has_failed) {
        task_fail_again(reader->input->task);
    }
    if (XML_GetErrorCode(reader->parser) == XML_ERROR_NO_MEMORY) {
        task_fail_memory(reader->input->task);
    }
    update_line(reader);
    return is_good;
}

static bool is_cut(enum XML_Error error) {
    return error == XML_ERROR_NO_ELEMENTS || error == XML_ERROR_UNCLOSED_TOKEN ||
           error == XML_ERROR_PARTIAL_CHAR;
}

/* The first `size` bytes, and the rest of a character that starts in them. */
static Text whole_characters(Text text, size_t size) {
    for (size_t start = size - (UTF8_MAX_BYTES - 1); start < size && start < text.len; start++) {
        size_t end = start + utf8_char_length(text_from(text, start));
        if (end > size) {
            return text_head(text, end);
        }
    }
    return text_head(text, size);
}

/* expat reads an unfinished tag again with each piece, so the pieces grow with the tag. */
static Text take_piece(XmlReader *reader) {
    Input *input = reader->input;
    if (reader->pending >= INPUT_RECORD_LIMIT) {
        input_fail(input, "an XML tag passes the limit of %d MiB; check that it is a profile",
                   INPUT_RECORD_LIMIT / MIB);
    }
    size_t room = INPUT_RECORD_LIMIT - reader->pending;
    size_t size = (reader->pending / 2 < room ? reader->pending / 2 : room) + SMALLEST_PIECE;
    task_poll(input->task);
    (void)input_need(input, size + UTF8_MAX_BYTES);
    Text piece = whole_characters(input_window(input), size);
    input->pos += piece.len;
    if (utf8_is_valid(piece)) {
        return piece;
    }
    reader->mended.len = 0;
    buffer_add_valid_utf8(&reader->mended, piece);
    return buffer_text(&reader->mended);
}

bool xml_read(Heap *heap, Input *input, XmlHandlers handlers) {
    input_begin_line(input);
    XmlReader *reader = heap_resource(heap, sizeof(XmlReader), free_parser);
    *reader = (XmlReader){
        .parser = XML_ParserCreate("UTF-8"),
        .heap = heap,
        .input = input,
        .handlers = handlers,
        .first_line = input->line,
        .content = {.heap = heap},
        .mended = {.heap = heap},
    };
    if (!reader->parser) {
        task_fail_memory(input->task);
    }
    for (size_t i = 0; i < handlers.tag_count; i++) {
        (void)count_name(reader, text_of(handlers.tags[i]));
    }
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_open, on_close);
    XML_SetCharacterDataHandler(reader->parser, on_content);
    XML_SetStartDoctypeDeclHandler(reader->parser, on_doctype);

    for (bool is_last = false; !is_last;) {
        Text piece = take_piece(reader);
        is_last = !piece.len;
        if (parse_piece(reader, piece, is_last)) {
            continue;
        }
        enum XML_Error error = XML_GetErrorCode(reader->parser);
        if (is_cut(error)) {
            return false;
        }
        input_fail(input, "the XML is damaged (%s); export it again", XML_ErrorString(error));
    }
    return true;
}

Text xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2) {
        if (attributes[0][0] == name[0] && strcmp(attributes[0], name) == 0) {
            return text_of(attributes[1]);
        }
    }
    return NO_TEXT;
}
