/* One line of folded stacks: "main;parse;read 12". */
#ifndef PROFVTAB_FORMATS_FOLDED_LINE_H
#define PROFVTAB_FORMATS_FOLDED_LINE_H

#include "read/format.h"

/* As the first line, it says that all that follows is stacks, with one count each. */
#define FOLDED_MARK "# folded"

typedef enum {
    FOLDED_BLANK,
    FOLDED_COMMENT,
    FOLDED_NO_COUNT,
    FOLDED_UNCLEAR_COUNT, /* frames, then "1,234" */
    /* The rest end in a count. */
    FOLDED_PHRASE, /* several words or none: one frame, no frame, or a title */
    FOLDED_NAME,   /* one word, or a name with its file */
    FOLDED_FRAMES, /* has a semicolon that is not punctuation */
} FoldedKind;

typedef struct {
    FoldedKind kind;
    Text stack; /* all before the last count, or the whole line if it has none */
    double count;
    bool has_decimals; /* as written; not set for FOLDED_FRAMES */
    /* If `stack` ends in a number too, the line can also be read as one with two counts. */
    bool has_two_counts;
    size_t shorter_stack_size;
    double first_count;
} FoldedLine;

FoldedLine folded_parse_line(Text text);

/* True if some semicolon has no space after it. */
bool folded_has_frames(Text text);

Bid folded_bid(const Probe *probe);

#endif
