#include "source/endings.h"

#include "base/number.h"
#include "base/task.h"

static const char *const ARCHIVE_ENDINGS[] = {".tar",    ".tar.gz", ".tgz", ".tar.zst",
                                              ".tar.xz", ".tzst",   ".txz", ".zip"};

bool has_archive_ending(Text path) {
    for (size_t i = 0; i < COUNT_OF(ARCHIVE_ENDINGS); i++) {
        if (text_ends_with(path, ARCHIVE_ENDINGS[i])) {
            return true;
        }
    }
    return false;
}

uint32_t take_part_number(Text *path) {
    const char *mark = text_find_last_char(*path, '#');
    int64_t part = 0;
    if (!mark || !parse_unsigned(text_between(mark + 1, text_end(*path)), &part) || part == 0 ||
        part > UINT32_MAX) {
        return 0;
    }
    *path = text_between(path->ptr, mark);
    return (uint32_t)part;
}
