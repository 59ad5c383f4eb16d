/* Making sure that profiles whose costs are to be compared or added measure the same thing. */
#ifndef PROFVTAB_CATALOG_ONE_METRIC_H
#define PROFVTAB_CATALOG_ONE_METRIC_H

#include "catalog/item.h"

typedef struct {
    Text profile;
    Text name;
    Text quantity;
    Text unit; /* may be NO_TEXT */
} ShownMetric;

/* Start one as `OneMetric metric = {.heap = heap};`. */
typedef struct {
    Heap *heap;
    ShownMetric first;
    ShownMetric other;         /* the first that differs, if any does */
    ARRAY(ShownMetric) shared; /* those that all profiles so far have */
} OneMetric;

/* False from the first profile on that shows another metric. Pass the rest all the same, so that
 * the error can name a metric that all of them have. */
bool one_metric_admit(OneMetric *metric, const ScanItem *item);

/* Fails if any profile was not admitted. */
void one_metric_check(const OneMetric *metric);

#endif
