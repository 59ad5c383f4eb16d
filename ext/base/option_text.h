/* Options as users write them: key=value pairs between spaces. A value with spaces stands in
 * double quotes, and a quote inside those is doubled. */
#ifndef PROFVTAB_BASE_OPTION_TEXT_H
#define PROFVTAB_BASE_OPTION_TEXT_H

#include "base/buffer.h"

/* Sets values[i] for each of `keys` that `text` has, and leaves the others. The last pair with a
 * key wins. Values are copies with a NUL after them. Any other key fails. */
void options_parse(Heap *heap, Text text, const char *const *keys, size_t key_count, Text *values);

/* Adds a pair so that options_parse reads it back. */
void options_add(Buffer *text, const char *key, Text value);

/* Which of `choices` the value is; the first if the option is not set. Any other value fails. */
size_t option_choice(Task *task, const char *key, Text value, const char *const *choices,
                     size_t choice_count);

/* For an option that is 0 or 1. */
bool option_flag(Task *task, const char *key, Text value);

/* The words as "a, b, c", in the task's scratch heap. */
const char *list_words(Task *task, const char *const *words, size_t count);

#endif
