/* The bytes of an archive's members, in memory. Those of a large archive are packed again, each
 * block by itself. */
#ifndef PROFVTAB_STREAM_MEMBER_STORE_H
#define PROFVTAB_STREAM_MEMBER_STORE_H

#include "stream/stream.h"

typedef struct MemberStore MemberStore;
typedef struct StoredMember StoredMember;

/* It can be filled while `scratch` lasts. */
MemberStore *member_store_new(Heap *heap, Heap *scratch, uint64_t archive_size);

StoredMember *member_begin(MemberStore *store);

/* Adds up to STREAM_BLOCK_SIZE bytes to the newest member. */
void member_append(StoredMember *member, Text bytes);

/* Safe on any thread, once the store is full. */
Stream *stream_of_member(Heap *heap, StoredMember *member);

#endif
