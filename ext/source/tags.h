/* What a path says of its run: each key=value directory, and each {key} of the source. */
#ifndef PROFVTAB_SOURCE_TAGS_H
#define PROFVTAB_SOURCE_TAGS_H

#include "base/buffer.h"

typedef struct {
    Text key;
    Text value;
} Tag;

/* Each key once. They borrow from the path and the pattern. */
typedef ARRAY(Tag) Tags;

bool has_tag_keys(Text source);

/* Adds the source with `*` for each {key}. */
void add_source_as_glob(Buffer *glob, Text source);

/* Replaces `tags`. `pattern` is the source that found the path, or NO_TEXT if it has no {key}. Of
 * two values for a key, that of a {key} wins, and else the later. */
void find_tags(Heap *heap, Text path, Text pattern, Tags *tags);

/* NO_TEXT if there is none. */
Text tags_value(const Tags *tags, Text key);

/* The copy borrows nothing. */
Tags tags_copy(Heap *heap, const Tags *tags);

/* Drops from `shared` those that `tags` lacks, or has with another value. */
void tags_keep_shared(Tags *shared, const Tags *tags);

/* An object, in which a whole number without a leading zero is a number. */
Text tags_as_json(Heap *heap, const Tags *tags);

#endif
