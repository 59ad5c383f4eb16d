/* The text of a saved web page. Both edits are in place, and return the new size. */
#ifndef PROFVTAB_TEXT_MARKUP_H
#define PROFVTAB_TEXT_MARKUP_H

#include "base/text.h"

bool markup_is_web_page(Text head);

/* Only well-known tags: <main>, <gc> and <module> are the names of functions. */
size_t markup_drop_tags(char *block, size_t size);

size_t markup_decode_entities(char *block, size_t size);

#endif
