#include "cli/arguments.h"

#include <strings.h>
#include <unistd.h>

#include "base/number.h"
#include "base/option_text.h"

typedef struct {
    Heap *heap;
    Arguments arguments;
    char **next;
    char **end;
} CommandLine;

bool is_standard_stream(const char *name) {
    return name && strcmp(name, "-") == 0;
}

const char *argument_value(const Arguments *arguments, const char *key) {
    return arguments->values[flag_named(text_of(key)) - FLAGS];
}

bool argument_is(const Arguments *arguments, const char *key, const char *value) {
    const char *given = argument_value(arguments, key);
    return given && strcmp(given, value) == 0;
}

bool argument_is_on(const Arguments *arguments, const char *key) {
    return argument_is(arguments, key, "1");
}

void arguments_add_options(Buffer *options, const Arguments *arguments, FlagKind kind) {
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        if (FLAGS[i].kind == kind && arguments->values[i]) {
            options_add(options, FLAGS[i].key, text_of(arguments->values[i]));
        }
    }
}

bool arguments_compare(const Arguments *arguments) {
    Verb verb = arguments->verb;
    return (verb == VERB_DIFF || verb == VERB_GATE || verb == VERB_FLAME) &&
           arguments->sources.count == 2 && !argument_is_on(arguments, "add");
}

static _Noreturn PRINTF_LIKE(2, 3) void refuse(const CommandLine *line, const char *format, ...) {
    Buffer message = {.heap = line->heap};
    va_list values;
    va_start(values, format);
    buffer_vprintf(&message, format, values);
    va_end(values);
    task_fail(heap_task(line->heap), "%s; see `profvtab %s --help`", buffer_string(&message),
              VERBS[line->arguments.verb].name);
}

Verb verb_named(Task *task, const char *name) {
    for (Verb verb = 0; verb < VERB_COUNT; verb++) {
        if (strcmp(name, VERBS[verb].name) == 0) {
            return verb;
        }
    }
    task_fail(task, "'%s' is no verb; start with top, diff, trend, gate, flame or sql", name);
}

static bool is_bit(const char *word) {
    return strcmp(word, "0") == 0 || strcmp(word, "1") == 0;
}

/* A second --hide would silently undo the first. */
static void keep_value(CommandLine *line, const Flag *flag, Text name, const char *value) {
    const char **kept = &line->arguments.values[flag - FLAGS];
    if (strcmp(flag->key, "set") == 0) {
        parameters_add(line->heap, &line->arguments.parameters, value);
    } else if (*kept && strcmp(*kept, value) != 0) {
        refuse(line, "%.*s has two values; give one%s", QUOTED(name),
               text_is(text_of(flag->value), "RE") ? ", such as 'A|B' to match either" : "");
    }
    *kept = value;
}

static void take_flag(CommandLine *line, const char *word) {
    bool is_long = word[1] == '-';
    Text name = {word, is_long ? strcspn(word, "=") : 2};
    const Flag *flag = is_long ? flag_named(text_from(name, 2)) : flag_of_letter(word[1]);
    if (!flag || !flag_suits(flag, line->arguments.verb)) {
        refuse(line, flag ? "this verb has no flag %.*s" : "unknown flag %.*s", QUOTED(name));
    }
    const char *value = word[name.len] ? word + name.len + is_long : NULL;
    if (!value && line->next < line->end && (flag->value || is_bit(*line->next))) {
        value = *line->next++;
    }
    if (!value && flag->value) {
        refuse(line, "%s needs a value", word);
    }
    if (value && !flag->value && !is_bit(value)) {
        refuse(line, "%.*s takes no value but 0 or 1", QUOTED(name));
    }
    keep_value(line, flag, name, value ? value : "1");
}

/* SQL can start with a comment, but then has more than one line. */
static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] && word[strcspn(word, "=\n")] != '\n' &&
           strncmp(word, "-- ", strlen("-- ")) != 0;
}

static void check_whole_number(const CommandLine *line, const char *key) {
    const char *value = argument_value(&line->arguments, key);
    int64_t number = 0;
    if (value && !parse_unsigned(text_of(value), &number)) {
        refuse(line, "bad value '%s' for --%s; use a whole number", value, key);
    }
}

static bool out_ends_with(const Arguments *arguments, const char *ending) {
    const char *path = argument_value(arguments, "out");
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && strcasecmp(dot, ending) == 0;
}

static OutputForm form_of_out(const Arguments *arguments) {
    static const char *const endings[] = {
        [OUTPUT_CSV] = ".csv", [OUTPUT_JSON] = ".json", [OUTPUT_MARKDOWN] = ".md"};
    for (OutputForm form = OUTPUT_CSV; form < COUNT_OF(endings); form++) {
        if (out_ends_with(arguments, endings[form])) {
            return form;
        }
    }
    return OUTPUT_TABLE;
}

static OutputForm chosen_form(const CommandLine *line) {
    static const char *const forms[] = {[OUTPUT_TABLE] = "table",
                                        [OUTPUT_CSV] = "csv",
                                        [OUTPUT_JSON] = "json",
                                        [OUTPUT_MARKDOWN] = "markdown"};
    const char *value = argument_value(&line->arguments, "output");
    if (!value) {
        return form_of_out(&line->arguments);
    }
    size_t form = text_place_among(text_of(value), forms, COUNT_OF(forms));
    if (form == COUNT_OF(forms)) {
        refuse(line, "bad value '%s' for --output; use table, csv, json or markdown, or -o FILE",
               value);
    }
    return (OutputForm)form;
}

static void check_values(const CommandLine *line) {
    const Arguments *arguments = &line->arguments;
    check_whole_number(line, "limit");
    check_whole_number(line, "width");
    const char *sort = argument_value(arguments, "sort");
    if (sort && strcmp(sort, "self") != 0 && strcmp(sort, "total") != 0) {
        refuse(line, "bad value '%s' for --sort; use self or total", sort);
    }
}

static void check_picture(const CommandLine *line) {
    static const char *const other_pictures[] = {".png", ".jpg", ".jpeg", ".pdf"};
    const Arguments *arguments = &line->arguments;
    for (size_t i = 0; i < COUNT_OF(other_pictures); i++) {
        if (out_ends_with(arguments, other_pictures[i])) {
            refuse(line, "a flame graph is SVG, not %s; use -o FILE.svg", other_pictures[i]);
        }
    }
    if (!arguments_compare(arguments) &&
        (argument_value(arguments, "per") || argument_is(arguments, "merge", "none"))) {
        refuse(line, "a flame graph is of one merged profile; in place of --per or --merge=none, "
                     "use --root-frame=TAG");
    }
}

static void check_sources(const CommandLine *line) {
    const Arguments *arguments = &line->arguments;
    size_t count = arguments->sources.count;
    if ((arguments->verb == VERB_DIFF || arguments->verb == VERB_GATE) && count != 2) {
        refuse(line, "give two sources, before and after, and not %zu%s", count,
               count > 2 ? "; put a glob in quotes" : "");
    }
    if (count == 0 && arguments->verb != VERB_SQL) {
        refuse(line, "give a source, or - for standard input");
    }
    Buffer options = {.heap = line->heap};
    arguments_add_options(&options, arguments, FLAG_READING);
    if (count == 0 && options.len) {
        refuse(line, "flags for reading apply to the sources after the SQL, and there are none");
    }
    size_t readers = is_standard_stream(argument_value(arguments, "file"));
    for (size_t i = 0; i < count; i++) {
        readers += is_standard_stream(arguments->sources.items[i]);
    }
    if (readers > 1) {
        refuse(line, "standard input can be read only once");
    }
}

static void take_statements(CommandLine *line) {
    Arguments *arguments = &line->arguments;
    if (arguments->sources.count == 0) {
        refuse(line, "give some SQL, or --file");
    }
    arguments->statements = *arguments->sources.items++;
    arguments->sources.count--;
    if (access(arguments->statements, F_OK) == 0) {
        refuse(line, "%s is a path; give the SQL first, or a file of it with --file",
               arguments->statements);
    }
}

Arguments arguments_parse(Heap *heap, int count, char **words) {
    CommandLine line = {.heap = heap, .next = words + 1, .end = words + count};
    Arguments *arguments = &line.arguments;
    arguments->verb = verb_named(heap_task(heap), words[0]);
    arguments->values = HEAP_ARRAY(heap, const char *, FLAG_COUNT);
    for (bool takes_flags = true; line.next < line.end;) {
        const char *word = *line.next++;
        if (takes_flags && strcmp(word, "--") == 0) {
            takes_flags = false;
        } else if (takes_flags && is_flag(word)) {
            take_flag(&line, word);
        } else {
            array_append(heap, &arguments->sources, word);
        }
        if (argument_is_on(arguments, "help")) {
            return *arguments;
        }
    }
    if (arguments->verb == VERB_SQL && !argument_value(arguments, "file")) {
        take_statements(&line);
    }
    arguments->form = chosen_form(&line);
    check_values(&line);
    if (arguments->verb == VERB_FLAME) {
        check_picture(&line);
    }
    check_sources(&line);
    return *arguments;
}
