/* Where the answer goes: standard output, or a file that is replaced only once it is whole. */
#ifndef PROFVTAB_CLI_DESTINATION_H
#define PROFVTAB_CLI_DESTINATION_H

#include "base/buffer.h"

typedef struct {
    Buffer text; /* add to this */
    int descriptor;
    bool is_terminal;
    const char *name;
    const char *final_path; /* NULL unless the descriptor is a draft's */
} Destination;

/* `path` is NULL or "-" for standard output. A draft that is not finished goes with the heap. */
Destination *destination_open(Heap *heap, const char *path);

/* Writes the text that has been added. */
void destination_flush(Destination *destination);
/* The same, if there is much of it. */
void destination_drain(Destination *destination);
void destination_finish(Destination *destination);

/* Makes a failed write an error and not a signal, and has Ctrl-C remove the draft. */
void handle_signals(void);

/* False leaves the reason in errno. */
bool write_all(int descriptor, Text bytes);

bool is_same_file(const char *path, const char *other_path);

#endif
