/* The files of one `source` and `options`, found once in a statement.
 *
 * A correlated call can have other options in each row. So when nothing holds a scope it is
 * emptied, and only what keeps its files and row ids the same is left. One that is wanted again
 * after that stays filled while there is room. */
#ifndef PROFVTAB_CATALOG_SCOPE_H
#define PROFVTAB_CATALOG_SCOPE_H

#include "catalog/snapshot.h"
#include "source/tags.h"

typedef struct {
    Source source;
    Text shown_path;        /* valid UTF-8 */
    uint32_t file;          /* in the snapshot; NO_ID until it is first read */
    uint32_t next_of_name;  /* another slot with a like name, or NO_ID */
    uint32_t profile_count; /* 0 for a fault, and until it is first read */
    uint64_t first_number;  /* of its profiles; 0 until it is first read */
    Tags tags;              /* these two are set by scope_slot_with_tags */
    Text tags_json;
} Slot;

struct Scope {
    Snapshot *snapshot;
    Text description;      /* for messages */
    Text source_text;      /* a source that gives the same files */
    Text only_group;       /* the name of the one group that is wanted, or NO_TEXT */
    uint64_t first_number; /* of its slots */
    uint32_t id;           /* a later scope has a greater one */
    uint32_t holders;
    uint32_t slot_count;
    bool does_recur; /* it was wanted again after it had been emptied */

    /* The rest is in shared.heap, which is NULL while the scope is empty. */
    Slot *slots;
    uint32_t first_problem; /* the first slot that is known to fail without reading it, or NO_ID */
    SliceKeySet found_keys; /* those that some profile, of the ones met so far, has not lacked */
    IdMap *first_of_name;   /* by the name's loose hash; made by the first scope_find */
    bool has_mixed_merging;
    View shared; /* with no profile: for what tables build over all the files */
};

/* The scope is held, and must be released before the snapshot ends. */
Scope *scope_of(Snapshot *snapshot, SourceArgument source, Text options);
void scope_hold(Scope *scope);
void scope_release(Scope *scope); /* takes NULL */

const Slot *scope_slot_with_tags(Scope *scope, uint32_t slot);

/* Whether its options ask for merged profiles. It fails if its files differ in how. */
bool scope_merges(const Scope *scope);

/* The first of as many numbers as the slot's file has profiles: see ScanItem.number. */
uint64_t scope_number_slot(Scope *scope, uint32_t slot, uint32_t profile_count);

/* Where a table keeps what it builds from two scopes. It lasts while both are held. */
typedef struct {
    Heap *heap;
    void **data;     /* NULL at first */
    uint64_t number; /* for ScanItem.number */
} PairPlace;

/* `owner` is any address that tells one kind of data from another. */
PairPlace scope_pair_place(Scope *first, Scope *second, const void *owner);

/* It is held, as by scope_of. The sources must outlive it. */
Scope *scope_of_sources(Snapshot *snapshot, Text description, Sources sources);

/* Of a single file, this is known only once it has been read. */
static inline bool scope_has_many_profiles(const Scope *scope) {
    return scope->slot_count > 1 || (scope->slot_count == 1 && scope->slots[0].profile_count > 1);
}

/* The first slot that was given or found as `name`, compared loosely; or NO_ID. */
uint32_t scope_find(Scope *scope, Text name);

/* Adds "path", or "path#N" if `part` is not 0. */
void add_profile_name(Buffer *name, Text path, uint32_t part);

#endif
