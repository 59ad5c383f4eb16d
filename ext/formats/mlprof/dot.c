/* The Graphviz file of `mlprof -call-graph`. This reads the few statements that mlprof writes, and
 * is no parser of DOT at large. */
#include "base/json_write.h"
#include "base/number.h"
#include "formats/mlprof/mlprof.h"

enum {
    LABEL_LINES = 3, /* name, position, numbers */
    LONGEST_OPENING = 8 * KIB,
};

typedef enum {
    STATEMENT_TITLE,
    STATEMENT_NODE,
    STATEMENT_EDGE,
    STATEMENT_END,
} MlprofDotStatementType;

typedef struct {
    MlprofDotStatementType type;
    int64_t node;
    int64_t callee;
    Text label; /* still escaped */
    bool is_dashed;
    bool is_box;
    bool has_color;
    int attribute_count;
} MlprofDotStatement;

typedef struct {
    int64_t line; /* of its declaration, or else its first mention */
    MlprofNumbers numbers;
} MlprofDotNode;

typedef struct {
    Reading *reading;
    bool is_open;
    Buffer title;
    Profile *profile; /* NULL until the graph is known to be mlprof's */
    IdMap functions;
    ARRAY(MlprofDotNode) nodes; /* by FunctionId */
    MlprofLayout layout;        /* of the first label with numbers */
    Buffer scratch;
} MlprofDotReader;

/* Statements. */

/* A word, or the inside of a quoted string. */
static bool take_value(Text *text, Text *value) {
    Text rest = text_trim_start(*text);
    bool is_quoted = text_take_prefix(&rest, "\"");
    size_t len = 0;
    if (is_quoted) {
        while (len < rest.len && rest.ptr[len] != '"') {
            len += rest.ptr[len] == '\\' ? 2 : 1;
        }
    } else {
        while (len < rest.len && (is_letter(rest.ptr[len]) || is_digit(rest.ptr[len]))) {
            len++;
        }
    }
    if (is_quoted ? len >= rest.len : len == 0) {
        return false;
    }
    *value = text_head(rest, len);
    *text = text_from(rest, is_quoted ? len + 1 : len);
    return true;
}

static bool take_attribute(Text *text, MlprofDotStatement *statement) {
    Text key;
    Text value;
    if (!take_value(text, &key) || !text_take_phrase(text, "=") || !take_value(text, &value)) {
        return false;
    }
    if (text_is(key, "label")) {
        statement->label = value;
    }
    statement->is_dashed |= text_is(key, "style") && text_is(value, "dashed");
    statement->is_box |= text_is(key, "shape") && text_is(value, "box");
    statement->has_color |= text_is(key, "color");
    statement->attribute_count++;
    return true;
}

/* The brackets are never left out, and they show that the id before them is whole. */
static bool take_attributes(Text *text, MlprofDotStatement *statement) {
    if (!text_take_phrase(text, "[")) {
        return false;
    }
    while (!text_take_phrase(text, "]")) {
        if (!take_attribute(text, statement)) {
            return false;
        }
        text_take_phrase(text, ",");
    }
    return true;
}

static bool take_node_id(Text *text, int64_t *id) {
    Text rest = *text;
    if (!text_take_phrase(&rest, "n") || !take_unsigned(&rest, id)) {
        return false;
    }
    *text = rest;
    return true;
}

/* After a failure, `text` is somewhere inside the statement. */
static bool take_statement(Text *text, MlprofDotStatement *statement) {
    *statement = (MlprofDotStatement){.type = STATEMENT_TITLE};
    bool is_whole_statement;
    if (text_take_phrase(text, "}")) {
        statement->type = STATEMENT_END;
        return true;
    }
    if (!take_node_id(text, &statement->node)) {
        is_whole_statement = take_attribute(text, statement);
    } else if (text_take_phrase(text, "->")) {
        statement->type = STATEMENT_EDGE;
        is_whole_statement =
            take_node_id(text, &statement->callee) && take_attributes(text, statement);
    } else {
        statement->type = STATEMENT_NODE;
        is_whole_statement = take_attributes(text, statement) && statement->label.len;
    }
    text_take_phrase(text, ";");
    return is_whole_statement;
}

/* Finds the next `digraph "title" {`, and leaves `text` after it. Returns its start, or NULL. */
static const char *take_opening(Text *text, Text *title) {
    for (const char *start; (start = text_find(*text, "digraph"));) {
        *text = text_between(start + strlen("digraph"), text_end(*text));
        Text rest = text_head(*text, LONGEST_OPENING);
        if (text_starts_with(rest, " \"") && take_value(&rest, title) &&
            text_take_phrase(&rest, "{")) {
            *text = text_between(title->ptr + title->len + 1, text_end(*text));
            text_take_phrase(text, "{");
            return start;
        }
    }
    return NULL;
}

static bool is_default_title(Text title) {
    return text_ends_with(title, "call-stack graph");
}

/* With a title of the user's, this is what tells mlprof's graphs from others, MLton's own too. */
static bool is_mlprof_node(const MlprofDotStatement *statement) {
    const int shape_label_and_color = 3;
    return statement->type == STATEMENT_NODE && statement->is_box && statement->has_color &&
           statement->attribute_count == shape_label_and_color &&
           text_ends_with(statement->label, "\\n");
}

/* `body` follows the opening. The title is said again in its first line. */
static bool is_mlprof_graph(Text title, Text body) {
    if (is_default_title(title)) {
        return true;
    }
    MlprofDotStatement statement;
    const char *label = text_find(body, "label = ");
    body = label ? text_between(label, text_end(body)) : NO_TEXT;
    if (!take_statement(&body, &statement) || !text_equal(statement.label, title)) {
        return false;
    }
    /* A log's prefix can stand before the node. */
    const char *attributes = text_find(body, "[shape");
    body = attributes ? text_between(attributes, text_end(body)) : NO_TEXT;
    statement = (MlprofDotStatement){.type = STATEMENT_NODE};
    return take_attributes(&body, &statement) && is_mlprof_node(&statement);
}

static Bid bid_mlprof_dot(const Probe *probe) {
    Text rest = probe->head;
    Text title;
    for (const char *start; (start = take_opening(&rest, &title));) {
        Text body = text_head(rest, LONGEST_OPENING);
        if (is_mlprof_graph(title, body)) {
            const char *label = text_find(body, "label = ");
            return bid_at(BID_STRONG,
                          label ? mlprof_end_of_prefix(probe->head, start, label) : start);
        }
    }
    return NO_BID;
}

/* Labels. */

static void add_unescaped(Buffer *buffer, Text text) {
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '\\' && i + 1 < text.len) {
            c = text.ptr[++i];
            if (c == 'n') {
                c = '\n';
            } else if (c != '"' && c != '\\') {
                buffer_add_char(buffer, '\\');
            }
        }
        buffer_add_char(buffer, c);
    }
}

/* False if the label holds anything but a name, a position and a row's numbers. */
static bool parse_label(Text label, MlprofSource *source, MlprofNumbers *numbers) {
    Text lines[LABEL_LINES] = {0};
    size_t count = 0;
    while (count < LABEL_LINES && text_take_field(&label, '\n', &lines[count])) {
        count++;
    }
    *numbers = (MlprofNumbers){0};
    Text last = count > 1 ? lines[count - 1] : NO_TEXT;
    if (mlprof_take_numbers(&last, numbers)) {
        count--;
        if (text_trim(last).len || numbers->layout.columns == MLPROF_COLUMNS - 1) {
            return false;
        }
    }
    *source = mlprof_source_at(lines[0], count > 1 ? lines[1] : NO_TEXT);
    bool has_odd_position = count > 1 && source->line == NO_LINE && text_find_char(lines[1], '%');
    return lines[0].len && count < LABEL_LINES && label.len == 0 && !has_odd_position;
}

/* The graph. */

static void warn(const MlprofDotReader *reader, const char *message) {
    profile_warn(reader->profile, reader->reading->input->line, "%s", message);
}

static void lose(const MlprofDotReader *reader, const char *message) {
    profile_lose(reader->profile, reader->reading->input->line, "%s", message);
}

static void begin_profile(MlprofDotReader *reader) {
    reader->profile = reading_add_profile(reader->reading, false);
    json_put_string_member(&reader->profile->meta, "title", buffer_text(&reader->title));
}

/* Edges name nodes before these are declared, so a function starts out absent. */
static FunctionId function_of(MlprofDotReader *reader, int64_t id) {
    Heap *scratch = reader->reading->scratch;
    FunctionId *function = id_map_at(scratch, &reader->functions, (uint64_t)id);
    if (*function == NO_ID) {
        *function = profile_add_function(reader->profile, function_named(NO_STRING));
        reader->profile->functions.items[*function].id = id;
        reader->profile->functions.items[*function].is_absent = true;
        array_append(scratch, &reader->nodes,
                     (MlprofDotNode){.line = reader->reading->input->line});
    }
    return *function;
}

static bool fits_graph(MlprofDotReader *reader, MlprofLayout layout) {
    if (reader->layout.columns == 0) {
        reader->layout = layout;
    }
    return layout.columns == 0 || mlprof_same_layout(layout, reader->layout);
}

static void read_node(MlprofDotReader *reader, const MlprofDotStatement *statement) {
    MlprofSource source;
    MlprofNumbers numbers;
    reader->scratch.len = 0;
    add_unescaped(&reader->scratch, statement->label);
    if (!parse_label(buffer_text(&reader->scratch), &source, &numbers) ||
        !fits_graph(reader, numbers.layout)) {
        lose(reader, "a node's label is not like the others; the node is left out");
        return;
    }
    FunctionId function = function_of(reader, statement->node);
    if (!reader->profile->functions.items[function].is_absent) {
        warn(reader, "a node is declared twice; the first is used");
        return;
    }
    reader->profile->functions.items[function].is_absent = false;
    mlprof_set_source(reader->profile, function, source);
    reader->nodes.items[function].numbers = numbers;
}

static void read_edge(MlprofDotReader *reader, const MlprofDotStatement *statement) {
    Profile *profile = reader->profile;
    FunctionId caller = function_of(reader, statement->node);
    FunctionId callee = function_of(reader, statement->callee);
    size_t known = profile->edges.count;
    EdgeId edge = profile_intern_edge(profile, caller, callee);
    /* Where there is both a direct call and a path through dropped nodes, the call counts. */
    if (!statement->is_dashed) {
        profile->edges.items[edge].extra = NO_STRING;
    } else if (edge >= known) {
        profile->edges.items[edge].extra = profile_string(profile, text_of("{\"dashed\":true}"));
    }
}

static void set_costs(MlprofDotReader *reader) {
    Profile *profile = reader->profile;
    Metric *metric = mlprof_add_unstated_metric(profile, reader->layout.raw);
    mlprof_describe_layout(profile, reader->layout);
    for (FunctionId function = 0; function < reader->nodes.count; function++) {
        MlprofDotNode *node = &reader->nodes.items[function];
        task_step(reader->reading->task);
        if (profile->functions.items[function].is_absent) {
            profile_lose(profile, node->line,
                         "node n%lld is never declared; its edges have no name at that end",
                         (long long)profile->functions.items[function].id);
            continue;
        }
        /* mlprof leaves out a row of zeros. */
        node->numbers.layout = reader->layout;
        mlprof_set_numbers(profile, metric, function, &node->numbers, &reader->scratch);
    }
}

static void close_graph(MlprofDotReader *reader, bool has_brace) {
    if (reader->profile) {
        if (!has_brace) {
            lose(reader, "the graph has no closing brace; it is cut off");
        }
        set_costs(reader);
    }
    id_map_free(reader->reading->scratch, &reader->functions);
    reader->functions = (IdMap){0};
    reader->nodes.count = 0;
    reader->layout = (MlprofLayout){0};
    reader->profile = NULL;
    reader->is_open = false;
}

/* Passes over `line` up to the end of the next opening, or else all of it. */
static void open_next_graph(MlprofDotReader *reader, Text *line) {
    Text title;
    if (!take_opening(line, &title)) {
        line->len = 0;
        return;
    }
    close_graph(reader, false);
    reader->is_open = true;
    reader->title.len = 0;
    add_unescaped(&reader->title, title);
    if (is_default_title(title)) {
        begin_profile(reader);
    }
}

static void read_statement(MlprofDotReader *reader, const MlprofDotStatement *statement) {
    if (statement->type == STATEMENT_TITLE) {
        return;
    }
    if (!reader->profile && is_mlprof_node(statement)) {
        begin_profile(reader);
    }
    if (!reader->profile || statement->type == STATEMENT_END) {
        close_graph(reader, true);
    } else if (statement->type == STATEMENT_NODE) {
        read_node(reader, statement);
    } else {
        read_edge(reader, statement);
    }
}

static void read_line(MlprofDotReader *reader, Text line) {
    while ((line = text_trim_start(line)).len) {
        task_step(reader->reading->task);
        Text rest = line;
        MlprofDotStatement statement;
        if (reader->is_open && take_statement(&rest, &statement)) {
            read_statement(reader, &statement);
            line = rest;
            continue;
        }
        if (reader->profile && !text_starts_with(line, "digraph")) {
            bool is_node_or_edge = text_find(line, "->") || text_find(line, "%");
            profile_note(reader->profile, is_node_or_edge, reader->reading->input->line,
                         "a statement is cut off or is not one of mlprof's; the rest of the line "
                         "is left out");
        }
        open_next_graph(reader, &line);
    }
}

static void read_mlprof_dot(Reading *reading) {
    MlprofDotReader reader = {
        .reading = reading,
        .title = {.heap = reading->scratch},
        .scratch = {.heap = reading->scratch},
    };
    for (Text line; input_next_line(reading->input, &line);) {
        read_line(&reader, line);
    }
    close_graph(&reader, false);
}

const Format mlprof_dot_format = {
    .name = "mlprof-dot",
    .description = "MLton's mlprof call graph, in Graphviz's language",
    .produced_by = "mlprof -raw true -show-line true -call-graph FILE PROGRAM mlmon.out",
    .syntax = SYNTAX_REPORT,
    .bid = bid_mlprof_dot,
    .signs = {"call-stack graph", "[shape = \"box\", label"},
    .read = read_mlprof_dot,
};
