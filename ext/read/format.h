/* What a format is, and what its reader is given. */
#ifndef PROFVTAB_READ_FORMAT_H
#define PROFVTAB_READ_FORMAT_H

#include "model/builder.h"
#include "syntax/json_outline.h"
#include "text/input.h"

enum {
    MOST_CLUES = 4,
    SHORTEST_CLUE = 11,
};

/* The start of some content, for a sniffer to look at. */
typedef struct {
    Text head;     /* at least 64 KiB, if the content has that much */
    bool is_whole; /* nothing follows `head`; else its last line may be cut */
} Probe;

typedef struct Document Document;
typedef struct OtherReports OtherReports;

typedef struct {
    Task *task;
    Input *input;
    Heap *scratch; /* released when the reader returns or fails */
    int threads;   /* how many the reader may use, with its own */
    Document *document;
    bool seeks_others; /* whoever names a format has chosen among the file's reports */
    OtherReports *others;
} Reading;

/* Adds a profile to the file's. It is finished after the reader returns. A reader that adds none
 * has found that the file is no profile. */
Profile *reading_add_profile(Reading *reading, bool has_stacks);

/* For a reader that goes through all the text, too fast for all of it to be searched: this line is
 * none of its own, and may be part of a report in another format. */
void reading_pass_over(Reading *reading, Text line);

/* A format sets the sniffers that suit it. They are tried in the order below, and within each in
 * the order of the registry. A sniffer never fails, and says yes only to its own format. */
typedef struct {
    const char *name;
    const char *description;
    const char *produced_by; /* a command that writes one */
    bool has_stacks;

    /* Sees the unpacked bytes, and the reader then gets those. */
    bool (*sniff_binary)(const Probe *probe);
    /* A first line that settles it. The text is then known to be whole, and is not mended. */
    const char *mark;
    /* Sees a JSON value at the start of a line, and the reader's input then starts at it. */
    bool (*sniff_json)(const JsonOutline *outline);
    /* Sees mended text, as the reader then does: UTF-8 (or stray Latin-1 bytes, which the builder
     * converts) with \n line ends, and without colour escapes, markup or well-known line prefixes.
     * The reader passes over any text around the report. */
    bool (*sniff_text)(const Probe *probe);
    /* sniff_text is tried on the whole file, window by window, and not just on its start. */
    bool can_be_deep_in_text;
    /* sniff_text has little to go by, so it waits until JSON below a title has been looked for. */
    bool is_last_resort;
    /* For finding a report beside one of another format: it has one of these near its start. Each
     * is at least SHORTEST_CLUE bytes long. */
    const char *clues[MOST_CLUES];

    /* With format=NAME this is called even if no sniffer agrees. */
    void (*read)(Reading *reading);
} Format;

/* The registry. */
size_t format_count(void);
const Format *format_at(size_t index);
const Format *format_named(Text name); /* NULL if there is none */

#endif
