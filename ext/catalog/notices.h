/* What a statement must not pass over in silence: warnings, and files that on_error=skip has left
 * out. It keeps the first, or lists them all, and counts each once however often it is met. */
#ifndef PROFVTAB_CATALOG_NOTICES_H
#define PROFVTAB_CATALOG_NOTICES_H

#include "base/buffer.h"
#include "base/hash.h"
#include "base/string_table.h"

enum {
    NOTICE_HEADING_SIZE = 128
};

typedef struct {
    uint32_t file; /* in the snapshot */
    Text name;
    int64_t position;
    const char *message;
} Notice;

/* Zeroed, but for the heap, it has none. */
typedef struct {
    Heap *heap;
    const char *first; /* "PATH:LINE: message", fit for a terminal; NULL if there is none */
    bool is_first_left_out;
    uint64_t warning_count;
    IdMap warnings_counted; /* by file and part */
    IdMap files_left_out;
    bool lists_all;
    StringTable list; /* a line for each, fit for a terminal */
} Notices;

/* `first` of the `count` warnings of one of the file's profiles. */
void notices_add_warnings(Notices *notices, Notice first, uint32_t part, int64_t count);
void notices_add_left_out(Notices *notices, Notice reason);

/* Adds a line to the list, if one is kept and does not have it. */
void notices_list(Notices *notices, const char *kind, Notice notice);

/* What kind the first is, and how many more there are. */
void notices_heading(const Notices *notices, char heading[NOTICE_HEADING_SIZE]);

#endif
