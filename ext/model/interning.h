/* The indexes by which the builder finds what a profile has already. Private to ext/model. */
#ifndef PROFVTAB_MODEL_INTERNING_H
#define PROFVTAB_MODEL_INTERNING_H

#include "model/profile.h"

struct Interning {
    Heap *heap; /* holds this and its indexes; released by profile_finish */
    HashIndex functions;
    HashIndex frames;
    HashIndex stacks;
    HashIndex contexts;
    HashIndex edges;
    IdArray plain_frames; /* by FunctionId */
};

/* The edge from `caller` to `callee`, added to `edges` and `index` if it is new. */
EdgeId edges_intern(Heap *heap, EdgeArray *edges, Heap *index_heap, HashIndex *index,
                    FunctionId caller, FunctionId callee);

#endif
