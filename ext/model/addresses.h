/* Frames that a file gives only as addresses. A reader adds them here, and ext/symbols names them
 * all in one pass after the reader has returned. */
#ifndef PROFVTAB_MODEL_ADDRESSES_H
#define PROFVTAB_MODEL_ADDRESSES_H

#include "model/profile.h"

typedef uint32_t MappingId;

enum {
    LONGEST_BUILD_ID = 32
};

typedef struct {
    uint8_t bytes[LONGEST_BUILD_ID];
    uint8_t size; /* 0 if there is none */
} BuildId;

typedef enum {
    MAPPING_FILE,
    MAPPING_KERNEL, /* the kernel itself, or one of its modules */
    MAPPING_VDSO,
    MAPPING_ANONYMOUS, /* code that process `pid` made as it ran */
    MAPPING_NOTHING,   /* for addresses in no mapping: nothing is looked for */
} MappingKind;

/* Some code in a process's memory. What the file does not say is zero. */
typedef struct {
    MappingKind kind;
    StringId path;   /* as recorded; see is_kernel_path */
    StringId module; /* of its functions; may be NO_STRING */
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* of `start` in the file */
    /* If it stands for a whole file: the part that was mapped. With several, the size is 0. */
    uint64_t part_offset;
    uint64_t part_size;
    /* Its addresses are the binary's own virtual ones, so `start` and `offset` do not count. */
    bool has_linked_addresses;
    /* The same, but they count from the start of the binary's first loaded segment. */
    bool has_relative_addresses;
    /* Its format is of use without names, so a lack is told only if the user has asked for them. */
    bool may_stay_unnamed;

    BuildId build_id;
    bool is_build_id_late; /* read when recording ended, as those in perf.data's header are */

    bool has_inode; /* and so `device` and `generation` */
    uint64_t device;
    uint64_t inode;
    uint64_t generation;

    int64_t pid;          /* for MAPPING_ANONYMOUS */
    uint64_t kernel_text; /* for MAPPING_KERNEL: where `_text` was */
} Mapping;

typedef struct {
    uint64_t address;
    MappingId mapping;
    StringId fallback;
    bool is_return;
} CodeAddress;

struct Addresses {
    Heap *heap; /* holds this; released when the addresses have been named */
    ARRAY(Mapping) mappings;
    ARRAY(CodeAddress) items;
    HashIndex index;
};

/* True for the kernel itself, and not for its modules. */
static inline bool is_kernel_path(Text path) {
    return text_starts_with(path, "[kernel");
}

/* Empty unless the text is one in hexadecimal. */
BuildId build_id_of_hex(Text hex);

/* Always a new one. Processes that have a file in the same place should share a mapping. */
MappingId profile_add_mapping(Profile *profile, Mapping mapping);

/* To read, or to fill in what comes later in the file. It moves when a mapping is added. */
static inline Mapping *profile_mapping(const Profile *profile, MappingId id) {
    return &profile->addresses->mappings.items[id];
}

/* A frame to put in stacks, at the cost of one look-up. It is no index of Profile.frames.
 * `is_return` says that the address follows a call, whose line is that of the byte before.
 * Without a symbol the function is called `fallback`, or by its address if that is NO_STRING. */
FrameId profile_address_frame(Profile *profile, MappingId mapping, uint64_t address, bool is_return,
                              StringId fallback);

/* For ext/symbols. */

/* Puts frames[firsts[i]] up to frames[firsts[i + 1]], root first, in the place of address i in
 * every stack, and forgets the addresses. */
void profile_replace_addresses(Profile *profile, const FrameId *frames, const uint32_t *firsts);

#endif
