/* What the files of the flame graph share: rows are laid out as boxes, and those are drawn. */
#ifndef PROFVTAB_WRITERS_FLAMEGRAPH_H
#define PROFVTAB_WRITERS_FLAMEGRAPH_H

#include "writers/stack_tree.h"

/* Together these bound the size of the picture. */
enum {
    FLAME_MOST_FRAMES = 20000,
    FLAME_MOST_DEPTH = 512,
    FLAME_MOST_NAME_COLUMNS = 1000,
};

typedef enum {
    BOX_FRAME,
    BOX_HOLDER,  /* a frame that remains, drawn again to hold the stacks that vanished from it */
    BOX_OMITTED, /* stands for those of a frame's callees that are not drawn */
} BoxKind;

typedef struct {
    BoxKind kind;
    bool is_vanished; /* in the second tower of a diff */
    Text name;
    uint32_t depth; /* 0 for the foot of a tower */
    double start;   /* this and `size` are in the unit of the values */
    double size;
    double before; /* the totals of the frame; a plain graph has only `after` */
    double after;
} FlameBox;

typedef struct {
    bool is_diff;
    Text title;
    Text unit; /* may be empty */
    int width;
    bool fills_window;

    ARRAY(FlameBox) boxes; /* each comes before those that stand on it */
    uint32_t row_count;
    double before;
    double after;
    double vanished;    /* the part of `before` in frames that have nothing after */
    double span;        /* of both towers */
    double least_share; /* of `span`; narrower frames are left out */
    size_t narrow_count;
    size_t deep_count;
    size_t cut_name_count;
} FlameGraph;

/* Fills in `boxes` and all that follows it. */
void flame_lay_out(FlameGraph *graph, const StackTree *tree);

void flame_draw(const FlameGraph *graph, Buffer *svg);

/* The words of the picture, as XML text. A tooltip is the name, a line feed and the figures. */
void flame_add_tooltip(Buffer *svg, const FlameGraph *graph, const FlameBox *box);
/* What stands under the title: lines that each end in a line feed. */
void flame_add_notes(Buffer *notes, const FlameGraph *graph);

/* The Makefile makes these from flamegraph.css and flamegraph.js. */
extern const char flamegraph_css[];
extern const char flamegraph_js[];

#endif
