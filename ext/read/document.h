/* One file or BLOB, read: its profiles, or why it has none. */
#ifndef PROFVTAB_READ_DOCUMENT_H
#define PROFVTAB_READ_DOCUMENT_H

#include "read/format.h"
#include "source/stamp.h"
#include "stream/digest.h"
#include "stream/member_store.h"
#include "symbols/search.h"

typedef struct ReadRequest {
    const char *path;     /* NULL to read `bytes` */
    const char *root;     /* see source/root.h */
    bool is_stream;       /* only then may `path` be something other than a regular file */
    Text bytes;           /* borrowed while reading */
    StoredMember *member; /* if set, it is read instead, and has this stamp */
    FileStamp member_stamp;
    const Format *format; /* NULL to detect it */
    int threads;
    SymbolOptions symbols;
    SymbolStore *symbol_store; /* may be NULL */
    bool is_in_blob;           /* as a member of an archive */
} ReadRequest;

struct Document {
    Heap *heap;          /* a root heap that holds all of this: release it to free the document */
    Heap *profiles_heap; /* its child, which a fault releases */
    ARRAY(Profile *) profiles;     /* finished; at least one, or none if there is a fault */
    ARRAY(const Format *) formats; /* of each profile */
    bool is_weak;                  /* it counts only if the user has named the file: see BID_WEAK */
    FileStamp stamp;               /* taken before reading */
    Digest digest;                 /* of the unpacked content; empty if there is a fault */
    SymbolBasis symbol_basis;

    FaultKind fault; /* FAULT_NONE, FAULT_ERROR or FAULT_NOT_PROFILE */
    int64_t fault_position;
    const char *fault_message; /* without the path */
};

/* The bytes as they are stored, in a root heap that is released with `owner`. */
Stream *request_open(const ReadRequest *request, Heap *owner, FileStamp *stamp);

/* Safe on any thread. Fails the task only for lack of memory or an interrupt. */
Document *document_read(Task *task, const ReadRequest *request);

#endif
