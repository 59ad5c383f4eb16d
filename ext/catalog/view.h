/* A profile as one set of options shows it. A view lives as long as its cached document, or,
 * if it is reshaped, until it is pruned. */
#ifndef PROFVTAB_CATALOG_VIEW_H
#define PROFVTAB_CATALOG_VIEW_H

#include "analysis/reshape/shape.h"

/* Something that a table has built for a view, such as an index. */
typedef struct {
    const void *owner;
    uint64_t variant;
    void *data;
} Attachment;

typedef struct View {
    Heap *heap;
    Profile *profile;
    Metric *metric;
    const Metric *original_metric; /* with `shape_text`, what it was asked for by */
    Text shape_text;
    Text root_tag;
    bool is_for_lines;
    SliceKeySet missing_keys;
    ARRAY(Attachment) attachments;
    uint32_t holders;  /* the scans that are at it */
    struct View *next; /* of the same profile */
} View;

/* The view in `list` with this metric and shape, moved to its front. If it has to be made, all but
 * the first `spare_count` reshaped views without holders are freed first. */
View *view_of(View **list, Profile *profile, Metric *metric, const Shape *shape,
              size_t spare_count);

/* The place for the data of `owner`, NULL at first. It moves when another is added. */
void **view_attachment(View *view, const void *owner, uint64_t variant);

#endif
