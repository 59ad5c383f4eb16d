/* Reading one big file of records on several threads.
 *
 * Each thread has a lane: a reader of its own, with a profile of its own. A lane takes the next
 * block of the file, reads it, and appends its samples. Lanes take turns at the first and last of
 * these steps, in the order of the file. A lane gives up at anything but plain records, and the
 * file's own reader takes over from that block. So rows, ids, sums and warnings are the same for
 * any number of threads. */
#ifndef PROFVTAB_READ_SPLIT_H
#define PROFVTAB_READ_SPLIT_H

#include "read/format.h"

typedef struct {
    /* Whether a record starts with this line, whatever came before it. */
    bool (*starts_record)(const void *reader, Text line);
    /* A reader like `reader` that fills `profile` from `lane->input`. It adds stacks without
     * interning them: see model/append.h. */
    void *(*new_lane)(const void *reader, Reading *lane, Profile *profile);
    /* On any thread. Reads all of the lane's input. False, a warning or a failure gives up. */
    bool (*read_block)(void *lane);
    /* May be NULL. Lets the reader learn from a lane, or refuse its block. */
    bool (*accept)(void *reader, void *lane);
} Splitter;

typedef struct Split Split;

/* For a format that `splits`. NULL if there is one thread, or the input is part of a log;
 * split_is_due takes that. */
Split *split_new(Reading *reading, const Splitter *splitter, void *reader);

/* Cheap, and to be called after each line. True if the reader `is_ready`, the file is big, a record
 * starts at the input's position, and no lane has just given up. The reader should then finish its
 * record and call split_read. */
bool split_is_due(Split *split, bool is_ready);

/* Reads as far as lanes can. It stops at the start of a record, and before the file's last one. */
void split_read(Split *split, Profile *profile);

#endif
