/* The files of a scope from earlier to later, in a group for each value of the tags that `per`
 * names, or else in one. */
#ifndef PROFVTAB_CATALOG_GROUPS_H
#define PROFVTAB_CATALOG_GROUPS_H

#include "catalog/scope.h"

typedef struct {
    Text name; /* a source that, with the same options, has only this group */
    Sources sources;
    uint32_t first_slot;   /* in the scope */
    uint32_t next_of_name; /* another group with a like name, or NO_ID */
} FileGroup;

typedef ARRAY(FileGroup) FileGroups;

/* They last while the scope is held. A group may have no profile, but only other files. */
const FileGroups *scope_groups(Scope *scope);

/* The first group that is called `name`, compared loosely; or NO_ID. */
uint32_t scope_find_group(Scope *scope, Text name);

static inline bool time_is_earlier(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* The first of the keys in `per` that these tags lack, or NO_TEXT. */
Text missing_tag(const Tags *tags, Text per);

#endif
