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
    const char *compared; /* by the gate */
    bool speaks_of_flags; /* in place of the library's options */
    int status;
} Command;

static const GridStyle *style_of(const Arguments *arguments) {
    static const GridStyle styles[VERB_COUNT] = {
        [VERB_TOP] = {"self_pct", "calls total place bars"},
        [VERB_DIFF] = {"delta_self", "before_total after_total p_total place match bars "
                                     "delta_total before_self after_self"},
        [VERB_TREND] = {NULL, "place growth_pct p_value"},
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

static void print_statements(Command *command, const char *sql) {
    Destination *destination = command->destination;
    for (bool is_first = true; *sql;) {
        Prepared *query = query_take(command->database, &sql);
        if (sqlite3_column_count(query->handle) == 0) {
            (void)query_step(query);
        } else if (is_for_people(command->arguments.form)) {
            Grid grid = grid_read(query, style_of(&command->arguments));
            buffer_add_string(&destination->text, is_first ? "" : "\n");
            print_grid(command, &grid);
            is_first = false;
        } else {
            (void)print_records(command, query);
        }
        query_free(query);
        destination_flush(destination);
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
    Buffer compared = {.heap = command->heap};
    add_only_value(&compared, command->database,
                   script_of_compared(command->heap, &command->arguments));
    command->compared = buffer_string(&compared);
}

static Text verdict(Command *command, size_t regressions) {
    command->status = regressions ? EXIT_REGRESSED : EXIT_ANSWERED;
    Buffer line = {.heap = command->heap};
    buffer_add_string(&line, regressions ? "regressed: " : "passed: ");
    buffer_add_visible(&line, text_of(command->compared));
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
    /* This comes first, since it leaves the runs in the cache and the gate does not. The gate then
     * meets the same warnings, and has the better words for the same errors. */
    database_run(command->database, "SELECT prof_config('warnings', 0)");
    bool knows_runs = task_try(&command->task, find_compared, command);
    Fault fault = command->task.fault;
    database_run(command->database, "SELECT prof_config('warnings', 2)");

    Prepared *query = query_new(command->database, sql);
    bool has_grid = is_for_people(command->arguments.form);
    Grid grid = has_grid ? grid_read(query, style_of(&command->arguments)) : (Grid){0};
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

static void answer(Command *command) {
    Arguments *arguments = &command->arguments;
    if (arguments->verb == VERB_FLAME && command->destination->is_terminal) {
        task_fail(&command->task, "a picture is not for a terminal; add -o FILE.svg");
    }
    command->database = database_open(command->heap);
    command->speaks_of_flags = arguments->verb != VERB_SQL;
    database_run(command->database, script_of_settings(command->heap, arguments));
    name_standard_input(command);
    database_run(command->database, "SELECT prof_config('warnings', 2)");
    database_run(command->database, script_of_opening(command->heap, arguments));

    const char *sql = script_of_verb(command->heap, arguments);
    if (arguments->verb == VERB_GATE) {
        judge(command, sql);
    } else if (arguments->verb == VERB_FLAME) {
        add_only_value(&command->destination->text, command->database, sql);
    } else {
        print_statements(command, sql);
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
