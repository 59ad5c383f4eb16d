/* Users' text for people to read, without the characters that would steer a terminal or turn the
 * text around them: the C0 and C1 controls, and the controls of direction. */
#ifndef PROFVTAB_BASE_VISIBLE_H
#define PROFVTAB_BASE_VISIBLE_H

#include "base/buffer.h"

enum {
    STAND_IN_SIZE = sizeof "[U+0000]"
};

bool is_control_character(uint32_t code_point);

/* For a control character, a stand-in written to `room`: its picture, such as U+240A for a line
 * feed, or if it has none its number, as in "[U+009B]". Anything else is returned as it is. */
Text visible_character(Text character, char room[STAND_IN_SIZE]);

/* Adds any bytes as one line of valid UTF-8, with those stand-ins. A stray byte becomes "?". */
void buffer_add_visible(Buffer *buffer, Text text);

/* Takes the first character of `text`, which must not be empty, as buffer_add_visible adds it. */
Text take_visible(Text *text, char room[STAND_IN_SIZE]);

#endif
