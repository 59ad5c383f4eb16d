#include "catalog/notices.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/visible.h"

static void add_notice(Buffer *line, Notice notice) {
    buffer_add_visible(line, text_head(notice.name, LONGEST_PATH_IN_MESSAGE));
    if (notice.position != NO_POSITION) {
        buffer_printf(line, ":%" PRId64, notice.position);
    }
    buffer_add_string(line, ": ");
    buffer_add_visible(line, text_of(notice.message));
}

static void keep_if_first(Notices *notices, Notice notice, bool is_left_out) {
    if (notices->first) {
        return;
    }
    Buffer line = {.heap = notices->heap};
    add_notice(&line, notice);
    notices->first = buffer_string(&line);
    notices->is_first_left_out = is_left_out;
}

void notices_list(Notices *notices, const char *kind, Notice notice) {
    if (!notices->lists_all) {
        return;
    }
    Buffer line = {.heap = task_scratch(heap_task(notices->heap))};
    buffer_printf(&line, "profvtab: %s: ", kind);
    add_notice(&line, notice);
    buffer_add_char(&line, '\n');
    (void)strings_intern(notices->heap, &notices->list, buffer_text(&line));
    heap_free(line.heap, line.data);
}

/* Other options can show the profile with more or fewer warnings. The most of them count. */
void notices_add_warnings(Notices *notices, Notice first, uint32_t part, int64_t count) {
    uint32_t *counted =
        id_map_at(notices->heap, &notices->warnings_counted, id_pair(first.file, part));
    uint32_t before = *counted == NO_ID ? 0 : *counted;
    uint32_t now = count < NO_ID ? (uint32_t)count : NO_ID - 1;
    if (now > before) {
        *counted = now;
        notices->warning_count += now - before;
        keep_if_first(notices, first, false);
    }
}

void notices_add_left_out(Notices *notices, Notice reason) {
    *id_map_at(notices->heap, &notices->files_left_out, reason.file) = 0;
    keep_if_first(notices, reason, true);
    notices_list(notices, "left out", reason);
}

void notices_heading(const Notices *notices, char heading[NOTICE_HEADING_SIZE]) {
    const char *kind = notices->is_first_left_out ? "left out" : "warning";
    uint64_t left_out = notices->files_left_out.entries.count;
    uint64_t more = notices->warning_count + left_out - 1;
    if (more == 0) {
        (void)snprintf(heading, NOTICE_HEADING_SIZE, "%s", kind);
    } else if (left_out == 0 || notices->warning_count == 0) {
        (void)snprintf(heading, NOTICE_HEADING_SIZE, "%s (and %" PRIu64 " more)", kind, more);
    } else {
        (void)snprintf(heading, NOTICE_HEADING_SIZE,
                       "%s (and %" PRIu64 " more problem%s; %" PRIu64 " file%s left out in all)",
                       kind, more, more == 1 ? "" : "s", left_out, left_out == 1 ? "" : "s");
    }
}
