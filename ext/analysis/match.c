#include "analysis/match.h"

static bool is_identical(const Identity *a, const Identity *b) {
    return text_equal(a->name, b->name) && text_equal(a->file, b->file) &&
           text_equal(a->module, b->module) && a->line == b->line && a->col == b->col;
}

const uint32_t *match_functions(Heap *heap, const CallGraph *before, const CallGraph *after) {
    HashIndex by_name = {0};
    for (uint32_t i = 0; i < after->functions.count; i++) {
        Text name = after->functions.items[i].name;
        hash_insert(heap, &by_name, hash_bytes(name.ptr, name.len), i);
    }
    uint32_t *partners = HEAP_ARRAY(heap, uint32_t, before->functions.count);
    bool *is_taken = HEAP_ARRAY(heap, bool, after->functions.count);
    for (size_t i = 0; i < before->functions.count; i++) {
        const Identity *function = &before->functions.items[i];
        HashProbe probe = hash_probe(&by_name, hash_bytes(function->name.ptr, function->name.len));
        partners[i] = NO_ID;
        for (uint32_t at; partners[i] == NO_ID && hash_next(&probe, &at);) {
            if (!is_taken[at] && is_identical(function, &after->functions.items[at])) {
                is_taken[at] = true;
                partners[i] = at;
            }
        }
    }
    return partners;
}

const char *match_kind(const Identity *before, const Identity *after) {
    if (!text_equal(before->name, after->name)) {
        return "renamed";
    }
    return is_identical(before, after) ? "same" : "moved";
}
