#include "writers/xml_text.h"

#include "base/utf8.h"
#include "base/visible.h"

enum {
    LAST_NONCHARACTER = 0xFFFF,
    ELLIPSIS = 0x2026,
    LONGEST_NARROW_CHARACTER = 2, /* in bytes */
};

static void add_code_point(Buffer *xml, uint32_t code_point) {
    xml->len += utf8_encode(code_point, buffer_room(xml, UTF8_MAX_BYTES));
}

static const char *entity_of(char c) {
    switch (c) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    default:
        return NULL;
    }
}

/* One character, or else one stray byte. */
static void add_character(Buffer *xml, Text character) {
    uint32_t code_point = utf8_decode(character);
    const char *entity = entity_of(character.ptr[0]);
    char room[STAND_IN_SIZE];
    if (entity) {
        buffer_add_string(xml, entity);
    } else if (code_point >= REPLACEMENT_CHARACTER && code_point <= LAST_NONCHARACTER) {
        add_code_point(xml, REPLACEMENT_CHARACTER);
    } else {
        buffer_add(xml, visible_character(character, room));
    }
}

void xml_add_text(Buffer *xml, Text text) {
    while (text.len) {
        Text character = utf8_first_character(text);
        add_character(xml, character);
        text = text_from(text, character.len);
    }
}

/* Whatever may be drawn wide counts as two cells. flamegraph.js has the same rule. */
static size_t columns_of(Text character) {
    char room[STAND_IN_SIZE];
    Text shown = visible_character(character, room);
    if (shown.ptr[0] == '[') {
        return shown.len;
    }
    return shown.len > LONGEST_NARROW_CHARACTER ? 2 : 1;
}

static Text head_that_fits(Text text, size_t columns) {
    Text rest = text;
    while (rest.len) {
        Text character = utf8_first_character(rest);
        if (columns_of(character) > columns) {
            break;
        }
        columns -= columns_of(character);
        rest = text_from(rest, character.len);
    }
    return text_head(text, text.len - rest.len);
}

bool xml_text_fits(Text text, size_t columns) {
    return head_that_fits(text, columns).len == text.len;
}

void xml_add_fitted(Buffer *xml, Text text, size_t columns) {
    if (xml_text_fits(text, columns)) {
        xml_add_text(xml, text);
    } else if (columns > 0) {
        xml_add_text(xml, head_that_fits(text, columns - 1));
        add_code_point(xml, ELLIPSIS);
    }
}
