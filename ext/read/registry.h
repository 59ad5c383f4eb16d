/* All the formats. */
#ifndef PROFVTAB_READ_REGISTRY_H
#define PROFVTAB_READ_REGISTRY_H

#include "read/format.h"

size_t format_count(void);
const Format *format_at(size_t index);

/* The first of that name that has a reader, or NULL. */
const Format *format_named(Text name);

/* True for one Format of each name that users can ask for. */
static inline bool format_is_listed(const Format *format) {
    return format_named(text_of(format->name)) == format;
}

/* Whether `format` may bid, if the user has named one, or NULL. */
static inline bool format_takes_part(const Format *format, const Format *named) {
    return !named || format->advice || strcmp(format->name, named->name) == 0;
}

#endif
