/* What a log, a quotation or a comment puts before each line. */
#ifndef PROFVTAB_TEXT_LOG_PREFIX_H
#define PROFVTAB_TEXT_LOG_PREFIX_H

#include "base/text.h"

enum {
    LONGEST_LOG_PREFIX = 256
};

/* How much of the line that starts `text` is like `prefix`; 0 if it does not start so. Any number
 * is like any other, and the line may have fewer of the spaces that end the prefix. */
size_t log_prefix_size(Text prefix, Text text);

/* Whether one of the next few lines has the prefix too. `rest` is the text after it. */
bool log_prefix_goes_on(Text prefix, Text rest);

/* The size of an ISO 8601 time that starts the line, with what `gh run view`, GitLab or Kubernetes
 * put around it, and one space; 0 if there is none. */
size_t timestamp_size(Text line);

#endif
