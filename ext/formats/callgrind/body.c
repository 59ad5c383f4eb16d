/* The cost lines and "key=value" lines of a callgrind file. Nearly all lines are a few short
 * numbers, so these are scanned by pointer, up to a newline or NUL that is known to follow. */
#include <inttypes.h>

#include "base/number.h"
#include "formats/callgrind/callgrind.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
    SAFE_DIGITS = 18, /* so many always fit 63 bits */
};

/* The clock has been past this since 2001, and no function runs for so long. */
static const double CLOCK_MS = 1e12;

static const RoutineName UNSTATED = {NO_ID, NO_ID, NO_ID};

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline const char *skip_blanks(const char *at) {
    while (is_blank(*at)) {
        at++;
    }
    return at;
}

static inline bool ends_line(char c) {
    return c == '\n' || c == '\0';
}

static inline bool ends_word(char c) {
    return is_blank(c) || ends_line(c);
}

static Text token_at(const char *at) {
    const char *end = at;
    while (!ends_word(*end)) {
        end++;
    }
    return text_between(at, end);
}

/* Each scanner returns where its number ends, or NULL if there is none. */

static inline const char *scan_digits(const char *at, uint64_t *value) {
    uint64_t sum = 0;
    for (; is_digit(*at); at++) {
        sum = sum * DECIMAL_BASE + (uint64_t)(*at - '0');
    }
    *value = sum;
    return at;
}

/* Hexadecimal, negative, fractional or long, or cachegrind's "." for 0. */
static const char *scan_unusual_cost(const CallgrindRun *run, const char *at, double *cost) {
    Text word = token_at(at);
    Text rest = word;
    uint64_t hex = 0;
    if (text_is(word, ".")) {
        *cost = 0;
    } else if (text_take_prefix(&rest, "0x") && take_hex(&rest, &hex) && !rest.len) {
        *cost = (double)hex;
    } else if (!parse_real(word, cost)) {
        return NULL;
    }
    if (fabs(*cost) > (double)UINT64_MAX) {
        input_fail(run->reading->input, "the cost %.*s overflows 64 bits; the file is damaged",
                   QUOTED(word));
    }
    return text_end(word);
}

static inline const char *scan_cost(const CallgrindRun *run, const char *at, double *cost) {
    uint64_t value = 0;
    const char *end = scan_digits(at, &value);
    if (end - at > SAFE_DIGITS || !ends_word(*end)) {
        return scan_unusual_cost(run, at, cost);
    }
    *cost = (double)(int64_t)value;
    return end;
}

/* To the end of the line. */
static ALWAYS_INLINE const char *scan_costs(const CallgrindRun *run, const char *at, double *costs,
                                            size_t *count) {
    size_t found = 0;
    for (at = skip_blanks(at); !ends_line(*at); at = skip_blanks(at)) {
        if (found == run->part.event_count) {
            return NULL;
        }
        at = scan_cost(run, at, &costs[found++]);
        if (!at) {
            return NULL;
        }
    }
    *count = found;
    return at;
}

bool callgrind_parse_sums(CallgrindRun *run, Text text, double sums[EVENT_LIMIT]) {
    size_t count = 0;
    memset(sums, 0, run->part.event_count * sizeof *sums);
    return scan_costs(run, text.ptr, sums, &count) && count > 0;
}

static const char *scan_address(const char *at, uint64_t *value) {
    Text digits = token_at(at);
    return take_hex(&digits, value) ? digits.ptr : NULL;
}

/* "12", "0x1f", or against `last`: "+3", "-3" or "*". */
static inline const char *scan_position(const char *at, int64_t last, int64_t *position) {
    char sign = *at;
    if (sign == '*') {
        *position = last;
        return at + 1;
    }
    bool is_relative = sign == '+' || sign == '-';
    at += is_relative;
    uint64_t value = 0;
    const char *end = scan_digits(at, &value);
    if (end == at + 1 && *end == 'x') {
        end = scan_address(end + 1, &value);
    }
    *position = (int64_t)((is_relative ? (uint64_t)last : 0) + (sign == '-' ? -value : value));
    return end == at ? NULL : end;
}

/* An address is not kept, so its value is not worked out. */
static inline const char *skip_position(const char *at) {
    if (*at == '*') {
        return at + 1;
    }
    at += *at == '+' || *at == '-';
    if (!is_digit(*at)) {
        return NULL;
    }
    do {
        at++;
    } while (is_hex_digit(*at) || *at == 'x');
    return at;
}

static ALWAYS_INLINE const char *scan_positions(const CallgrindRun *run, const char *at,
                                                int64_t *line) {
    for (size_t i = 0; i < run->part.position_count; i++) {
        at = skip_blanks(at);
        at = i == run->part.line_column ? scan_position(at, run->body.line, line)
                                        : skip_position(at);
        if (!at || !ends_word(*at)) {
            return NULL;
        }
    }
    return at;
}

static StringId name_or_unknown(const CallgrindRun *run, StringId name) {
    return name == NO_STRING || name == NO_ID ? profile_string(run->graph.profile, text_of("???"))
                                              : name;
}

/* A function exists from its first cost, since an fn= line may be there only to define a name. */
static void open_routine(CallgrindRun *run, int64_t line) {
    CallgrindBody *body = &run->body;
    body->function.name = name_or_unknown(run, body->function.name);
    body->routine = routine_graph_routine(&run->graph, body->function);
    Routine *routine = &run->graph.routines.items[body->routine];
    /* Xdebug puts a function's cost on its first line, but a built-in's on the line of the call. */
    if (run->writer == WRITER_XDEBUG && !routine->has_costs &&
        !text_is(profile_text(run->graph.profile, routine->name.file), "php:internal")) {
        routine->line = to_known_line(line);
    }
    callgrind_begin_lines(&run->graph, body->routine);
    routine->has_costs = true;
    for (size_t i = 0; i < run->part.event_count; i++) {
        routine_graph_add_cost(&run->graph, &run->part.events[i]->self, body->routine, 0);
    }
}

/* At exit, Xdebug 2 can end a function that has already ended. It then writes the record again,
 * with the time since 1970 as its cost. */
static bool skips_repeated_record(CallgrindRun *run, const double *costs, size_t count) {
    CallgrindBody *body = &run->body;
    if (!body->is_repeat && run->writer == WRITER_XDEBUG && count &&
        metric_scale(run->part.events[0]->metric, costs[0]) >= CLOCK_MS) {
        body->is_repeat = true;
        profile_warn(run->graph.profile, run->reading->input->line,
                     "Xdebug wrote this function again, with the clock as its time; the repeat is "
                     "left out");
    }
    if (body->is_repeat) {
        body->is_in_call = false;
    }
    return body->is_repeat;
}

static StringId stated_or(StringId stated, StringId otherwise) {
    return stated == NO_ID ? otherwise : stated;
}

static uint32_t called_routine(CallgrindRun *run) {
    const CallgrindBody *body = &run->body;
    StringId file = stated_or(body->since_cfn.file, body->callee.file);
    StringId module = stated_or(body->since_cfn.module, body->callee.module);
    RoutineName name = {
        .name = name_or_unknown(run, body->callee.name),
        .file = stated_or(file, body->source),
        .module = stated_or(module, body->function.module),
    };
    uint32_t id = routine_graph_routine(&run->graph, name);
    Routine *routine = &run->graph.routines.items[id];
    routine->file_is_assumed |= file == NO_ID && run->writer != WRITER_CALLGRIND;
    if (routine->line == NO_LINE) {
        routine->line = body->call_target;
    }
    return id;
}

/* This line of the running routine, in the running file. 0 is callgrind's unknown line. */
static ALWAYS_INLINE LineId running_line(CallgrindRun *run, int64_t position) {
    RoutineGraph *graph = &run->graph;
    SourceLine line = {run->body.routine, run->body.source, to_known_line(position)};
    SourceLine start = start_of_block(line);
    if (!graph->last_block || !is_same_line(graph->last_block->start, start)) {
        graph->last_block = callgrind_find_block(graph, start);
    }
    LineId *id = &graph->last_block->ids[place_in_block(line.line)];
    if (*id == 0) {
        *id = profile_add_line(graph->profile, line) + 1;
    }
    return *id - 1;
}

static void add_call(CallgrindRun *run, int64_t position, const double *costs, size_t count) {
    CallgrindBody *body = &run->body;
    RoutineGraph *graph = &run->graph;
    uint32_t arc = routine_graph_arc(graph, body->routine, called_routine(run));
    add_calls(run->reading->task, &graph->arcs.items[arc].count, body->call_count);
    LineId line = running_line(run, position);
    callgrind_note_call_line(graph, arc, line);
    for (size_t i = 0; i < count; i++) {
        routine_graph_add_cost(graph, &run->part.events[i]->arc_cost, arc, costs[i]);
        metric_line_cost(graph->profile, run->part.events[i]->metric, line)->total += costs[i];
    }
    body->since_cfn = body->since_call = UNSTATED;
    body->is_in_call = false;
}

static inline void add_cost_line(CallgrindRun *run, int64_t line, const double *costs,
                                 size_t count) {
    CallgrindBody *body = &run->body;
    body->is_source_unused = false;
    if (body->routine == NO_ID) {
        if (skips_repeated_record(run, costs, count)) {
            return;
        }
        open_routine(run, line);
    }
    if (body->is_in_call) {
        add_call(run, line, costs, count);
        /* Callgrind itself does not count later positions from that of a call. */
        body->line = run->writer == WRITER_CALLGRIND ? body->line : line;
        return;
    }
    body->line = line;
    /* Xdebug puts all of a function's own cost on one line, wherever it ran. */
    LineId id = running_line(run, run->writer == WRITER_XDEBUG ? 0 : line);
    for (size_t i = 0; i < count; i++) {
        metric_line_cost(run->graph.profile, run->part.events[i]->metric, id)->self += costs[i];
        run->part.events[i]->self.items[body->routine] += costs[i];
        run->part.sums[i] += costs[i];
    }
}

const char *callgrind_read_costs(CallgrindRun *run, const char *at, const char *end) {
    double costs[EVENT_LIMIT];
    Input *input = run->reading->input;
    while (at < end) {
        int64_t line = 0;
        size_t count = 0;
        const char *rest = scan_positions(run, at, &line);
        rest = rest ? scan_costs(run, rest, costs, &count) : NULL;
        if (!rest || *rest != '\n') {
            break;
        }
        add_cost_line(run, line, costs, count);
        input->line++;
        at = rest + 1;
    }
    return at;
}

/* Name compression: "(12) name" defines a number, and "(12)" then stands for the name. */

static inline bool take_alias(Text *text, uint64_t *alias) {
    if (!text_starts_with(*text, "(")) {
        return false;
    }
    uint64_t number = 0;
    size_t len = 1;
    for (; len < text->len && len <= SAFE_DIGITS && is_digit(text->ptr[len]); len++) {
        number = number * DECIMAL_BASE + (uint64_t)(text->ptr[len] - '0');
    }
    if (len == 1 || len == text->len || text->ptr[len] != ')') {
        return false;
    }
    *alias = number;
    *text = text_from(*text, len + 1);
    return true;
}

/* A function is called by its number, which keeps it apart from others that have no name. */
static StringId define_missing_alias(CallgrindRun *run, Numbering *aliases, uint64_t alias) {
    int64_t line = run->reading->input->line;
    StringId id = NO_STRING;
    if (aliases == &run->body.functions) {
        Buffer name = {.heap = run->heap};
        buffer_printf(&name, "(%" PRIu64 ")", alias);
        id = profile_string(run->graph.profile, buffer_text(&name));
        heap_free(run->heap, name.data);
        if (!run->part.unnamed_function_line) {
            run->part.unnamed_function_line = line;
        }
    } else {
        profile_warn(run->graph.profile, line,
                     "the name of the %s (%" PRIu64 ") was never defined; it is NULL",
                     aliases == &run->body.files ? "file" : "object", alias);
    }
    numbering_put(run->heap, aliases, alias, id);
    return id;
}

static StringId look_up_alias(CallgrindRun *run, Numbering *aliases, uint64_t alias) {
    StringId id = numbering_get(aliases, alias);
    return id == NO_ID ? define_missing_alias(run, aliases, alias) : id;
}

/* --compress-mangled=yes spells a function and its callers as "(20) (12)'(7)'(3)". */
static bool is_mangled(Text name) {
    uint64_t alias = 0;
    return take_alias(&name, &alias) && (!name.len || name.ptr[0] == '\'');
}

static bool defines_mangled(Text text) {
    uint64_t alias = 0;
    return take_alias(&text, &alias) && is_mangled(text_trim_start(text));
}

static Text expand_mangled(CallgrindRun *run, Text name) {
    Buffer *expanded = &run->body.expanded;
    expanded->len = 0;
    for (Text piece; text_take_field(&name, '\'', &piece);) {
        uint64_t alias = 0;
        if (expanded->len) {
            buffer_add_char(expanded, '\'');
        }
        if (take_alias(&piece, &alias)) {
            StringId id = look_up_alias(run, &run->body.functions, alias);
            buffer_add(expanded, profile_text(run->graph.profile, id));
        }
        buffer_add(expanded, piece);
        if (expanded->len > INPUT_RECORD_LIMIT) {
            input_fail(run->reading->input,
                       "a name is longer than the limit of %d MiB; the file is damaged",
                       INPUT_RECORD_LIMIT / MIB);
        }
    }
    return buffer_text(expanded);
}

/* Reads "name", "(12) name" or "(12)". Valgrind's "???" is NO_STRING. */
static StringId read_name(CallgrindRun *run, Numbering *aliases, Text text) {
    uint64_t alias = 0;
    bool has_alias = take_alias(&text, &alias);
    text = text_trim_start(text);
    if (has_alias && !text.len) {
        return look_up_alias(run, aliases, alias);
    }
    if (aliases == &run->body.functions && is_mangled(text)) {
        text = expand_mangled(run, text);
    }
    StringId id =
        text_is(text, "???") ? NO_STRING : profile_optional_string(run->graph.profile, text);
    if (has_alias) {
        numbering_put(run->heap, aliases, alias, id);
    }
    return id;
}

static void read_function(CallgrindRun *run, Text value) {
    CallgrindBody *body = &run->body;
    body->named.name = read_name(run, &body->functions, value);
    /* Python's writers put fi= where fl= belongs. */
    if (body->is_source_unused) {
        body->named.file = body->source;
    }
    body->is_repeat = false;
    body->function = body->named;
    body->source = body->named.file;
    body->routine = NO_ID;
    body->callee = body->since_cfn = body->since_call = UNSTATED;
}

/* A cfn= line with no call after it uses up the cfi= and cob= before it, unless it only defines
 * a piece of the mangled name that follows. */
static void read_callee(CallgrindRun *run, Text value) {
    CallgrindBody *body = &run->body;
    body->callee = defines_mangled(value) ? body->since_call : body->since_cfn;
    body->callee.name = read_name(run, &body->functions, value);
    body->since_cfn = UNSTATED;
}

static void read_call(CallgrindRun *run, Text value) {
    CallgrindBody *body = &run->body;
    if (!take_unsigned(&value, &body->call_count) || !ends_word(*value.ptr)) {
        input_fail(run->reading->input,
                   "'calls=' has no count that fits 64 bits; the file is damaged");
    }
    /* Callgrind's 0 is a call that began before the dump. Others write it as they do not count. */
    if (!body->call_count && run->writer != WRITER_CALLGRIND) {
        body->call_count = UNKNOWN;
    }
    int64_t target = 0;
    body->call_target = scan_positions(run, value.ptr, &target) ? to_known_line(target) : NO_LINE;
    body->is_in_call = true;
}

static bool read_call_setting(CallgrindRun *run, Text key, Text value) {
    CallgrindBody *body = &run->body;
    if (text_is(key, "calls")) {
        read_call(run, value);
    } else if (text_is(key, "cfn")) {
        read_callee(run, value);
    } else if (text_is(key, "cfi") || text_is(key, "cfl")) {
        body->since_cfn.file = body->since_call.file = read_name(run, &body->files, value);
    } else if (text_is(key, "cob")) {
        body->since_cfn.module = body->since_call.module = read_name(run, &body->modules, value);
    } else {
        return false;
    }
    return true;
}

/* Jumps have no cost, but their lines can define names. */
static bool read_other_setting(CallgrindRun *run, Text key, Text value) {
    CallgrindBody *body = &run->body;
    if (text_is(key, "fn")) {
        read_function(run, value);
    } else if (text_is(key, "fi") || text_is(key, "fe")) {
        body->source = read_name(run, &body->files, value);
        body->is_source_unused = text_is(key, "fi");
    } else if (text_is(key, "fl")) {
        body->source = body->named.file = read_name(run, &body->files, value);
    } else if (text_is(key, "ob")) {
        body->named.module = read_name(run, &body->modules, value);
    } else if (text_is(key, "jfi")) {
        read_name(run, &body->files, value);
    } else if (text_is(key, "jfn")) {
        read_name(run, &body->functions, value);
    } else {
        return text_is(key, "jump") || text_is(key, "jcnd") || text_is(key, "rec") ||
               text_is(key, "frfn");
    }
    return true;
}

bool callgrind_read_setting(CallgrindRun *run, Text line) {
    size_t len = 0;
    while (is_letter(line.ptr[len])) {
        len++;
    }
    if (line.ptr[len] != '=') {
        return false;
    }
    if (run->body.is_in_call) {
        run->body.is_in_call = false;
        profile_lose(run->graph.profile, run->reading->input->line,
                     "the call before this line has no cost line; it is left out");
    }
    Text key = text_head(line, len);
    Text value = text_trim_start(text_from(line, len + 1));
    return read_call_setting(run, key, value) || read_other_setting(run, key, value);
}

void callgrind_reset_body(CallgrindRun *run) {
    CallgrindBody *body = &run->body;
    body->expanded.heap = run->heap;
    body->routine = NO_ID;
    body->callee = body->since_cfn = body->since_call = UNSTATED;
    body->is_in_call = false;
}
