/* What the parts of the matcher share. */
#ifndef PROFVTAB_ANALYSIS_MATCH_STATE_H
#define PROFVTAB_ANALYSIS_MATCH_STATE_H

#include "analysis/match/names.h"

enum {
    CALLERS,
    CALLEES,
    DIRECTIONS,
};

enum {
    ABOVE,
    BELOW,
    WAYS,
};

enum {
    NO_FILE = 0
};

/* A function. Its id is its index on its side. */
typedef struct {
    const Identity *identity;
    Name name;
    Text path;     /* of its file or else its module, with forward slashes */
    uint32_t file; /* one number on both sides for one file */
    int32_t line;
    int32_t col;
    uint32_t partner;
    bool name_is_unique; /* on each side, one function has it */
    bool stem_is_unique;
    bool name_is_repeated; /* in its file, on either side */
    bool stem_is_repeated;

    uint32_t rank;          /* in Side.in_order, or NO_ID */
    uint32_t anchors[WAYS]; /* the nearest functions of its file that have partners, or NO_ID */
} Item;

/* The callers, or callees, of function i are ids[starts[i]] up to ids[starts[i + 1]]. */
typedef struct {
    uint32_t *starts;
    uint32_t *ids;
} Links;

typedef struct {
    const CallGraph *graph;
    Item *items;
    uint32_t count;
    IdArray in_order; /* those with a file and a line, by these */
    Links links[DIRECTIONS];
} Side;

typedef struct {
    Heap *heap;
    Task *task;
    Side sides[SIDES];
    uint32_t file_count;
    bool *file_is_shared;  /* both sides have it */
    bool *file_is_shifted; /* a function of it is known to have another line now */
    bool looks_unedited;   /* functions kept their lines, and none is known to have moved */
} Matcher;

static inline void match_pair(Matcher *matcher, uint32_t before, uint32_t after) {
    matcher->sides[BEFORE].items[before].partner = after;
    matcher->sides[AFTER].items[after].partner = before;
}

static inline bool item_has_place(const Item *item) {
    return item->file != NO_FILE && item->line != NO_LINE;
}

static inline uint32_t links_count(const Links *links, uint32_t id) {
    return links->starts[id + 1] - links->starts[id];
}

#endif
