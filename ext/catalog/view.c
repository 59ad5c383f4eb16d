#include "catalog/view.h"

View *view_of(View **list, Profile *profile, Metric *metric) {
    for (View *view = *list; view; view = view->next) {
        if (view->metric == metric) {
            return view;
        }
    }
    View *view = HEAP_NEW(profile->heap, View);
    *view = (View){.heap = profile->heap, .profile = profile, .metric = metric, .next = *list};
    *list = view;
    return view;
}

void **view_attachment(View *view, const void *owner, uint32_t variant) {
    for (size_t i = 0; i < view->attachments.count; i++) {
        Attachment *attachment = &view->attachments.items[i];
        if (attachment->owner == owner && attachment->variant == variant) {
            return &attachment->data;
        }
    }
    array_append(view->heap, &view->attachments, (Attachment){owner, variant, NULL});
    return &array_last(&view->attachments).data;
}
