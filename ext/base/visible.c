#include "base/visible.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/utf8.h"

enum {
    DELETE = 0x7F,
    LAST_C1_CONTROL = 0x9F,
    ARABIC_LETTER_MARK = 0x061C,
    LEFT_TO_RIGHT_MARK = 0x200E,
    RIGHT_TO_LEFT_MARK = 0x200F,
    FIRST_EMBEDDING = 0x202A,
    LAST_OVERRIDE = 0x202E,
    FIRST_ISOLATE = 0x2066,
    LAST_ISOLATE = 0x2069,
    FIRST_CONTROL_PICTURE = 0x2400,
    DELETE_PICTURE = 0x2421,
};

bool is_control_character(uint32_t code_point) {
    return code_point < ' ' || (code_point >= DELETE && code_point <= LAST_C1_CONTROL) ||
           code_point == ARABIC_LETTER_MARK || code_point == LEFT_TO_RIGHT_MARK ||
           code_point == RIGHT_TO_LEFT_MARK ||
           (code_point >= FIRST_EMBEDDING && code_point <= LAST_OVERRIDE) ||
           (code_point >= FIRST_ISOLATE && code_point <= LAST_ISOLATE);
}

Text visible_character(Text character, char room[STAND_IN_SIZE]) {
    uint32_t code_point = utf8_decode(character);
    if (!is_control_character(code_point)) {
        return character;
    }
    if (code_point > DELETE) {
        (void)snprintf(room, STAND_IN_SIZE, "[U+%04" PRIX16 "]", (uint16_t)code_point);
        return text_of(room);
    }
    uint32_t picture = code_point == DELETE ? DELETE_PICTURE : FIRST_CONTROL_PICTURE + code_point;
    return (Text){room, utf8_encode(picture, room)};
}

Text take_visible(Text *text, char room[STAND_IN_SIZE]) {
    Text character = utf8_take_character(text);
    return utf8_char_length(character) ? visible_character(character, room) : text_of("?");
}

void buffer_add_visible(Buffer *buffer, Text text) {
    char room[STAND_IN_SIZE];
    while (text.len) {
        buffer_add(buffer, take_visible(&text, room));
    }
}
