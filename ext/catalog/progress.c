#include "catalog/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/task.h"

enum {
    QUIET_MS = 2000,
    REDRAW_MS = 200,
    MS_PER_SECOND = 1000,
    LINE_SIZE = 128,
};

#define ERASE_TO_END "\x1b[K"

/* Past stdio, whose buffer and lock are the host's. A line that fails to show does no harm. */
static bool put(const char *text) {
    return write(STDERR_FILENO, text, strlen(text)) > 0;
}

void progress_update(Progress *progress, int64_t now_ms, uint64_t bytes_read) {
    if (!progress->has_begun) {
        progress->has_begun = true;
        progress->begin_ms = now_ms;
        progress->next_draw_ms = now_ms + QUIET_MS;
        progress->bytes_before = bytes_read;
    }
    if (now_ms < progress->next_draw_ms) {
        return;
    }
    progress->next_draw_ms = now_ms + REDRAW_MS;
    if (!isatty(STDERR_FILENO)) {
        return;
    }
    char files[LINE_SIZE] = "";
    if (progress->files_to_come) {
        (void)snprintf(files, sizeof files, ", %" PRIu32 " files to go", progress->files_to_come);
    }
    char line[2 * LINE_SIZE];
    (void)snprintf(line, sizeof line,
                   "profvtab: reading for %" PRId64 " s, %" PRIu64 " MB%s" ERASE_TO_END "\r",
                   (now_ms - progress->begin_ms) / MS_PER_SECOND,
                   (bytes_read - progress->bytes_before) / MIB, files);
    progress->is_drawn |= put(line);
}

void progress_settle(Progress *progress) {
    if (!progress->has_begun || progress->files_to_come) {
        return;
    }
    if (progress->is_drawn) {
        put(ERASE_TO_END);
    }
    *progress = (Progress){0};
}

void progress_print_line(const Progress *progress, const char *line) {
    if (progress->is_drawn) {
        put(ERASE_TO_END);
    }
    put(line);
}
