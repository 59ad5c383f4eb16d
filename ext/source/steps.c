#include "source/steps.h"

WalkSteps steps_of(Heap *heap, Text pattern) {
    WalkSteps steps = {0};
    bool wants_directory = text_ends_with(pattern, "/");
    bool is_at_any_depth = false;
    for (Text part; text_take_field(&pattern, '/', &part);) {
        if (text_is(part, "**")) {
            is_at_any_depth = true;
        } else if (part.len) {
            Glob *glob = glob_has_wildcards(part) ? glob_new(heap, part) : NULL;
            array_append(heap, &steps, (WalkStep){part, glob, is_at_any_depth, false});
            is_at_any_depth = false;
        }
    }
    if (steps.count && !wants_directory && !is_at_any_depth) {
        array_last(&steps).takes_files = true;
    }
    Text all = text_of("*");
    array_append(heap, &steps, (WalkStep){all, glob_new(heap, all), true, true});
    return steps;
}
