/* The `source` argument of the tables, and the files and BLOBs that it stands for. */
#ifndef PROFVTAB_CATALOG_SOURCE_H
#define PROFVTAB_CATALOG_SOURCE_H

#include "catalog/read_options.h"
#include "catalog/shelf.h"

/* As a source, this is the open set. It names the profile that is merged from that. */
#define OPEN_SET_NAME "open:"

typedef enum {
    SOURCE_OPEN_SET,
    SOURCE_TEXT,
    SOURCE_BLOB,
} SourceKind;

typedef struct {
    SourceKind kind;
    Text value;
} SourceArgument;

static inline Text source_blob(SourceArgument source) {
    return source.kind == SOURCE_BLOB ? source.value : NO_TEXT;
}

typedef struct {
    FoundFile file; /* for a BLOB, both paths are its name */
    bool is_blob;
    bool matches_nothing; /* a glob or directory without files, in place of them */
    Text bytes;           /* of a BLOB in the open set */
    Text tag_pattern;     /* the source that found it, if that has a {key} */
    const ReadOptions *options;
} Source;

typedef ARRAY(Source) Sources;

/* Adds "blob:" and the digest of `bytes`. */
void add_blob_name(Buffer *name, Text bytes);

/* What a path, directory, glob, JSON array or profile name stands for. A file can come twice.
 * `blob` is the BLOB that `source` is the name of, or NO_TEXT. */
Sources sources_expand(Heap *heap, Shelf *shelf, Text source, Text blob, const char *root,
                       const ReadOptions *options);

/* What follows the JSON array that `source` starts with, or else all of it. */
Text source_after_json_array(Text source);

/* The real path or BLOB's name of the archive that the source is a member of; or empty. */
static inline Text source_archive(const Source *source) {
    return (Text){source->file.real_path, source->file.archive_length};
}

bool source_is_in_blob(const Source *source);

/* Keeps the first of each file, and a whole file rather than its parts. */
void sources_remove_repeats(Task *task, Sources *sources);

static inline bool source_has_problem(const Source *source) {
    return source->file.error || source->file.archive_fault || source->matches_nothing;
}

/* Adds "what is wrong; what to do" for a source that has a problem. */
void source_describe_problem(const Source *source, Buffer *message);

#endif
