#include "cli/script.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/utf8.h"
#include "base/visible.h"

/* The build makes these of the files in sql/. */
extern const char top_sql[], diff_sql[], sides_sql[], trend_sql[], regressions_sql[],
    compared_sql[], flame_sql[], flame_diff_sql[];

static bool is_fit_to_print(Text text) {
    while (text.len) {
        Text character = utf8_take_character(&text);
        if (!utf8_char_length(character) || is_control_character(utf8_decode(character))) {
            return false;
        }
    }
    return true;
}

static void add_literal(Buffer *sql, const char *value) {
    if (!value) {
        buffer_add_string(sql, "NULL");
    } else if (is_fit_to_print(text_of(value))) {
        buffer_add_char(sql, '\'');
        for (const char *c = value; *c; c++) {
            buffer_add(sql, *c == '\'' ? text_of("''") : (Text){c, 1});
        }
        buffer_add_char(sql, '\'');
    } else {
        buffer_add_string(sql, "CAST(x'");
        for (const char *c = value; *c; c++) {
            buffer_printf(sql, "%02x", (unsigned char)*c);
        }
        buffer_add_string(sql, "' AS TEXT)");
    }
}

/* A file that is called `open:` or `~` is that file, since the shell has had its turn. */
static const char *source_of_name(Heap *heap, const char *name) {
    Text text = text_of(name);
    bool has_other_meaning = text_starts_with(text, "open:") || text_starts_with(text, "blob:") ||
                             text_starts_with(text, "~");
    Buffer source = {.heap = heap};
    buffer_printf(&source, "%s%s", has_other_meaning && access(name, F_OK) == 0 ? "./" : "", name);
    return buffer_string(&source);
}

/* A name's bytes must stay as they are, even if they are not UTF-8. */
static void add_json_path(Buffer *json, const char *path) {
    buffer_add_char(json, '"');
    for (const char *c = path; *c; c++) {
        if ((unsigned char)*c < ' ') {
            buffer_printf(json, "\\u%04x", (unsigned)*c);
        } else if (*c == '"' || *c == '\\') {
            buffer_printf(json, "\\%c", *c);
        } else {
            buffer_add_char(json, *c);
        }
    }
    buffer_add_char(json, '"');
}

static const char *all_sources(Heap *heap, const Arguments *arguments) {
    if (arguments->sources.count == 1) {
        return source_of_name(heap, arguments->sources.items[0]);
    }
    Buffer list = {.heap = heap};
    for (size_t i = 0; i < arguments->sources.count; i++) {
        buffer_add_string(&list, i ? "," : "[");
        add_json_path(&list, source_of_name(heap, arguments->sources.items[i]));
    }
    buffer_add_char(&list, ']');
    return buffer_string(&list);
}

static const char *side(Heap *heap, const Arguments *arguments, size_t index) {
    return arguments_compare(arguments) ? source_of_name(heap, arguments->sources.items[index])
                                        : NULL;
}

static const char *options_of(Heap *heap, const Arguments *arguments, bool with_thresholds) {
    Buffer options = {.heap = heap};
    arguments_add_options(&options, arguments, FLAG_READING);
    if (with_thresholds) {
        arguments_add_options(&options, arguments, FLAG_THRESHOLD);
    }
    return buffer_string(&options);
}

static const char *filled_in(Heap *heap, const char *query, const Arguments *arguments) {
    const SqlParameter parameters[] = {
        {":source", .value = all_sources(heap, arguments)},
        {":before", .value = side(heap, arguments, 0)},
        {":after", .value = side(heap, arguments, 1)},
        {":reading", .value = options_of(heap, arguments, false)},
        {":options", .value = options_of(heap, arguments, true)},
        {":limit", .value = argument_value(arguments, "limit")},
        {":sort", .value = argument_value(arguments, "sort")},
        {":title", .value = argument_value(arguments, "title")},
        {":width", .value = argument_value(arguments, "width")},
    };
    Text rest = text_of(query);
    /* The comment at the top is about the parameters. */
    for (Text line; text_starts_with(rest, "--");) {
        (void)text_take_field(&rest, '\n', &line);
    }
    Buffer sql = {.heap = heap};
    while (rest.len) {
        size_t at = 0;
        while (at < COUNT_OF(parameters) && !text_take_prefix(&rest, parameters[at].name)) {
            at++;
        }
        if (at < COUNT_OF(parameters)) {
            add_literal(&sql, parameters[at].value);
        } else {
            buffer_add_char(&sql, rest.ptr[0]);
            rest = text_from(rest, 1);
        }
    }
    return buffer_string(&sql);
}

const char *script_of_settings(Heap *heap, const Arguments *arguments) {
    Buffer sql = {.heap = heap};
    /* WHERE keeps the shell from printing a row. */
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        if (FLAGS[i].kind == FLAG_SETTING && arguments->values[i]) {
            buffer_printf(&sql, "SELECT 1 WHERE prof_config('%s', ", FLAGS[i].key);
            add_literal(&sql, arguments->values[i]);
            buffer_add_string(&sql, ") IS NULL;\n");
        }
    }
    return buffer_string(&sql);
}

const char *script_of_opening(Heap *heap, const Arguments *arguments) {
    if (arguments->verb != VERB_SQL || arguments->sources.count == 0) {
        return "";
    }
    return filled_in(heap, "SELECT 1 WHERE prof_open(:source, :reading) IS NULL;\n", arguments);
}

const char *script_of_verb(Heap *heap, const Arguments *arguments) {
    static const char *const queries[VERB_COUNT] = {
        [VERB_TOP] = top_sql,          [VERB_DIFF] = diff_sql,   [VERB_TREND] = trend_sql,
        [VERB_GATE] = regressions_sql, [VERB_FLAME] = flame_sql,
    };
    if (arguments->verb == VERB_SQL) {
        return arguments->statements;
    }
    bool draws_change = arguments->verb == VERB_FLAME && arguments_compare(arguments);
    return filled_in(heap, draws_change ? flame_diff_sql : queries[arguments->verb], arguments);
}

const char *script_of_compared(Heap *heap, const Arguments *arguments) {
    return filled_in(heap, arguments->verb == VERB_GATE ? compared_sql : sides_sql, arguments);
}

/* The library that was built or installed with this command, or else its bare name. */
static const char *library_to_load(Heap *heap) {
    static const char *const places[] = {"../profvtab.so", "../lib/profvtab.so", "profvtab.so"};
    char command[PATH_MAX];
    char library[PATH_MAX];
    const char *slash = realpath("/proc/self/exe", command) ? strrchr(command, '/') : NULL;
    for (size_t i = 0; slash && i < COUNT_OF(places); i++) {
        Buffer path = {.heap = heap};
        buffer_printf(&path, "%.*s/%s", (int)(slash - command), command, places[i]);
        if (realpath(buffer_string(&path), library) && !strchr(library, '\'') &&
            is_fit_to_print(text_of(library))) {
            return heap_string(heap, text_of(library));
        }
    }
    return "profvtab";
}

/* The shell's `.parameter set` has quoting of its own, so this fills its table with SQL. */
static void add_parameters(Buffer *script, const SqlParameters *parameters) {
    buffer_add_string(script, parameters->count ? ".parameter init\n" : "");
    for (size_t i = 0; i < parameters->count; i++) {
        const SqlParameter *parameter = &parameters->items[i];
        buffer_add_string(script, "REPLACE INTO temp.sqlite_parameters VALUES (");
        add_literal(script, parameter->name);
        buffer_add_string(script, ", ");
        if (parameter->is_number) {
            buffer_add_string(script, parameter->value);
        } else {
            add_literal(script, parameter->value);
        }
        buffer_add_string(script, ");\n");
    }
}

void script_add_for_shell(Buffer *script, const Arguments *arguments) {
    Heap *heap = script->heap;
    Text query = text_trim_end(text_of(script_of_verb(heap, arguments)));
    buffer_printf(script, ".load '%s'\n%s%s", library_to_load(heap),
                  script_of_settings(heap, arguments), script_of_opening(heap, arguments));
    add_parameters(script, &arguments->parameters);
    buffer_add(script, query);
    /* On a line of its own, since the last may end with a comment. */
    buffer_add_string(script, text_ends_with(query, ";") ? "\n" : "\n;\n");
}
