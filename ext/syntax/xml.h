/* XML as a run of events, through expat. There are no DTDs, and so no entities but XML's own. */
#ifndef PROFVTAB_SYNTAX_XML_H
#define PROFVTAB_SYNTAX_XML_H

#include "text/input.h"

enum {
    XML_DEPTH_LIMIT = 64
};

/* Both may fail the task. Their texts last until they return, and the input's line is the tag's. */
typedef struct {
    void (*open)(void *owner, size_t tag, const char **attributes);
    /* `content` is the text since the last tag. */
    void (*close)(void *owner, Text content);
    void *owner;
    /* `tag` is the place of the element's name among these, or their count. */
    const char *const *tags;
    size_t tag_count;
} XmlHandlers;

/* Reads the rest of the input as one document in UTF-8, where stray bytes are Latin-1. False if it
 * is cut off. */
bool xml_read(Heap *heap, Input *input, XmlHandlers handlers);

/* NO_TEXT if there is none. */
Text xml_attribute(const char **attributes, const char *name);

#endif
