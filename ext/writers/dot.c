/* prof_dot(caller, callee, value [, options]) */
#include <math.h>

#include "base/number.h"
#include "base/option_text.h"
#include "base/string_table.h"
#include "base/utf8.h"
#include "model/frame_text.h"
#include "writers/writer.h"
#include "writers/xml_text.h"

enum {
    OPTION_UNIT,
    OPTION_TITLE,
    OPTION_COUNT,
};

enum {
    LABEL_WIDTH = 120, /* in characters; dot gives up on very long strings and very wide boxes */
    DECIMALS = 2,
    MOST_DECIMALS = 12,
    WIDEST_PEN = 6,
    HEAVIEST_PULL = 100, /* a heavy edge is laid out short and straight */
};

/* An edge's colour goes from grey to this hue as its share of the largest value grows. */
static const char POSITIVE_HUE[] = "0.02";
static const char NEGATIVE_HUE[] = "0.60";
static const char BRIGHTNESS[] = "0.70";

static const char *const OPTION_KEYS[OPTION_COUNT] = {"unit", "title"};

typedef struct {
    StringId caller;
    StringId callee;
    double value; /* NAN if no row has one */
} DotCall;

typedef struct {
    Heap *heap;
    Text options[OPTION_COUNT];
    StringTable names;
    ARRAY(DotCall) calls;
    IdMap call_of_pair;
} Graph;

static void *begin(Heap *heap, Text options) {
    Graph *graph = HEAP_NEW(heap, Graph);
    graph->heap = heap;
    options_parse(heap, options, OPTION_KEYS, OPTION_COUNT, graph->options);
    return graph;
}

static void add(void *state, const WriterRow *row) {
    Graph *graph = state;
    StringId caller = strings_intern_utf8(graph->heap, &graph->names, row->texts[0]);
    StringId callee = strings_intern_utf8(graph->heap, &graph->names, row->texts[1]);
    if (caller == NO_STRING || callee == NO_STRING) {
        return;
    }
    double value = row->values[0];
    uint32_t *index = id_map_at(graph->heap, &graph->call_of_pair, id_pair(caller, callee));
    if (*index == NO_ID) {
        *index = (uint32_t)graph->calls.count;
        array_append(graph->heap, &graph->calls, (DotCall){caller, callee, value});
    } else if (!isnan(value)) {
        double *sum = &graph->calls.items[*index].value;
        *sum = isnan(*sum) ? value : *sum + value;
        if (isinf(*sum)) {
            task_fail(heap_task(graph->heap),
                      "prof_dot: the values overflow when added; scale them down");
        }
    }
}

/* dot decodes XML's entities in a label, and copies into an SVG even what XML forbids. */
static void add_character(Buffer *out, Text character) {
    if (text_find_char(text_of("\"\\"), character.ptr[0])) {
        buffer_add_char(out, '\\');
        buffer_add(out, character);
    } else if (text_find_char(text_of("<>'"), character.ptr[0])) {
        buffer_add(out, character);
    } else {
        xml_add_text(out, character);
    }
}

static void add_label_text(Buffer *out, Text text) {
    for (size_t count = 0; text.len; count++) {
        if (count && count % LABEL_WIDTH == 0) {
            buffer_add_string(out, "\\n");
        }
        Text character = utf8_first_character(text);
        add_character(out, character);
        text = text_from(text, character.len);
        task_step(heap_task(out->heap));
    }
}

static void add_node(Buffer *out, size_t number, Text name) {
    FrameText frame = frame_text_split(name);
    buffer_printf(out, "  n%zu [label=\"", number);
    add_label_text(out, frame.name);
    if (frame.file.ptr) {
        buffer_add_string(out, "\\n");
        /* All that is in the brackets, since only a column may tell it from a namesake. */
        add_label_text(out, text_between(frame.file.ptr, text_end(name) - 1));
    }
    buffer_add_string(out, "\"];\n");
}

/* To two decimals, or to three digits for what is less than 1. */
static void add_rounded(Buffer *out, double value) {
    if (value == trunc(value)) {
        buffer_add_real(out, value);
        return;
    }
    int decimals = DECIMALS - (int)fmin(0, floor(log10(fabs(value))));
    if (decimals > MOST_DECIMALS) {
        buffer_add_real(out, value);
        return;
    }
    buffer_add_trimmed(out, value, decimals);
}

static void add_weight(Buffer *out, double value, double largest, Text unit) {
    double share = largest > 0 ? fabs(value) / largest : 0;
    buffer_add_string(out, " [label=\" ");
    add_rounded(out, value);
    if (unit.len) {
        buffer_add_char(out, ' ');
        add_label_text(out, unit);
    }
    buffer_printf(out, "\", weight=%d, penwidth=", 1 + (int)(share * (HEAVIEST_PULL - 1)));
    buffer_add_fixed(out, 1 + share * (WIDEST_PEN - 1), DECIMALS);
    buffer_printf(out, ", color=\"%s ", value < 0 ? NEGATIVE_HUE : POSITIVE_HUE);
    buffer_add_fixed(out, sqrt(share), DECIMALS);
    buffer_printf(out, " %s\"]", BRIGHTNESS);
}

/* Nodes are numbered in the order of their names. Returns each name's number. */
static const uint32_t *add_nodes(const Graph *graph, Buffer *out) {
    IdArray sorted = strings_in_order(graph->heap, &graph->names);
    uint32_t *numbers = HEAP_ARRAY(graph->heap, uint32_t, sorted.count + 1);
    for (uint32_t i = 0; i < sorted.count; i++) {
        numbers[sorted.items[i]] = i + 1;
        add_node(out, i + 1, strings_text(&graph->names, sorted.items[i]));
    }
    return numbers;
}

static uint64_t place_of(const DotCall *call, const uint32_t *numbers) {
    return id_pair(numbers[call->caller], numbers[call->callee]);
}

static bool call_is_before(const void *a, const void *b, const void *numbers) {
    return place_of(a, numbers) < place_of(b, numbers);
}

static void add_edges(Graph *graph, const uint32_t *numbers, Buffer *out) {
    array_sort(graph->heap, &graph->calls, call_is_before, numbers);
    double largest = 0;
    for (size_t i = 0; i < graph->calls.count; i++) {
        largest = fmax(largest, fabs(graph->calls.items[i].value));
    }
    for (size_t i = 0; i < graph->calls.count; i++) {
        const DotCall *call = &graph->calls.items[i];
        buffer_printf(out, "  n%u -> n%u", numbers[call->caller], numbers[call->callee]);
        if (!isnan(call->value)) {
            add_weight(out, call->value, largest, graph->options[OPTION_UNIT]);
        }
        buffer_add_string(out, ";\n");
        task_step(heap_task(graph->heap));
    }
}

static void finish(void *state, Buffer *out) {
    Graph *graph = state;
    buffer_add_string(out, "digraph calls {\n"
                           "  graph [fontname=Helvetica, labelloc=t, label=\"");
    add_label_text(out, graph->options[OPTION_TITLE]);
    buffer_add_string(
        out, "\"];\n"
             "  node [fontname=Helvetica, shape=box, style=\"rounded,filled\", fillcolor=gray96];\n"
             "  edge [fontname=Helvetica, fontsize=11, color=gray50];\n");
    add_edges(graph, add_nodes(graph, out), out);
    buffer_add_string(out, "}\n");
}

const Writer dot_writer = {
    .name = "prof_dot",
    .text_count = 2,
    .value_count = 1,
    .has_options = true,
    .begin = begin,
    .add = add,
    .finish = finish,
};
