/* Draws the boxes of a flame graph. The picture is whole without its script, which finds all that
 * it needs in the elements: no text of the user's is ever put into the script or the style. */
#include <math.h>

#include "base/number.h"
#include "model/frame_text.h"
#include "writers/flamegraph.h"
#include "writers/xml_text.h"

/* In pixels. */
enum {
    MARGIN = 10,
    TITLE_BASELINE = 26,
    TITLE_HEIGHT = 30,
    NOTE_HEIGHT = 16,
    TOOLBAR_HEIGHT = 32,
    ROW_HEIGHT = 17,
    BOX_HEIGHT = 16,
    LABEL_BASELINE = 12,
    LABEL_INSET = 3,
    FOOTER_HEIGHT = 28,
    THIN_PIXELS = 3, /* a narrower box has no outline, which would hide it */
};

enum {
    PIXEL_DECIMALS = 2,
    LEAST_LABEL_COLUMNS = 3,
};

/* The widest cell that the usual fixed-width fonts have at the sizes in flamegraph.css. */
static const double LABEL_CELL = 7.25;
static const double TITLE_CELL = 9.7;

typedef struct {
    double red;
    double green;
    double blue;
} Colour;

/* All are light enough to read black on. */
static const Colour CORAL = {238, 104, 72};
static const Colour GOLD = {250, 206, 72};
static const Colour CREAM = {255, 236, 200};
static const Colour UNCHANGED = {232, 230, 226};
static const Colour GROWN = {244, 96, 84};
static const Colour SHRUNK = {96, 156, 240};
static const Colour HOLDER = {208, 218, 232};
static const Colour OMITTED = {204, 204, 204};
static const double MOST_CREAM = 0.35;

static Colour blend(Colour from, Colour to, double share) {
    return (Colour){
        from.red + (to.red - from.red) * share,
        from.green + (to.green - from.green) * share,
        from.blue + (to.blue - from.blue) * share,
    };
}

/* File and line are left out, so that a function keeps its colour when it moves. */
static Colour colour_of_name(Text frame) {
    Text name = frame_text_split(frame).name;
    uint64_t hash = hash_text(name);
    double hue = (double)(uint16_t)hash / UINT16_MAX;
    double paleness = (double)hash / (double)UINT64_MAX;
    return blend(blend(CORAL, GOLD, hue), CREAM, paleness * MOST_CREAM);
}

/* The square root makes a change of a few percent visible. */
static Colour colour_of_change(double before, double after) {
    double strength = sqrt(fabs(after - before) / fmax(before, after));
    return blend(UNCHANGED, after > before ? GROWN : SHRUNK, strength);
}

static Colour colour_of(const FlameGraph *graph, const FlameBox *box) {
    if (box->kind != BOX_FRAME) {
        return box->kind == BOX_HOLDER ? HOLDER : OMITTED;
    }
    return graph->is_diff ? colour_of_change(box->before, box->after) : colour_of_name(box->name);
}

static void add_pixels(Buffer *svg, const char *attribute, double pixels) {
    buffer_printf(svg, " %s=\"", attribute);
    buffer_add_fixed(svg, pixels, PIXEL_DECIMALS);
    buffer_add_char(svg, '"');
}

static void add_data(Buffer *svg, const char *key, double value) {
    buffer_printf(svg, " data-%s=\"", key);
    buffer_add_real(svg, value);
    buffer_add_char(svg, '"');
}

static void open_box(Buffer *svg, const FlameGraph *graph, const FlameBox *box, bool is_thin) {
    static const char *const classes[] = {
        [BOX_FRAME] = "frame", [BOX_HOLDER] = "holder", [BOX_OMITTED] = "omitted"};
    buffer_printf(svg, "<g class=\"%s%s\"", classes[box->kind], is_thin ? " thin" : "");
    add_data(svg, "depth", box->depth);
    add_data(svg, "start", box->start);
    add_data(svg, "size", box->size);
    if (graph->is_diff && box->kind == BOX_FRAME) {
        add_data(svg, "before", box->before);
        add_data(svg, "after", box->after);
    }
    buffer_add_string(svg, "><title>");
    flame_add_tooltip(svg, graph, box);
    buffer_add_string(svg, "</title>");
}

/* "f (src/a.c:3)" as "f (a.c:3)". */
static Text without_directory(Buffer *label, Text name) {
    const char *place = text_ends_with(name, ")") ? text_find(name, " (") : NULL;
    const char *slash = text_find_last_char(name, '/');
    if (!place || !slash || slash < place) {
        return name;
    }
    buffer_add(label, text_between(name.ptr, place + strlen(" (")));
    buffer_add(label, text_between(slash + 1, text_end(name)));
    return buffer_text(label);
}

/* "a::b::f" as "b::f" or "f", whichever fits first. */
static Text without_outer_scopes(Text name, size_t columns) {
    int depth = 0;
    for (Text rest = name; rest.len;) {
        if (depth == 0 && text_take_prefix(&rest, "::")) {
            if (!rest.len || xml_text_fits(name, columns)) {
                break;
            }
            name = rest;
        } else {
            depth += rest.ptr[0] == '<' || rest.ptr[0] == '(';
            depth -= rest.ptr[0] == '>' || rest.ptr[0] == ')';
            rest = text_from(rest, 1);
        }
    }
    return name;
}

/* What tells least goes first. flamegraph.js has the same rule, and only the tooltip to go by. */
static void add_shortened(Buffer *svg, Text name, size_t columns) {
    Buffer label = {.heap = svg->heap};
    if (!xml_text_fits(name, columns) && xml_text_fits(name, FLAME_MOST_NAME_COLUMNS)) {
        name = without_outer_scopes(without_directory(&label, name), columns);
    }
    xml_add_fitted(svg, name, columns);
    heap_free(label.heap, label.data);
}

static void add_label(Buffer *svg, Text name, double x, int y, double width) {
    double columns = fmin((width - 2 * LABEL_INSET) / LABEL_CELL, FLAME_MOST_NAME_COLUMNS);
    if (columns < LEAST_LABEL_COLUMNS) {
        return;
    }
    buffer_add_string(svg, "<text");
    add_pixels(svg, "x", x + LABEL_INSET);
    buffer_printf(svg, " y=\"%d\">", y + LABEL_BASELINE);
    add_shortened(svg, name, (size_t)columns);
    buffer_add_string(svg, "</text>");
}

static void add_box(Buffer *svg, const FlameGraph *graph, const FlameBox *box, int ground) {
    int room = graph->width - 2 * MARGIN;
    double x = MARGIN + box->start / graph->span * room;
    double width = box->size / graph->span * room;
    int y = ground - ((int)box->depth + 1) * ROW_HEIGHT;
    Colour colour = colour_of(graph, box);

    open_box(svg, graph, box, width < THIN_PIXELS);
    buffer_add_string(svg, "<rect");
    add_pixels(svg, "x", x);
    add_pixels(svg, "width", width);
    buffer_printf(svg, " y=\"%d\" height=\"%d\" rx=\"2\" fill=\"#%02x%02x%02x\"/>", y, BOX_HEIGHT,
                  (unsigned)colour.red, (unsigned)colour.green, (unsigned)colour.blue);
    add_label(svg, box->name, x, y, width);
    buffer_add_string(svg, "</g>\n");
}

/* Returns where the heading ends. */
static int add_heading(Buffer *svg, const FlameGraph *graph) {
    buffer_printf(svg, "<text class=\"heading\" x=\"%d\" y=\"%d\">", MARGIN, TITLE_BASELINE);
    xml_add_fitted(svg, graph->title, (size_t)((graph->width - 2 * MARGIN) / TITLE_CELL));
    buffer_add_string(svg, "</text>\n");

    Buffer notes = {.heap = svg->heap};
    flame_add_notes(&notes, graph);
    Text rest = buffer_text(&notes);
    int y = TITLE_HEIGHT;
    for (Text note; text_take_field(&rest, '\n', &note);) {
        y += NOTE_HEIGHT;
        buffer_printf(svg, "<text class=\"note\" x=\"%d\" y=\"%d\">", MARGIN, y);
        buffer_add(svg, note);
        buffer_add_string(svg, "</text>\n");
    }
    return y;
}

static void open_picture(Buffer *svg, const FlameGraph *graph, int toolbar_top, int height) {
    buffer_printf(svg,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flamegraph\" width=\"%d\" "
                  "height=\"%d\" viewBox=\"0 0 %d %d\"",
                  graph->width, height, graph->width, height);
    add_data(svg, "span", graph->span);
    add_data(svg, "after", graph->after);
    if (graph->is_diff) {
        add_data(svg, "before", graph->before);
    }
    add_data(svg, "partial", graph->narrow_count || graph->deep_count || graph->cut_name_count);
    add_data(svg, "fills-window", graph->fills_window);
    add_data(svg, "margin", MARGIN);
    add_data(svg, "toolbar-top", toolbar_top);
    add_data(svg, "toolbar-height", TOOLBAR_HEIGHT);
    add_data(svg, "thin-pixels", THIN_PIXELS);
    add_data(svg, "label-cell", LABEL_CELL);
    add_data(svg, "label-inset", LABEL_INSET);
    add_data(svg, "label-baseline", LABEL_BASELINE);
    add_data(svg, "least-columns", LEAST_LABEL_COLUMNS);
    buffer_add_string(svg, ">\n<title>");
    xml_add_fitted(svg, graph->title, FLAME_MOST_NAME_COLUMNS);
    buffer_printf(svg, "</title>\n<style><![CDATA[\n%s]]></style>\n", flamegraph_css);
    buffer_add_string(svg, "<rect class=\"paper\" width=\"100%\" height=\"100%\"/>\n");
}

void flame_draw(const FlameGraph *graph, Buffer *svg) {
    Buffer heading = {.heap = svg->heap};
    int toolbar_top = add_heading(&heading, graph);
    int ground = toolbar_top + TOOLBAR_HEIGHT + (int)graph->row_count * ROW_HEIGHT;

    open_picture(svg, graph, toolbar_top, ground + FOOTER_HEIGHT);
    buffer_add(svg, buffer_text(&heading));
    buffer_add_string(svg, "<g class=\"boxes\">\n");
    for (size_t i = 0; i < graph->boxes.count; i++) {
        add_box(svg, graph, &graph->boxes.items[i], ground);
        task_step(heap_task(svg->heap));
    }
    buffer_printf(svg, "</g>\n<text class=\"details\" x=\"%d\" y=\"%d\"/>\n", MARGIN,
                  ground + ROW_HEIGHT);
    if (graph->boxes.count) {
        buffer_printf(svg, "<script><![CDATA[\n%s]]></script>\n", flamegraph_js);
    }
    buffer_add_string(svg, "</svg>\n");
}
