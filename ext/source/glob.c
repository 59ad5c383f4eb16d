#include "source/glob.h"

#include "base/utf8.h"

typedef struct {
    Text members;
    bool is_negated;
} CharacterSet;

/* `text` must not be empty. */
static Text take_character(Text *text) {
    Text character = utf8_first_character(*text);
    *text = text_from(*text, character.len);
    return character;
}

static bool take_set(Text *pattern, CharacterSet *set) {
    Text rest = *pattern;
    if (!text_take_prefix(&rest, "[")) {
        return false;
    }
    set->is_negated = text_take_prefix(&rest, "!") || text_take_prefix(&rest, "^");
    /* A bracket that comes first is a member. */
    const char *close = rest.len ? text_find_char(text_from(rest, 1), ']') : NULL;
    if (!close) {
        return false;
    }
    set->members = text_between(rest.ptr, close);
    *pattern = text_from(rest, set->members.len + 1);
    return true;
}

/* UTF-8 sorts by bytes as it does by code points, so ranges need no decoding. */
static bool is_member(Text members, Text character) {
    while (members.len) {
        Text low = take_character(&members);
        Text high = low;
        if (members.len > 1 && text_take_prefix(&members, "-")) {
            high = take_character(&members);
        }
        if (text_compare(low, character) <= 0 && text_compare(character, high) <= 0) {
            return true;
        }
    }
    return false;
}

/* Takes one element other than `*` from the pattern, and one character from the name. */
static bool take_match(Text *pattern, Text *name) {
    Text character = take_character(name);
    CharacterSet set;
    if (take_set(pattern, &set)) {
        return is_member(set.members, character) != set.is_negated;
    }
    return text_take_prefix(pattern, "?") || text_equal(take_character(pattern), character);
}

bool glob_has_wildcards(Text pattern) {
    if (text_find_char(pattern, '*') || text_find_char(pattern, '?')) {
        return true;
    }
    const char *open = text_find_char(pattern, '[');
    if (!open) {
        return false;
    }
    Text rest = text_between(open, text_end(pattern));
    CharacterSet set;
    return take_set(&rest, &set);
}

bool glob_matches(Text pattern, Text name) {
    if (text_starts_with(name, ".") && !text_starts_with(pattern, ".")) {
        return false;
    }
    /* Only the latest star is ever widened: it can take whatever an earlier one could. */
    Text pattern_after_star = NO_TEXT;
    Text name_after_star = NO_TEXT;
    while (name.len) {
        if (text_take_prefix(&pattern, "*")) {
            if (pattern.len == 0) {
                return true;
            }
            pattern_after_star = pattern;
            name_after_star = name;
        } else if (pattern.len == 0 || !take_match(&pattern, &name)) {
            if (name_after_star.len == 0) {
                return false;
            }
            (void)take_character(&name_after_star);
            pattern = pattern_after_star;
            name = name_after_star;
        }
    }
    while (pattern.len && pattern.ptr[0] == '*') {
        pattern = text_from(pattern, 1);
    }
    return pattern.len == 0;
}
