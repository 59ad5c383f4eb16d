#include "catalog/scan.h"

#include <inttypes.h>

#include "base/number.h"
#include "catalog/file_fault.h"
#include "catalog/loader.h"
#include "catalog/merged.h"
#include "source/endings.h"

struct Scan {
    Heap *heap;
    Task *task;
    FaultHandling handling;
    bool needs_stacks;
    bool needs_lines;
    bool shapes_each_run;
    Loader loader;
    Scope *scope;
    Text blob;

    const FileGroups *groups; /* if these are merged; they then stand in for the slots */
    bool is_of_one_group;
    Merged *held_merged;

    bool is_whole; /* all slots in order, and not `picks` */
    ARRAY(Pick) picks;
    uint32_t next;      /* slot or pick */
    uint32_t next_part; /* of the current file: [next_part, end_part) are still to come */
    uint32_t end_part;
    bool has_found_profile; /* even a damaged one */
    const Slice *first_slice;
    SliceKeySet *found_keys;  /* of the whole source, even in a scan of one group */
    bool may_find_keys_later; /* in the runs of another group */

    ScanItem item;
    View *held_view; /* of loader.entry or held_merged */
    Buffer name;
    Buffer message;
};

static void release_view(Scan *scan) {
    if (scan->held_view) {
        scan->held_view->holders--;
        scan->held_view = NULL;
    }
}

static void release_merged(Scan *scan) {
    if (scan->held_merged) {
        release_view(scan);
        scan->held_merged->holders--;
        scan->held_merged = NULL;
    }
}

static void end_scan(void *argument) {
    Scan *scan = argument;
    release_view(scan);
    release_merged(scan);
    loader_release(&scan->loader);
    scope_release(scan->scope);
}

Scan *scan_new(Heap *heap, Snapshot *snapshot, FaultHandling handling) {
    Scan *scan = heap_resource(heap, sizeof *scan, end_scan);
    scan->heap = heap;
    scan->task = heap_task(heap);
    scan->handling = handling;
    scan->loader = (Loader){.heap = heap, .snapshot = snapshot};
    scan->name.heap = heap;
    scan->message.heap = heap;
    return scan;
}

void scan_require_stacks(Scan *scan) {
    scan->needs_stacks = true;
}

void scan_require_lines(Scan *scan) {
    scan->needs_lines = true;
}

void scan_shape_each_run(Scan *scan) {
    scan->shapes_each_run = true;
}

static const char *describe_problem(Scan *scan, const Source *source) {
    scan->message.len = 0;
    source_describe_problem(source, &scan->message);
    return buffer_string(&scan->message);
}

static void restart(Scan *scan, Scope *scope, Text blob, bool is_whole) {
    loader_stop_reading_ahead(&scan->loader);
    release_merged(scan);
    if (scope != scan->scope) {
        scan->loader.entry_slot = NULL; /* a later slot can have the same address */
        scope_hold(scope);
        scope_release(scan->scope);
        scan->scope = scope;
    }
    scan->blob = blob;
    scan->is_whole = is_whole;
    scan->picks.count = 0;
    scan->next = scan->next_part = scan->end_part = 0;
    scan->has_found_profile = scan->is_of_one_group = scan->loader.keeps_little = false;
    scan->groups = NULL;
    scan->first_slice = NULL;
    scan->found_keys = &scope->found_keys;
    scan->may_find_keys_later = false;
    /* A missing file fails whichever profiles the query goes on to ask for. */
    if (scope->first_problem != NO_ID && scan->handling != FAULTS_ARE_ITEMS) {
        const Slot *slot = &scope->slots[scope->first_problem];
        fail_in_file(scan->task, slot->shown_path, NO_POSITION,
                     describe_problem(scan, &slot->source));
    }
}

static bool shows_costs(const Scan *scan) {
    return scan->handling == FAULTS_FAIL || scan->handling == FAULTS_FAIL_UNLESS_COSTS;
}

/* Faults are those of files, so a scan that looks for them merges nothing. */
static void restart_as_asked(Scan *scan, Scope *scope, Text blob, bool is_whole) {
    restart(scan, scope, blob, is_whole);
    scan->groups = shows_costs(scan) && scope_merges(scope) ? scope_groups(scope) : NULL;
}

void scan_all(Scan *scan, Scope *scope, Text blob) {
    restart_as_asked(scan, scope, blob, true);
}

static void release_scope(void *place) {
    scope_release(*(Scope **)place);
}

void scan_runs(Scan *scan, Scope *scope, Text blob, const FileGroup *group) {
    Scope **runs = heap_resource(task_scratch(scan->task), sizeof(Scope *), release_scope);
    *runs = scope_of_sources(scope->snapshot, scope->description, group->sources);
    restart(scan, *runs, blob, true);
    scan->found_keys = &scope->found_keys;
    scan->may_find_keys_later = group != &array_last(scope_groups(scope));
    heap_free(task_scratch(scan->task), runs);
    scan->is_of_one_group = scan->loader.keeps_little = true;
}

void scan_pick(Scan *scan, Scope *scope, Text blob, Pick pick) {
    restart_as_asked(scan, scope, blob, false);
    array_append(scan->heap, &scan->picks, pick);
}

static void pick_slots_named(Scan *scan, Text name, uint32_t part) {
    Scope *scope = scan->scope;
    for (uint32_t at = scope_find(scope, name); at != NO_ID; at = scope->slots[at].next_of_name) {
        if (part == 0 || scope->slots[at].source.file.part == 0) {
            array_append(scan->heap, &scan->picks, (Pick){at, part});
        }
    }
}

static void pick_groups_named(Scan *scan, Text name) {
    const FileGroup *groups = scan->groups->items;
    for (uint32_t at = scope_find_group(scan->scope, name); at != NO_ID;
         at = groups[at].next_of_name) {
        array_append(scan->heap, &scan->picks, (Pick){at, 0});
    }
}

void scan_named(Scan *scan, Scope *scope, Text blob, Text name) {
    restart_as_asked(scan, scope, blob, false);
    name = loose_stem(name);
    if (scan->groups) {
        pick_groups_named(scan, name);
        return;
    }
    pick_slots_named(scan, name, 0);
    uint32_t part = take_part_number(&name);
    if (part) {
        pick_slots_named(scan, name, part);
    }
}

/* About the item at hand. A line is one of the file, and not of one of its profiles. */
static Notice notice_of(Scan *scan, int64_t position, const char *message) {
    const ScanItem *item = &scan->item;
    Slot *slot = &scan->scope->slots[item->place.slot];
    if (slot->file == NO_ID) {
        slot->file = snapshot_file(scan->scope->snapshot, &slot->source);
    }
    bool is_of_profile = item->name.ptr && position == NO_POSITION;
    return (Notice){slot->file, is_of_profile ? item->name : item->path, position, message};
}

/* True if the fault is to be given as an item, false if it is passed over. */
static bool handle_fault(Scan *scan, FaultKind kind, int64_t position, const char *message) {
    ScanItem *item = &scan->item;
    const Source *source = &scan->scope->slots[item->place.slot].source;
    item->view = NULL;
    item->is_skipped = kind == FAULT_NOT_PROFILE && !source->file.is_named &&
                       scan->handling != FAULTS_FAIL_UNLESS_COSTS;
    item->fault_position = position;
    item->fault_message = message;
    scan->has_found_profile |= !item->is_skipped && !source->matches_nothing;
    if (scan->handling == FAULTS_ARE_ITEMS) {
        return true;
    }
    Notice notice = notice_of(scan, position, message);
    if (item->is_skipped) {
        notices_list(&scan->scope->snapshot->notices, "skipped", notice);
        return false;
    }
    if (source->options->skips_errors) {
        notices_add_left_out(&scan->scope->snapshot->notices, notice);
        return false;
    }
    if (scan->handling == FAULTS_FAIL_IF_NO_PROFILE && kind == FAULT_ERROR) {
        return true;
    }
    fail_in_file(scan->task, notice.name, position, message);
}

/* A file with no profile takes one number, for its fault. */
static void number_slot(Scan *scan, Slot *slot, uint32_t profile_count) {
    if (slot->first_number == 0) {
        slot->first_number = scope_number_slot(scan->scope, scan->item.place.slot, profile_count);
        slot->profile_count = profile_count;
    }
    /* A fault has no digest, so the snapshot cannot tell that it has come or gone. */
    if (slot->profile_count != profile_count) {
        fail_as_changed(scan->task, &slot->source);
    }
    scan->item.number = slot->first_number;
}

static bool handle_file_fault(Scan *scan, FaultKind kind, int64_t position, const char *message) {
    bool is_item = handle_fault(scan, kind, position, message);
    number_slot(scan, &scan->scope->slots[scan->item.place.slot], 0);
    return is_item;
}

/* Sets the range of parts to go through. True if the file gives a fault item instead. */
static bool enter_document(Scan *scan, Slot *slot, uint32_t picked_part) {
    const Document *document = scan->loader.entry->document;
    if (document->is_weak && !slot->source.file.is_named) {
        return handle_file_fault(scan, FAULT_NOT_PROFILE, NO_POSITION,
                                 "too little shows that this is a profile; if it is one, name it "
                                 "by itself, or say which with format=NAME");
    }
    if (document->fault) {
        return handle_file_fault(scan, document->fault, document->fault_position,
                                 document->fault_message);
    }
    uint32_t count = (uint32_t)document->profiles.count;
    uint32_t part = slot->source.file.part;
    if (part > count) {
        scan->message.len = 0;
        buffer_printf(&scan->message,
                      "there is no profile #%" PRIu32 "; use a number from 1 to %" PRIu32, part,
                      count);
        return handle_file_fault(scan, FAULT_NOT_PROFILE, NO_POSITION,
                                 buffer_string(&scan->message));
    }
    number_slot(scan, slot, count);
    scan->item.document = document;
    scan->item.file = slot->file;
    part = part ? part : picked_part;
    scan->next_part = part ? part : 1;
    scan->end_part = (part && part < count ? part : count) + 1;
    return false;
}

static bool enter_file(Scan *scan, Pick pick) {
    Slot *slot = &scan->scope->slots[pick.slot];
    const Source *source = &slot->source;
    release_view(scan);
    (void)scope_slot_with_tags(scan->scope, pick.slot);
    scan->item = (ScanItem){
        .place = {pick.slot, 0},
        .path = slot->shown_path,
        .tags = &slot->tags,
        .tags_json = slot->tags_json,
        .options = source->options->of_runs && !scan->shapes_each_run ? source->options->of_runs
                                                                      : source->options,
    };
    if (source_has_problem(source)) {
        return handle_file_fault(scan, FAULT_ERROR, NO_POSITION, describe_problem(scan, source));
    }
    if (source->file.is_special) {
        return handle_file_fault(scan, FAULT_NOT_PROFILE, NO_POSITION,
                                 "not a regular file, or a link to none that may be read; to read "
                                 "a pipe, name it by itself");
    }
    const char *problem =
        loader_load(&scan->loader, scan->scope, pick.slot, scan->blob, scan->is_whole);
    if (problem) {
        return handle_file_fault(scan, FAULT_ERROR, NO_POSITION, problem);
    }
    return enter_document(scan, slot, pick.part);
}

static const char *describe_missing_metric(Scan *scan, const Profile *profile, Text wanted) {
    Buffer names = {.heap = task_scratch(scan->task)};
    for (size_t i = 0; i < profile->metrics.count; i++) {
        buffer_add_listed(&names, profile_text(profile, profile->metrics.items[i]->name));
    }
    scan->message.len = 0;
    buffer_printf(&scan->message, "there is no metric '%s'; use one of %s", wanted.ptr,
                  buffer_string(&names));
    heap_free(names.heap, names.data);
    return buffer_string(&scan->message);
}

typedef struct {
    Scan *scan;
    Profile *profile;
    Metric *metric;
    const Shape *shape;
} Viewing;

static Shape shape_of_item(const Scan *scan) {
    Shape shape = scan->item.options->shape;
    shape.is_for_lines = scan->needs_lines;
    if (scan->held_merged) {
        shape.slice = (Slice){0}; /* its runs have been sliced */
    } else if (shape.slice.keys[SLICE_ROOT_FRAME].len) {
        shape.slice.root_tag = tags_value(scan->item.tags, shape.slice.keys[SLICE_ROOT_FRAME]);
    }
    return shape;
}

static void find_view(void *argument) {
    const Viewing *viewing = argument;
    Scan *scan = viewing->scan;
    ScanItem *item = &scan->item;
    CacheEntry *entry = scan->loader.entry;
    release_view(scan);
    Merged *merged = scan->held_merged;
    size_t spare_count =
        merged ? 0 : snapshot_spare_views(scan->scope->snapshot, entry, scan->scope->does_recur);
    item->view = view_of(merged ? &merged->views : &entry->views[item->place.part - 1],
                         viewing->profile, viewing->metric, viewing->shape, spare_count);
    scan->held_view = item->view;
    scan->held_view->holders++;
}

/* NULL if it has none. A view's are asked for, since reshaping can add some. */
static const Warning *worst_warning(const View *view) {
    const Warning *loss = profile_first_loss(view->profile, view->metric);
    if (loss || !profile_warning_count(view->profile, view->metric)) {
        return loss;
    }
    return profile_warning(view->profile, view->metric, 0);
}

static void note_warnings(Scan *scan) {
    const View *view = scan->item.view;
    const Warning *first = profile_warning(view->profile, view->metric, 0);
    Notices *notices = &scan->scope->snapshot->notices;
    notices_add_warnings(notices, notice_of(scan, first->position, first->message),
                         scan->item.place.part, profile_warning_count(view->profile, view->metric));
    size_t count = notices->lists_all ? profile_listed_warnings(view->profile, view->metric) : 0;
    for (size_t i = 0; i < count; i++) {
        const Warning *warning = profile_warning(view->profile, view->metric, i);
        notices_list(notices, "warning", notice_of(scan, warning->position, warning->message));
    }
}

/* Gives the item its view, or returns why it can have none. */
static const char *take_view(Scan *scan, Profile *profile) {
    ScanItem *item = &scan->item;
    Text wanted = item->options->metric;
    Metric *metric = wanted.ptr ? profile_choose_metric(profile, wanted) : profile->default_metric;
    if (!metric) {
        return describe_missing_metric(scan, profile, wanted);
    }
    if (scan->handling == FAULTS_FAIL_UNLESS_COSTS && !(metric->total > 0)) {
        return "it has no samples or no total to judge by; record it again";
    }
    Shape shape = shape_of_item(scan);
    if (shape.slice.unit.len && !item_format(item)->lacks_unit) {
        return "unit= is for counts of unknown meaning, and this format states its own unit";
    }
    const char *refusal = slice_refusal(&shape.slice, profile, metric);
    if (refusal) {
        return refusal;
    }
    if (!profile->has_stacks && !shape.estimates_stacks &&
        (scan->needs_stacks || shape_changes_stacks(&shape))) {
        return "this needs stacks, and a summary report has none; add "
               "stacks=estimate to infer them from its call graph";
    }
    if (shape_needs_lines(&shape) && !profile->has_lines && profile->functions.count) {
        return "this needs the lines that were running, and the profile has none; record it with "
               "lines, or use `nodes` without by=line";
    }
    Viewing viewing = {scan, profile, metric, &shape};
    if (!task_try(scan->task, find_view, &viewing)) {
        fail_again_in_file(scan->task, item->name);
    }
    return NULL;
}

static const char *describe_missing_tag(Scan *scan) {
    Text key = missing_tag(scan->item.tags, scan->item.options->per);
    if (!key.ptr) {
        return NULL;
    }
    scan->message.len = 0;
    buffer_printf(&scan->message,
                  "it has no tag '%.*s' for per=; put it in a directory such as %.*s=1, or write "
                  "{%.*s} in the source",
                  QUOTED(key), QUOTED(key), QUOTED(key));
    return buffer_string(&scan->message);
}

/* A run may happen to have no sample with a label. If no run has one, its key is wrong. */
static void check_keys_were_found(const Scan *scan) {
    static const char *const kinds[SLICE_KEY_COUNT] = {
        [SLICE_LABEL] = "for label=",
        [SLICE_ROOT_FRAME] = "for root_frame=, which takes thread, pid, tid, a label or a tag",
        [SLICE_NAME_WITH] = "for name_with=",
    };
    for (SliceKey key = 0; scan->first_slice && key < SLICE_KEY_COUNT; key++) {
        if (!(*scan->found_keys >> key & 1) && !scan->may_find_keys_later) {
            Buffer message = {.heap = task_scratch(scan->task)};
            buffer_printf(&message, "no sample has '%.*s' %s; `samples.labels` shows the labels",
                          QUOTED(scan->first_slice->keys[key]), kinds[key]);
            fail_in_file(scan->task, scan->scope->description, NO_POSITION,
                         buffer_string(&message));
        }
    }
}

static void note_found_keys(Scan *scan) {
    const ScanItem *item = &scan->item;
    if (!shows_costs(scan)) {
        return;
    }
    scan->first_slice = scan->first_slice ? scan->first_slice : &item->options->shape.slice;
    *scan->found_keys |= (SliceKeySet)~item->view->missing_keys;
    if (scan->scope->slot_count == 1 && item->document->profiles.count == 1 &&
        !scan->is_of_one_group) {
        check_keys_were_found(scan); /* the query may stop before the scan ends */
    }
}

/* True if this gives an item. */
static bool enter_profile(Scan *scan, uint32_t part) {
    ScanItem *item = &scan->item;
    const Slot *slot = &scan->scope->slots[item->place.slot];
    item->place.part = part;
    item->number = slot->first_number + part - 1;
    item->name = item->path;
    if (item->document->profiles.count > 1 || slot->source.file.part) {
        scan->name.len = 0;
        add_profile_name(&scan->name, item->path, part);
        item->name = buffer_text(&scan->name);
    }

    const char *problem = describe_missing_tag(scan);
    problem = problem ? problem : take_view(scan, item->document->profiles.items[part - 1]);
    if (problem) {
        return handle_fault(scan, FAULT_ERROR, NO_POSITION, problem);
    }
    note_found_keys(scan);
    /* `problems` lists each of the warnings itself. */
    const Warning *warning = scan->handling == FAULTS_ARE_ITEMS ? NULL : worst_warning(item->view);
    const char *refusal = warning ? read_options_refusal(item->options, warning) : NULL;
    if (refusal) {
        scan->message.len = 0;
        buffer_printf(&scan->message, "%s%s", warning->message, refusal);
        return handle_fault(scan, FAULT_ERROR, warning->position, buffer_string(&scan->message));
    }
    if (warning) {
        note_warnings(scan);
    }
    scan->has_found_profile = true;
    return true;
}

static void finish(Scan *scan) {
    loader_stop_reading_ahead(&scan->loader);
    if (scan->is_whole && scan->scope->slot_count && !scan->has_found_profile &&
        scan->handling != FAULTS_ARE_ITEMS && !scan->is_of_one_group) {
        if (scan->scope->only_group.ptr) {
            fail_in_file(scan->task, scan->scope->only_group, NO_POSITION,
                         "no profile found with these tags; check them against the source's");
        }
        fail_in_file(scan->task, scan->scope->description, NO_POSITION,
                     "no profile found; the table `problems` says why");
    }
    if (scan->is_whole) {
        check_keys_were_found(scan);
    }
}

static const ScanItem *next_of_files(Scan *scan) {
    for (;;) {
        task_step(scan->task);
        bool has_item = false;
        if (scan->next_part < scan->end_part) {
            has_item = enter_profile(scan, scan->next_part++);
        } else if (scan->is_whole && scan->next < scan->scope->slot_count) {
            has_item = enter_file(scan, (Pick){scan->next++, 0});
        } else if (!scan->is_whole && scan->next < scan->picks.count) {
            has_item = enter_file(scan, scan->picks.items[scan->next++]);
        } else {
            finish(scan);
            return NULL;
        }
        if (has_item) {
            return &scan->item;
        }
    }
}

static void merge_group(Scan *scan, const FileGroup *group, Merged *merged, bool takes_mean) {
    Heap *heap = heap_child(task_scratch(scan->task));
    Scan *runs = scan_new(heap, scan->scope->snapshot, scan->handling);
    scan_runs(runs, scan->scope, scan->blob, group);
    runs->may_find_keys_later = scan->groups->count > 1;
    merged_begin(merged, scan->scope, scan->handling);
    for (const ScanItem *run = NULL; (run = next_of_files(runs));) {
        merged_add_run(merged, run);
    }
    scan->has_found_profile |= runs->has_found_profile;
    heap_release(heap);
    merged_finish(merged, takes_mean);
}

/* The warnings of the runs have been judged, each by itself. True if this gives an item. */
static bool enter_group(Scan *scan, uint32_t index) {
    const FileGroup *group = &scan->groups->items[index];
    const ReadOptions *options = group->sources.items[0].options;
    release_merged(scan);
    Merged *merged = merged_of(scan->scope, index, scan->handling);
    if (!merged_is_ready(merged)) {
        merge_group(scan, group, merged, options->takes_mean);
    }
    if (merged->document.profiles.count == 0) {
        return false;
    }
    scan->first_slice = &options->shape.slice;
    scan->held_merged = merged;
    merged->holders++;
    scan->item = (ScanItem){
        .place = {index, 1},
        .number = scan->scope->first_number + group->first_slot,
        .path = scan->scope->source_text,
        .name = group->name,
        .tags_json = merged->tags,
        .file = NO_ID,
        .options = options,
        .document = &merged->document,
    };
    const char *problem = take_view(scan, merged->document.profiles.items[0]);
    if (problem) {
        fail_in_file(scan->task, group->name, NO_POSITION, problem);
    }
    scan->has_found_profile = true;
    return true;
}

static const ScanItem *next_of_groups(Scan *scan) {
    while (scan->next < (scan->is_whole ? scan->groups->count : scan->picks.count)) {
        uint32_t next = scan->next++;
        if (enter_group(scan, scan->is_whole ? next : scan->picks.items[next].slot)) {
            return &scan->item;
        }
    }
    finish(scan);
    return NULL;
}

const ScanItem *scan_next(Scan *scan) {
    return scan->groups ? next_of_groups(scan) : next_of_files(scan);
}
