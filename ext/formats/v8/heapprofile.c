/* V8's sampling heap profiles: node --heap-prof, and DevTools' allocation sampling. */
#include "base/json_write.h"
#include "formats/v8/v8.h"
#include "read/json_profiles.h"

typedef struct {
    V8Tree tree;
    IntegerArray samples; /* node ids */
    bool has_samples;     /* older files have only the tree */
} HeapProfile;

/* `depth` is that of the profile's own keys. */
static bool has_profile_at(const JsonOutline *outline, int depth) {
    return json_outline_has(outline, depth, "head") &&
           json_outline_has(outline, depth + 1, "selfSize");
}

static Bid bid(const Probe *probe) {
    const JsonOutline *outline = probe->outline;
    return strong_bid_if(has_profile_at(outline, 1) ||
                         (json_outline_has(outline, 1, "profile") && has_profile_at(outline, 2)));
}

static void read_samples(HeapProfile *heap, Json *json) {
    heap->has_samples = true;
    json_enter_array(json);
    while (json_next_item(json)) {
        json_enter_object(json);
        for (Text key; json_next_key(json, &key);) {
            if (text_is(key, "nodeId")) {
                array_append(heap->tree.heap, &heap->samples, json_integer(json));
            } else {
                json_skip(json);
            }
        }
    }
}

static bool read_member(void *state, Json *json, Text key) {
    HeapProfile *heap = state;
    if (text_is(key, "head")) {
        v8_read_head(&heap->tree, json);
    } else if (text_is(key, "samples")) {
        read_samples(heap, json);
    } else {
        return false;
    }
    return true;
}

/* By node. V8 goes on sampling while it copies the tree out, so sound files have samples whose
 * node is not in it. Their sizes are in no selfSize either. */
static const double *count_samples(const HeapProfile *heap) {
    const V8Tree *tree = &heap->tree;
    double *counts = HEAP_ARRAY(tree->heap, double, tree->nodes.count);
    double outside = 0;
    for (size_t i = 0; i < heap->samples.count; i++) {
        uint32_t node = v8_find_node(tree, heap->samples.items[i]);
        if (node == NO_ID) {
            outside++;
        } else {
            counts[node]++;
        }
        task_step(heap_task(tree->heap));
    }
    if (outside > 0) {
        json_put_number_member(&tree->profile->meta, "samples_outside_tree", outside);
    }
    return counts;
}

static void add_samples(HeapProfile *heap) {
    V8Tree *tree = &heap->tree;
    Profile *profile = tree->profile;
    Metric *space = profile_add_metric(profile, text_of("space"), text_of("bytes"));
    Metric *count = heap->has_samples ? profile_add_count_metric(profile, "samples") : NULL;
    if (count) {
        space->counting = COUNT_BY_METRIC;
        space->count_metric = count;
    }
    const double *counts = count_samples(heap);
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        double size = tree->nodes.items[node].self;
        task_step(heap_task(tree->heap));
        if (size == 0 && counts[node] == 0) {
            continue;
        }
        SampleId sample = profile_add_sample(profile, v8_node_stack(tree, node));
        metric_add_value(profile, space, sample, size);
        if (count) {
            metric_add_value(profile, count, sample, counts[node]);
        }
    }
}

static void read_heapprofile(Reading *reading) {
    Json *json = json_open(reading->scratch, reading->input);
    Profile *profile = reading_add_profile(reading, true);
    V8Frames *frames = v8_frames_new(reading->scratch, profile);
    HeapProfile heap = {.tree = {.heap = reading->scratch, .profile = profile, .frames = frames}};
    read_profile_object(profile, json, "profile", read_member, &heap);
    if (!heap.tree.nodes.count) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not a heap profile, as it has no head; check the file");
    }
    v8_link_tree(&heap.tree);
    add_samples(&heap);
}

const Format heapprofile_format = {
    .name = "heapprofile",
    .description = "V8's sampling heap profile, from Node.js or Chrome's DevTools",
    .produced_by = "node --heap-prof app.js",
    .has_stacks = true,
    .syntax = SYNTAX_JSON,
    .bid = bid,
    .read = read_heapprofile,
};
