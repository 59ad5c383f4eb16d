/* What a format is, and what its reader is given. */
#ifndef PROFVTAB_READ_FORMAT_H
#define PROFVTAB_READ_FORMAT_H

#include "model/builder.h"
#include "model/stack_dump.h"
#include "syntax/json_outline.h"
#include "text/input.h"

enum {
    MOST_SIGNS = 6,
    SHORTEST_SIGN = 7,
};

/* It decides what a format's bid sees, and what its reader gets. Text is UTF-8, or has stray
 * Latin-1 bytes, which the builder converts. Its lines end with \n, and have no colour escapes. */
typedef enum {
    /* The unpacked bytes, from the first. */
    SYNTAX_BINARY,
    /* A JSON value, at the start or in a log. The reader reads that one value. */
    SYNTAX_JSON,
    /* Lines written for programs. The reader warns of, or stops at, a line it cannot place. */
    SYNTAX_LINES,
    /* A report printed for people, anywhere in a log. The reader gets the text from there to the
     * next report of another format, without the log's prefix, and must read to its end. */
    SYNTAX_REPORT,
} Syntax;

/* Some content, for a format to bid on. */
typedef struct {
    Text head;     /* the first 64 KiB or more, or the lines around one of the format's signs */
    bool is_whole; /* nothing follows `head`; else its last line may be cut */
    const JsonOutline *outline; /* of the value that starts `head`; only for SYNTAX_JSON */
} Probe;

typedef enum {
    BID_NONE,
    BID_WEAK,   /* an ordinary file could look like this, so it counts only for a named file */
    BID_FAIR,   /* its rows are there, but nothing names the format */
    BID_STRONG, /* its own magic number, header or keys */
} Strength;

typedef struct {
    Strength strength;
    /* Where a line of the format's own begins, with its own indentation. What stands before that on
     * the line is the log's prefix. NULL is the start of the probe. */
    const char *start;
    /* If the reader needs earlier lines too, a place in the first of them. */
    const char *from;
} Bid;

#define NO_BID ((Bid){.strength = BID_NONE})

static inline Bid bid_at(Strength strength, const char *start) {
    return (Bid){.strength = strength, .start = start};
}

static inline Bid strong_bid_if(bool is_own) {
    return bid_at(is_own ? BID_STRONG : BID_NONE, NULL);
}

typedef struct Document Document;
typedef struct Format Format;

typedef struct {
    Task *task;
    Input *input;
    Heap *scratch; /* released when the reader returns or fails */
    int threads;   /* how many the reader may use, with its own */
    const Format *format;
    Document *document;

    /* For the functions below. */
    const struct ReadRequest *request;
    struct SymbolSearch *search;
    struct Unwinder *unwinder;
} Reading;

/* Adds a profile to the file's. It is finished after the reader returns. A reader that adds none
 * has found that there is no profile here. */
Profile *reading_add_profile(Reading *reading, bool has_stacks);

/* The same content from its first byte, or NULL if it comes through a pipe. */
Input *reading_open_again(Reading *reading, Heap *heap);

/* Writes from 1 to `most` addresses, as symbols/unwind.h says. A reading unwinds one profile. */
size_t reading_unwind(Reading *reading, Profile *profile, const StackDump *dump,
                      uint64_t *addresses, size_t most);

/* A format with two spellings is two of these with one name, of which the first describes it. */
struct Format {
    const char *name;
    const char *description;
    const char *produced_by; /* a command that writes one */
    bool has_stacks;
    bool splits;     /* its reader uses threads itself, so nothing reads ahead for it */
    bool lacks_unit; /* its numbers are taken for samples, unless unit= says otherwise */
    Syntax syntax;

    /* Looks for the format's own signs, and knows of no other format. It never fails. Of several
     * starts it gives the strongest, and of those the first. */
    Bid (*bid)(const Probe *probe);

    /* Text that stands at the start or within 2 KiB after it, of SHORTEST_SIGN bytes or more. Past
     * the head of a file, `bid` is asked only where one stands. Runs of one character are slow. */
    const char *signs[MOST_SIGNS];

    /* A first line which says that the text is just as its writer meant it, and is not mended. */
    const char *mark;

    /* With format=NAME this is called even if there is no bid. */
    void (*read)(Reading *reading);
    /* In place of `read`, for a format that we only know: "what this is; how to convert it". */
    const char *advice;
};

#endif
