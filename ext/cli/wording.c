#include "cli/wording.h"

#include <stdlib.h>

enum {
    MEANING_COLUMN = 31
};

static const char ABOUT_SOURCES[] =
    "A source is a file, directory, archive or quoted glob, or - for standard input.\n";

static void add_flag_name(Buffer *text, const Flag *flag) {
    buffer_add_string(text, "--");
    for (const char *c = flag->key; *c; c++) {
        buffer_add(text, *c == '_' ? text_of("-") : (Text){c, 1});
    }
}

static void add_meaning(Buffer *text, size_t line_start, const char *meaning) {
    do {
        buffer_add_char(text, ' ');
    } while (text->len - line_start < MEANING_COLUMN);
    buffer_printf(text, "%s\n", meaning);
}

void add_overview(Buffer *text) {
    buffer_add_string(text, "Usage: profvtab VERB [FLAG...] SOURCE...\n\n"
                            "Answers questions about profilers' reports.\n\n");
    for (Verb verb = 0; verb < VERB_COUNT; verb++) {
        size_t start = text->len;
        buffer_printf(text, "  %s %s", VERBS[verb].name, VERBS[verb].operands);
        add_meaning(text, start, VERBS[verb].summary);
    }
    buffer_printf(text, "\n%s", ABOUT_SOURCES);
    buffer_add_string(text, "`profvtab VERB --help` lists a verb's flags, and --version gives the "
                            "version.\n");
}

static void add_flags(Buffer *text, Verb verb, FlagKind kind, const char *heading) {
    for (const Flag *flag = FLAGS; flag < FLAGS + FLAG_COUNT; flag++) {
        if (flag->kind != kind || !flag_suits(flag, verb)) {
            continue;
        }
        if (heading) {
            buffer_printf(text, "\n%s:\n", heading);
            heading = NULL;
        }
        size_t start = text->len;
        buffer_add_string(text, "  ");
        if (flag->letter) {
            buffer_printf(text, "-%c, ", flag->letter);
        }
        add_flag_name(text, flag);
        if (flag->value) {
            buffer_printf(text, "=%s", flag->value);
        }
        add_meaning(text, start, flag->meaning);
    }
}

void add_help(Buffer *text, Verb verb) {
    const VerbManual *manual = &VERBS[verb];
    buffer_printf(text, "Usage: profvtab %s [FLAG...] %s\n\nShows %s.\n%s\n%s", manual->name,
                  manual->operands, manual->summary, manual->details, ABOUT_SOURCES);
    add_flags(text, verb, FLAG_OF_COMMAND, "Flags");
    add_flags(text, verb, FLAG_THRESHOLD, "Thresholds");
    add_flags(text, verb, FLAG_READING, "Reading");
    add_flags(text, verb, FLAG_SETTING, "Resources");
}

static bool is_in_key(char c) {
    return is_letter(c) || c == '_';
}

/* The flag whose key starts `text` and is followed by `end`, or NULL. */
static const Flag *take_key(Text *text, const char *end) {
    Text rest = *text;
    const Flag *flag = flag_named(text_take_while(&rest, is_in_key));
    if (!flag || !text_starts_with(rest, end)) {
        return NULL;
    }
    *text = rest;
    return flag;
}

/* A path can hold a tag, such as thread=1/cpu.pb, and ends with a colon. */
static bool starts_with_path(Text text) {
    Text word = text_take_word(&text);
    return text_find_char(word, '/') || text_ends_with(word, ":");
}

/* The flag that `message` starts by naming, or NULL. `said` is what stands before it. */
static const Flag *take_flag(Text said, Text *message) {
    Text rest = *message;
    const Flag *flag = NULL;
    if (!text_ends_with(said, " ") || text_ends_with(said, "such as ")) {
        return NULL;
    }
    bool is_called_option = text_take_prefix(&rest, "option ");
    if (is_called_option || text_ends_with(said, "raise ")) {
        flag = take_key(&rest, "");
    } else if (!starts_with_path(rest)) {
        flag = take_key(&rest, "=");
    }
    if (!flag || (flag->kind == FLAG_OF_COMMAND && !is_called_option)) {
        return NULL;
    }
    if (!flag->value) {
        (void)text_take_prefix(&rest, "=1");
    }
    if (text_starts_with(rest, "= ") || text_starts_with(rest, "=;")) {
        rest = text_from(rest, 1);
    }
    *message = rest;
    return flag;
}

void add_in_terms_of_flags(Buffer *text, Text message) {
    while (message.len) {
        const Flag *flag = take_flag(buffer_text(text), &message);
        if (flag) {
            add_flag_name(text, flag);
        } else if (text_take_prefix(&message, "the table `problems` says why")) {
            buffer_add_string(text, "the lines above say why");
        } else if (text_take_prefix(&message, "use `nodes` without")) {
            buffer_add_string(text, "do without");
        } else {
            buffer_add_char(text, message.ptr[0]);
            message = text_from(message, 1);
        }
    }
}

typedef struct {
    Task task;
    const char *message;
    char *copy;
} Rewording;

static void reword(void *argument) {
    Rewording *rewording = argument;
    Buffer text = {.heap = task_scratch(&rewording->task)};
    add_in_terms_of_flags(&text, text_of(rewording->message));
    rewording->copy = strdup(buffer_string(&text));
}

char *copy_in_terms_of_flags(const char *message) {
    Rewording rewording = {.message = message};
    task_init(&rewording.task, SIZE_MAX, NULL, NULL);
    (void)task_try(&rewording.task, reword, &rewording);
    return rewording.copy;
}
