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

/* The two halves of profile_intern_stack, for one frame or more. */
uint64_t stack_hash(StackId parent, const FrameId *frames, size_t count);
StackId intern_hashed_stack(Profile *profile, uint64_t hash, StackId parent, const FrameId *frames,
                            size_t count);

/* The edge from `caller` to `callee`, added to `edges` and `index` if it is new. */
EdgeId edges_intern(Heap *heap, EdgeArray *edges, Heap *index_heap, HashIndex *index,
                    FunctionId caller, FunctionId callee);

#endif
