#include "writers/bar.h"

#include <math.h>

#include "base/number.h"

enum {
    WIDEST_BAR = 10000,
    EIGHTHS = 8,
};

static const char *const BLOCKS[EIGHTHS + 1] = {
    "", "\u258F", "\u258E", "\u258D", "\u258C", "\u258B", "\u258A", "\u2589", "\u2588",
};

void buffer_add_bar(Buffer *buffer, double pct, double width) {
    if (width < 0 || width > WIDEST_BAR) {
        task_fail(heap_task(buffer->heap),
                  "prof_bar: the width is out of range; give from 0 to %d characters", WIDEST_BAR);
    }
    long eighths = lround(fmin(fmax(pct, 0), PERCENT) * floor(width) * EIGHTHS / PERCENT);
    for (; eighths > EIGHTHS; eighths -= EIGHTHS) {
        buffer_add_string(buffer, BLOCKS[EIGHTHS]);
    }
    buffer_add_string(buffer, BLOCKS[eighths]);
}
