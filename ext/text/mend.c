#include "text/mend.h"

#include "base/utf8.h"
#include "stream/encoding.h"
#include "text/log_prefix.h"
#include "text/markup.h"
#include "text/rewrite.h"

#define ESCAPE '\x1b'
#define LATIN1_NO_BREAK_SPACE '\xa0'

enum {
    LONGEST_PIECE = 4 * KIB, /* of the tags and escapes that are sure to be seen whole */
    LINES_TRIED_FOR_TIMES = 100,
};

static bool is_between(char c, char first, char last) {
    return (unsigned char)c >= (unsigned char)first && (unsigned char)c <= (unsigned char)last;
}

/* A line with no end in sight is cut before whatever may be unfinished. */
static size_t mendable_part_of_line(Text text) {
    static const char OPENERS[] = {'\r', '<', ESCAPE, '&'};
    if (text.len < 2 * (size_t)LONGEST_PIECE) {
        return 0;
    }
    Text tail = text_from(text, text.len - LONGEST_PIECE);
    for (size_t i = 0; i < COUNT_OF(OPENERS); i++) {
        const char *opener = text_find_last_char(tail, OPENERS[i]);
        if (opener) {
            return (size_t)(opener - text.ptr);
        }
    }
    size_t size = text.len - 1;
    while (text.len - size < UTF8_MAX_BYTES && utf8_is_continuation(text.ptr[size])) {
        size--;
    }
    return size;
}

size_t mendable_size(Text text) {
    const char *newline = text_find_last_char(text, '\n');
    size_t whole_lines = newline ? (size_t)(newline + 1 - text.ptr) : 0;
    return whole_lines + mendable_part_of_line(text_from(text, whole_lines));
}

/* Text that was converted twice ends its lines with CR CR LF. */
static void mend_line_end(Rewrite *rewrite) {
    if (text_starts_with(rewrite->rest, "\r\n") || text_starts_with(rewrite->rest, "\r\r\n")) {
        rewrite_drop(rewrite, 1);
    } else {
        rewrite_replace(rewrite, 1, '\n');
    }
}

/* ESC ] sets a title or starts a link. It ends with BEL, or with ESC \, itself an escape. */
static size_t command_string_size(Text text) {
    text = text_head(text, LONGEST_PIECE);
    for (size_t size = 2; size < text.len && text.ptr[size] != '\n'; size++) {
        if (text.ptr[size] == '\a') {
            return size + 1;
        }
        if (text.ptr[size] == ESCAPE) {
            return size;
        }
    }
    return 0;
}

/* The sequences of ECMA-48: parameters and intermediate bytes, then a final byte. 0 for none. */
static size_t escape_size(Text text) {
    if (text_starts_with(text, "\x1b]")) {
        return command_string_size(text);
    }
    bool has_parameters = text_starts_with(text, "\x1b[");
    size_t size = has_parameters ? 2 : 1;
    while (size < text.len && is_between(text.ptr[size], ' ', has_parameters ? '?' : '/')) {
        size++;
    }
    return size < text.len && is_between(text.ptr[size], '0', '~') ? size + 1 : 0;
}

static void drop_escape(Rewrite *rewrite) {
    size_t size = escape_size(rewrite->rest);
    if (size) {
        rewrite_drop(rewrite, size);
    } else {
        rewrite_keep(rewrite, 1);
    }
}

/* The valid character that the next byte continues, put together in `bytes`; else empty. */
static Text character_around(const Rewrite *rewrite, char bytes[UTF8_MAX_BYTES]) {
    size_t before = 1;
    while (before < UTF8_MAX_BYTES - 1 && before < rewrite_size(rewrite) &&
           utf8_is_continuation(*(rewrite->out - before))) {
        before++;
    }
    if (before > rewrite_size(rewrite)) {
        return NO_TEXT;
    }
    Text after = text_head(rewrite->rest, UTF8_MAX_BYTES - before);
    memcpy(bytes, rewrite->out - before, before);
    memcpy(bytes + before, after.ptr, after.len);
    size_t length = utf8_char_length((Text){bytes, before + after.len});
    return length > before ? (Text){bytes, length} : NO_TEXT;
}

static void mend_no_break_space(Rewrite *rewrite) {
    char bytes[UTF8_MAX_BYTES];
    Text character = character_around(rewrite, bytes);
    if (text_is(character, UTF8_NO_BREAK_SPACE)) {
        rewrite->out--;
    } else if (character.len) {
        rewrite_keep(rewrite, 1);
        return;
    }
    rewrite_replace(rewrite, 1, ' ');
}

/* Files that were joined have a mark where each began. */
static void drop_byte_order_mark(Rewrite *rewrite) {
    if (!text_take_prefix(&rewrite->rest, UTF8_BYTE_ORDER_MARK)) {
        rewrite_keep(rewrite, 1);
    }
}

static size_t mend_characters(char *block, size_t size) {
    size = rewrite_each(block, size, ESCAPE, drop_escape);
    size = rewrite_each(block, size, '\r', mend_line_end);
    size = rewrite_each(block, size, LATIN1_NO_BREAK_SPACE, mend_no_break_space);
    return rewrite_each(block, size, UTF8_BYTE_ORDER_MARK[0], drop_byte_order_mark);
}

static bool starts_with_timestamps(Text head) {
    bool has_tabs = text_find_char(head, '\t') != NULL;
    Text line;
    for (int i = 0; i < LINES_TRIED_FOR_TIMES && text_take_field(&head, '\n', &line); i++) {
        /* Indented lines are most of a report, and can have a time only after a tab. */
        if ((has_tabs || !text_starts_with(line, " ")) && timestamp_size(line)) {
            return true;
        }
    }
    return false;
}

static size_t drop_timestamps(Mender *mender, char *block, size_t size) {
    Rewrite rewrite = rewrite_begin(block, size);
    while (rewrite.rest.len) {
        const char *newline = text_find_char(rewrite.rest, '\n');
        Text line = newline ? text_between(rewrite.rest.ptr, newline) : rewrite.rest;
        size_t dropped = mender->is_inside_line ? 0 : timestamp_size(line);
        rewrite_drop(&rewrite, dropped);
        rewrite_keep(&rewrite, line.len - dropped + (newline ? 1 : 0));
        mender->is_inside_line = !newline;
    }
    return rewrite_size(&rewrite);
}

static size_t mend_log(Mender *mender, char *block, size_t size) {
    size = mend_characters(block, size);
    if (!mender->has_begun) {
        mender->is_web_page = markup_is_web_page((Text){block, size});
    }
    if (mender->is_web_page) {
        size = markup_decode_entities(block, markup_drop_tags(block, size));
    }
    if (!mender->has_begun) {
        mender->has_timestamps = starts_with_timestamps((Text){block, size});
    }
    return mender->has_timestamps ? drop_timestamps(mender, block, size) : size;
}

static size_t mend_entities(Mender *mender, char *block, size_t size) {
    if (!mender->has_begun) {
        /* Text that has a bare "<" was not escaped, so its "&lt;" means just that. */
        mender->has_entities = !text_find_char((Text){block, size}, '<');
    }
    return mender->has_entities ? markup_decode_entities(block, size) : size;
}

size_t mend_block(Mender *mender, char *block, size_t size) {
    if (size == 0) {
        return 0;
    }
    size = (mender->is_for_entities ? mend_entities : mend_log)(mender, block, size);
    mender->has_begun = true;
    return size;
}
