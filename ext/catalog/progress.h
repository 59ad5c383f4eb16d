/* The line on standard error that says that a long read is still going. */
#ifndef PROFVTAB_CATALOG_PROGRESS_H
#define PROFVTAB_CATALOG_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t
        files_to_come; /* in the scan that last read one; while there are any, the read goes on */
    bool has_begun;
    bool is_drawn;
    int64_t begin_ms;
    int64_t next_draw_ms;
    uint64_t bytes_before;
} Progress;

/* Call it often while reading. It draws only after two seconds, and only on a terminal. */
void progress_update(Progress *progress, int64_t now_ms, uint64_t bytes_read);

/* Erases the line, unless there are files to come. */
void progress_settle(Progress *progress);

/* Writes to standard error, in place of the progress line if that is drawn. */
void progress_print_line(const Progress *progress, const char *line);

#endif
