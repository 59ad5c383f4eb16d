/* A tar or zip file, unpacked once and held in memory, so that its members can be read in any order
 * and on any thread. */
#ifndef PROFVTAB_STREAM_ARCHIVE_H
#define PROFVTAB_STREAM_ARCHIVE_H

#include "source/members.h"
#include "stream/member_store.h"

enum {
    ARCHIVE_HEAD_SIZE = 512
};

typedef struct {
    MemberList list;
    ARRAY(StoredMember *) contents; /* in the order of the list's names */
} Archive;

/* Goes by the first ARCHIVE_HEAD_SIZE bytes, unpacked. */
bool starts_an_archive(Text head);

/* NULL if `origin` holds no archive. One that is cut off or damaged fails the task. With
 * several threads, `origin` must be in a heap that is detached from the task's scratch. */
Archive *archive_load(Heap *heap, Stream *origin, int threads);

#endif
