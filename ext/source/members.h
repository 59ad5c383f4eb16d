/* An archive as a directory: which of its members a path or glob means. A member's name is only
 * compared with what was asked for, and is never given to the system. */
#ifndef PROFVTAB_SOURCE_MEMBERS_H
#define PROFVTAB_SOURCE_MEMBERS_H

#include "base/buffer.h"
#include "base/string_table.h"
#include "source/files.h"

typedef struct {
    struct timespec modified;
    bool is_special;     /* a link or device */
    bool is_second_name; /* a hard link to a file of the archive */
} ListedMember;

typedef struct {
    StringTable names;
    ARRAY(ListedMember) members; /* in the order of `names` */
    IdArray sorted;              /* the names, by their bytes */
} MemberList;

/* Adds `path` without "." and without slashes that part nothing. */
void add_member_name(Buffer *name, Text path);

/* Appends the members that archive->inside means, as files_find would those of a directory. */
void members_find(Heap *heap, const MemberList *list, const FoundFile *archive, FoundFiles *files);

#endif
