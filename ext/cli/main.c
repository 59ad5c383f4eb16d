/* The profvtab command. Its answers are those of the queries in sql/. */
#include <unistd.h>

#include "base/visible.h"
#include "cli/grid.h"
#include "cli/input.h"
#include "cli/records.h"
#include "cli/script.h"
#include "cli/wording.h"

enum {
    EXIT_ANSWERED = 0,
    EXIT_REGRESSED = 1,
    EXIT_FAILED = 2,
};

typedef struct {
    Task task;
    Heap *heap;
    int word_count; /* after the command's name */
    char **words;
    Arguments arguments;
    Database *database;
    Destination *destination;
    Text compared;        /* by `gate` or `diff` */
    Text caution;         /* about that */
    bool speaks_of_flags; /* in place of the library's options */
    int status;
} Command;

static const GridStyle *style_of(const Arguments *arguments) {
    static const GridStyle styles[VERB_COUNT] = {
        [VERB_TOP] = {"self_pct", "calls total place bars"},
        [VERB_DIFF] = {"delta_self", "before_total after_total p_total place match bars "
                                     "delta_total before_self after_self"},
        [VERB_TREND] = {NULL, "place growth_pct spark p_value"},
        [VERB_GATE] = {NULL, "match place growth_pct"},
    };
    static const GridStyle by_total[VERB_COUNT] = {
        [VERB_TOP] = {"total_pct", "calls self place bars"},
        [VERB_DIFF] = {"delta_total", "before_self after_self p_value place match bars "
                                      "delta_self before_total after_total"},
    };
    static const GridStyle of_lines = {"self_pct", "calls total bars"};
    if (arguments->verb == VERB_SQL) {
        return NULL;
    }
    if (arguments->verb == VERB_TOP && argument_is(arguments, "by", "line")) {
        return &of_lines;
    }
    return &(argument_is(arguments, "sort", "total") ? by_total : styles)[arguments->verb];
}

static bool is_for_people(OutputForm form) {
    return form == OUTPUT_TABLE || form == OUTPUT_MARKDOWN;
}

static void say(Heap *heap, Text message) {
    Buffer line = {.heap = heap};
    buffer_add_string(&line, "profvtab: ");
    buffer_add_visible(&line, message);
    buffer_add_char(&line, '\n');
    (void)write_all(STDERR_FILENO, buffer_text(&line));
}

static void print_grid(Command *command, Grid *grid) {
    if (command->arguments.form == OUTPUT_MARKDOWN) {
        grid_print_markdown(grid, command->destination);
    } else {
        grid_print_aligned(grid, command->destination);
    }
}

static size_t print_records(Command *command, Prepared *query) {
    return command->arguments.form == OUTPUT_CSV ? print_csv(command->destination, query)
                                                 : print_json(command->destination, query);
}

/* Returns the number of rows. */
static size_t print_rows(Command *command, Prepared *query, bool is_first) {
    if (!is_for_people(command->arguments.form)) {
        return print_records(command, query);
    }
    Grid grid = grid_read(query, style_of(&command->arguments), command->compared);
    buffer_add_string(&command->destination->text, is_first ? "" : "\n");
    print_grid(command, &grid);
    return grid.row_count;
}

static void print_statements(Command *command, const char *sql) {
    for (bool is_first = true; *sql;) {
        Prepared *query = query_take(command->database, &sql);
        query_bind(query, &command->arguments.parameters);
        if (sqlite3_column_count(query->handle) == 0) {
            (void)query_step(query);
        } else {
            (void)print_rows(command, query, is_first);
            is_first = false;
        }
        query_free(query);
        destination_flush(command->destination);
    }
}

/* For `top`, `diff` and `trend`. */
static void print_functions(Command *command, const char *sql) {
    size_t count = print_rows(command, query_new(command->database, sql), true);
    destination_flush(command->destination);
    if (command->caution.len) {
        Buffer line = {.heap = command->heap};
        buffer_add_string(&line, "warning: ");
        buffer_add(&line, command->caution);
        say(command->heap, buffer_text(&line));
    }
    if (count == 0) {
        say(command->heap,
            text_of(command->arguments.verb == VERB_TREND
                        ? "no rows: nothing changes, or the series has only one position"
                        : "no rows: there are no samples, or the flags keep none"));
    }
}

static void add_only_value(Buffer *text, Database *database, const char *sql) {
    Prepared *query = query_new(database, sql);
    Buffer room = {.heap = text->heap};
    while (query_step(query)) {
        buffer_add(text, query_text(query, 0, &room));
    }
    query_free(query);
}

static void find_compared(void *argument) {
    Command *command = argument;
    Heap *heap = command->heap;
    Prepared *query = query_new(command->database, script_of_compared(heap, &command->arguments));
    Buffer room = {.heap = heap};
    if (query_step(query)) {
        command->compared = heap_text(heap, query_text(query, 0, &room));
        if (sqlite3_column_count(query->handle) > 1) {
            command->caution = heap_text(heap, query_text(query, 1, &room));
        }
    }
    query_free(query);
}

/* This comes before the comparison, since it leaves the runs in the cache and that does not. The
 * comparison then meets the same warnings, and has the better words for the same errors. */
static bool try_to_find_compared(Command *command) {
    database_run(command->database, "SELECT prof_config('warnings', 0)");
    bool has_found = task_try(&command->task, find_compared, command);
    database_run(command->database, "SELECT prof_config('warnings', 2)");
    return has_found;
}

static Text verdict(Command *command, size_t regressions) {
    command->status = regressions ? EXIT_REGRESSED : EXIT_ANSWERED;
    Buffer line = {.heap = command->heap};
    buffer_add_string(&line, regressions ? "regressed: " : "passed: ");
    buffer_add_visible(&line, command->compared);
    return buffer_text(&line);
}

static void print_verdict(Command *command, Text line) {
    if (command->arguments.form == OUTPUT_MARKDOWN) {
        line = query_call_with_text(query_new(command->database, "SELECT prof_markdown(?)"), line);
    }
    buffer_add(&command->destination->text, line);
    buffer_add_char(&command->destination->text, '\n');
}

static void judge(Command *command, const char *sql) {
    bool knows_runs = try_to_find_compared(command);
    Fault fault = command->task.fault;
    Prepared *query = query_new(command->database, sql);
    bool has_grid = is_for_people(command->arguments.form);
    Grid grid = has_grid ? grid_read(query, style_of(&command->arguments), NO_TEXT) : (Grid){0};
    size_t regressions = has_grid ? grid.row_count : print_records(command, query);
    if (!knows_runs) {
        task_fail(&command->task, "%s", fault.message);
    }
    if (!has_grid) {
        destination_flush(command->destination);
        say(command->heap, verdict(command, regressions));
        return;
    }
    print_verdict(command, verdict(command, regressions));
    if (regressions) {
        buffer_add_char(&command->destination->text, '\n');
        print_grid(command, &grid);
    }
}

/* --show-sql leaves standard input for the shell. */
static void name_standard_input(Command *command) {
    Arguments *arguments = &command->arguments;
    for (size_t i = 0; i < arguments->sources.count; i++) {
        if (is_standard_stream(arguments->sources.items[i])) {
            arguments->sources.items[i] = command->database
                                              ? standard_input_as_source(command->database)
                                              : STANDARD_INPUT_PATH;
        }
    }
}

/* An unquoted glob may have given another number of sources than was meant. */
static void say_what_is_drawn(Command *command) {
    const Arguments *arguments = &command->arguments;
    const char *const *sources = arguments->sources.items;
    Buffer line = {.heap = command->heap};
    if (arguments_compare(arguments)) {
        buffer_printf(&line, "drew the change from %s to %s; --add adds them up instead",
                      sources[0], sources[1]);
    } else if (arguments->sources.count > 2 && !argument_is_on(arguments, "add")) {
        buffer_printf(&line, "added up %zu sources; for a change, give two and quote their globs",
                      arguments->sources.count);
    }
    if (line.len && isatty(STDERR_FILENO)) {
        say(command->heap, buffer_text(&line));
    }
}

static void answer(Command *command) {
    static NoticeWording in_terms_of_flags = {copy_in_terms_of_flags};
    Arguments *arguments = &command->arguments;
    if (arguments->verb == VERB_FLAME && command->destination->is_terminal) {
        task_fail(&command->task, "a picture is not for a terminal; add -o FILE.svg");
    }
    command->database = database_open(command->heap);
    command->speaks_of_flags = arguments->verb != VERB_SQL;
    if (command->speaks_of_flags) {
        database_reword_notices(command->database, &in_terms_of_flags);
    }
    database_run(command->database, script_of_settings(command->heap, arguments));
    name_standard_input(command);
    database_run(command->database, "SELECT prof_config('warnings', 2)");
    database_run(command->database, script_of_opening(command->heap, arguments));

    const char *sql = script_of_verb(command->heap, arguments);
    if (arguments->verb == VERB_GATE) {
        judge(command, sql);
    } else if (arguments->verb == VERB_FLAME) {
        add_only_value(&command->destination->text, command->database, sql);
        say_what_is_drawn(command);
    } else if (arguments->verb == VERB_SQL) {
        print_statements(command, sql);
    } else {
        if (arguments->verb == VERB_DIFF) {
            (void)try_to_find_compared(command);
        }
        print_functions(command, sql);
    }
}

static void open_destination(Command *command) {
    const Arguments *arguments = &command->arguments;
    const char *path = argument_value(arguments, "out");
    for (size_t i = 0; path && i < arguments->sources.count; i++) {
        if (is_same_file(path, arguments->sources.items[i])) {
            task_fail(&command->task, "%s is a source too; give -o another file", path);
        }
    }
    command->destination = destination_open(command->heap, path);
}

static void run_verb(Command *command) {
    Arguments *arguments = &command->arguments;
    *arguments = arguments_parse(command->heap, command->word_count, command->words);
    if (argument_is_on(arguments, "help")) {
        add_help(&command->destination->text, arguments->verb);
        return;
    }
    if (argument_value(arguments, "file")) {
        arguments->statements = read_statements(command->heap, argument_value(arguments, "file"));
    }
    parameters_check_use(&command->task, &arguments->parameters, arguments->statements);
    open_destination(command);
    if (argument_is_on(arguments, "show_sql")) {
        name_standard_input(command);
        script_add_for_shell(&command->destination->text, arguments);
    } else {
        answer(command);
    }
}

static void run(void *argument) {
    static const char *const cries_for_help[] = {"--help", "-h", "help"};
    Command *command = argument;
    command->heap = heap_new(&command->task);
    command->destination = destination_open(command->heap, NULL);
    Buffer *out = &command->destination->text;
    if (command->word_count <= 0) {
        command->destination->descriptor = STDERR_FILENO;
        command->status = EXIT_FAILED;
        add_overview(out);
    } else if (text_is_one_of(text_of(command->words[0]), cries_for_help,
                              COUNT_OF(cries_for_help))) {
        if (command->word_count > 1) {
            add_help(out, verb_named(&command->task, command->words[1]));
        } else {
            add_overview(out);
        }
    } else if (strcmp(command->words[0], "--version") == 0) {
        buffer_add_string(out, "profvtab " PROFVTAB_VERSION "\n");
    } else {
        run_verb(command);
    }
    destination_finish(command->destination);
}

static void report_failure(void *argument) {
    Command *command = argument;
    Heap *heap = task_scratch(&command->task);
    Text message = text_of(command->task.fault.message);
    (void)text_take_prefix(&message, "profvtab: ");
    Buffer reworded = {.heap = heap};
    add_in_terms_of_flags(&reworded, message);
    if (message.len) {
        say(heap, command->speaks_of_flags ? buffer_text(&reworded) : message);
    }
}

int main(int argc, char **argv) {
    Command command = {.word_count = argc - 1, .words = argv + 1};
    task_init(&command.task, SIZE_MAX, NULL, NULL);
    handle_signals();
    bool has_succeeded = task_try(&command.task, run, &command);
    /* A statement that has failed may give its warnings only now, and they come before the error.
     */
    heap_release(command.heap);
    if (!has_succeeded) {
        (void)task_try(&command.task, report_failure, &command);
    }
    return has_succeeded ? command.status : EXIT_FAILED;
}
