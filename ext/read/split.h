/* Reading one big file of records on several threads.
 *
 * The next few megabytes are cut into blocks. Each block is read by a lane: a reader of its own,
 * with a profile of its own. Then the lanes' samples are appended in the order of the file. A lane
 * gives up at anything but plain records, and the file's own reader takes over from that block. So
 * rows, ids, sums and warnings are the same for any number of threads. */
#ifndef PROFVTAB_READ_SPLIT_H
#define PROFVTAB_READ_SPLIT_H

#include "read/format.h"

typedef struct {
    /* Whether a record starts with this line, whatever came before it. */
    bool (*starts_record)(const void *reader, Text line);
    /* A reader like `reader` that fills `profile` from `lane->input`. */
    void *(*new_lane)(const void *reader, Reading *lane, Profile *profile);
    /* On any thread. Reads to the end of the lane's input. False, a warning or a failure gives up.
     */
    bool (*read_block)(void *lane);
    /* May be NULL. Lets the reader learn from a lane, or refuse its block. */
    bool (*accept)(void *reader, void *lane);
} Splitter;

typedef struct Split Split;

/* NULL if there are too few threads; split_is_due takes that. */
Split *split_new(Reading *reading, const Splitter *splitter, void *reader);

/* Cheap. True if the file is big, a record starts at the input's position, and no lane has just
 * given up. The reader should then finish its record and call split_read. */
bool split_is_due(Split *split);

/* Reads as far as lanes can. It stops at the start of a record, and before the file's last one. */
void split_read(Split *split, Profile *profile);

#endif
