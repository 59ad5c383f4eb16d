/* Reading the next files of a scan on other threads. The threads live only as long as the scan, so
 * an idle connection has none, and they never call SQLite. */
#ifndef PROFVTAB_CATALOG_READ_AHEAD_H
#define PROFVTAB_CATALOG_READ_AHEAD_H

#include "read/document.h"

enum {
    READ_AHEAD_CAPACITY = 128
};

typedef struct ReadAhead ReadAhead;

/* Workers pause while finished documents take more than `memory_budget`. Freeing the block from
 * `owner` stops them and drops what was not taken. */
ReadAhead *read_ahead_start(Heap *owner, int worker_count, size_t memory_budget);

/* How many requests are queued and not yet taken. */
size_t read_ahead_count(const ReadAhead *ahead);

/* Tickets must rise. What the request points to must outlive `ahead`. */
void read_ahead_queue(ReadAhead *ahead, uint32_t ticket, ReadRequest request);

/* Waits for the document, and drops those with earlier tickets. The caller owns it. NULL means
 * that the caller has to read it. */
Document *read_ahead_take(ReadAhead *ahead, uint32_t ticket);

/* Frees a document, best the one last taken, or has the worker that read it do so. */
void read_ahead_give_back(ReadAhead *ahead, Document *document);

#endif
