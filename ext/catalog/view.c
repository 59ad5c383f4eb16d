#include "catalog/view.h"

typedef struct {
    Heap *heap;
    Profile *profile;
    Metric *metric;
    const Shape *shape;
    View *view;
} Making;

static void make_view(void *argument) {
    Making *making = argument;
    Heap *heap = making->heap;
    View *view = making->view = HEAP_NEW(heap, View);
    *view = (View){.heap = heap,
                   .profile = making->profile,
                   .metric = making->metric,
                   .original_metric = making->metric};
    if (shape_changes_profile(making->shape, making->profile)) {
        view->is_for_lines = making->shape->is_for_lines;
        view->shape_text = heap_text(heap, making->shape->text);
        view->root_tag = heap_text(heap, making->shape->slice.root_tag);
        view->missing_keys = slice_missing_keys(&making->shape->slice, making->profile);
        view->profile = reshape(heap, making->profile, making->metric, making->shape);
        view->metric = view->profile->default_metric;
    }
}

static void prune(View **list, size_t spare_count) {
    size_t spare = 0;
    while (*list) {
        View *view = *list;
        if ((view->shape_text.len || view->is_for_lines) && !view->holders &&
            ++spare > spare_count) {
            *list = view->next;
            heap_release(view->heap);
        } else {
            list = &view->next;
        }
    }
}

static View *put_first(View **list, View *view) {
    view->next = *list;
    *list = view;
    return view;
}

View *view_of(View **list, Profile *profile, Metric *metric, const Shape *shape,
              size_t spare_count) {
    static const Shape unchanged = {0};
    shape = shape_changes_profile(shape, profile) ? shape : &unchanged;
    for (View **link = list; *link; link = &(*link)->next) {
        View *view = *link;
        if (view->original_metric == metric && view->is_for_lines == shape->is_for_lines &&
            text_equal(view->shape_text, shape->text) &&
            text_equal(view->root_tag, shape->slice.root_tag)) {
            *link = view->next;
            return put_first(list, view);
        }
    }
    prune(list, spare_count);
    Task *task = heap_task(profile->heap);
    Making making = {heap_child(profile->heap), profile, metric, shape, NULL};
    if (!task_try(task, make_view, &making)) {
        heap_release(making.heap);
        task_fail_again(task);
    }
    return put_first(list, making.view);
}

void **view_attachment(View *view, const void *owner, uint64_t variant) {
    for (size_t i = 0; i < view->attachments.count; i++) {
        Attachment *attachment = &view->attachments.items[i];
        if (attachment->owner == owner && attachment->variant == variant) {
            return &attachment->data;
        }
    }
    array_append(view->heap, &view->attachments, (Attachment){owner, variant, NULL});
    return &array_last(&view->attachments).data;
}
