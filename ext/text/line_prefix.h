/* What a log, a quotation or a comment puts before each line of a report. */
#ifndef PROFVTAB_TEXT_LINE_PREFIX_H
#define PROFVTAB_TEXT_LINE_PREFIX_H

#include "base/task.h"
#include "base/text.h"

enum {
    MAX_LINE_PREFIXES = 4
};

typedef struct PrefixKind PrefixKind;

/* From the outermost in: a service's name, say, then a timestamp, then a log level. */
typedef struct {
    const PrefixKind *kinds[MAX_LINE_PREFIXES];
    size_t count;
} LinePrefixes;

/* The prefixes that enough lines of `text` have to rule out chance. */
LinePrefixes line_prefixes_find(Text text);

/* True if each line is empty or starts with "#" or "//", and they are few enough for an opening
 * comment. The text need not be mended. */
bool lines_are_comments(Text text);

/* A prefix takes one space with it, so that the report's own indentation stays. */
Text line_without_prefixes(const LinePrefixes *prefixes, Text line);

#endif
