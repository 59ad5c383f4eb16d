/* Finds a header. Only its "events:" line is required, and other texts have such lines too. */
#include "base/number.h"
#include "formats/callgrind/callgrind.h"
#include "text/log_prefix.h"

enum {
    MOST_HEADER_LINES = 2 * EVENT_LIMIT,
    MOST_COMMAND_LINES = 8, /* an argument can hold newlines */
};

static bool is_unknown_header(Text line) {
    Text key = text_take_word(&line);
    return is_letter(key.ptr[0]) && text_ends_with(key, ":");
}

/* A line without the log's prefix. False if it has other text in that place. */
static bool strip_prefix(Text prefix, Text *line) {
    size_t size = log_prefix_size(prefix, *line);
    *line = text_trim(text_from(*line, size));
    return size || !line->len || !text_trim(prefix).len;
}

static bool is_whole_numbers(Text text) {
    int64_t number = 0;
    while (take_unsigned(&text, &number)) {
        text = text_trim_start(text);
    }
    return !text.len;
}

/* After "events:" come more of the header, and then a body or the totals of an empty one. */
static bool events_open_profile(Text prefix, Text events, Text rest) {
    Text line;
    for (int i = 0; i < MOST_HEADER_LINES && text_take_field(&rest, '\n', &line); i++) {
        Text key;
        Text value;
        if (!strip_prefix(prefix, &line)) {
            return false;
        }
        if (callgrind_begins_body(line)) {
            return true;
        }
        if (callgrind_split_header(line, &key, &value)) {
            if (text_is(key, "events")) {
                return false;
            }
            if (text_is(key, "summary") || text_is(key, "totals")) {
                return events.len && is_letter(events.ptr[0]) && value.len &&
                       is_whole_numbers(value);
            }
        } else if (line.len && line.ptr[0] != '#' && !is_unknown_header(line)) {
            return false;
        }
    }
    return false;
}

/* The events of these writers can come after a very long command, or be cut off. */
static bool creator_opens_profile(Text prefix, Text creator, Text rest) {
    Text line;
    Text key;
    Text value;
    return (text_starts_with(creator, "callgrind-") || text_starts_with(creator, "xdebug ")) &&
           text_take_field(&rest, '\n', &line) && strip_prefix(prefix, &line) &&
           callgrind_split_header(line, &key, &value);
}

/* `start` is that of a header's line, and `before` the lines above it. */
static const char *top_of_header(Text prefix, Text before, const char *start) {
    for (int others = 0; others < MOST_COMMAND_LINES && text_take_suffix(&before, "\n");) {
        Text line = text_last_line(before);
        before.len -= line.len;
        Text key;
        Text value;
        if (!strip_prefix(prefix, &line) || !callgrind_split_header(line, &key, &value)) {
            others += line.len > 0;
        } else if (text_is(key, "events") || text_is(key, "summary") || text_is(key, "totals")) {
            break;
        } else if (text_is(key, "version")) {
            return line.ptr;
        } else {
            start = line.ptr;
        }
    }
    return start;
}

/* The start of the first header that a line with this key shows to be one, or NULL. */
static const char *find_header(Text text, const char *key,
                               bool (*opens_profile)(Text prefix, Text value, Text rest)) {
    Text rest = text;
    for (const char *found; (found = text_find(rest, key));) {
        Text prefix = text_last_line(text_between(rest.ptr, found));
        Text value = NO_TEXT;
        rest = text_between(found + strlen(key), text_end(text));
        (void)text_take_field(&rest, '\n', &value);
        bool ends_longer_key = prefix.len && (is_letter(found[-1]) || found[-1] == '_');
        if (!ends_longer_key && opens_profile(prefix, text_trim(value), rest)) {
            return top_of_header(prefix, text_between(text.ptr, prefix.ptr), found);
        }
    }
    return NULL;
}

Bid callgrind_bid(const Probe *probe) {
    Text head = probe->head;
    if (text_starts_with(text_trim_start(head), CALLGRIND_MARKER)) {
        return bid_at(BID_STRONG, NULL);
    }
    const char *start = find_header(head, "creator: ", creator_opens_profile);
    const char *earlier =
        find_header(start ? text_between(head.ptr, start) : head, "events:", events_open_profile);
    start = earlier ? earlier : start;
    return start ? bid_at(BID_STRONG, start) : NO_BID;
}
