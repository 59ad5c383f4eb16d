#include "cli/flags.h"

#include "base/task.h"

const VerbManual VERBS[VERB_COUNT] = {
    [VERB_TOP] = {"top", "SOURCE...", "the costliest functions",
                  "Several profiles are added up, unless you give --per or --merge."},
    [VERB_DIFF] = {"diff", "BEFORE AFTER", "the functions that changed most",
                   "A side with several profiles counts as their mean. is_cause marks where a\n"
                   "change starts."},
    [VERB_TREND] = {"trend", "SOURCE...", "when each function changed, in a series of runs",
                    "Each profile is a position, in the natural order of their names. With --per,\n"
                    "each value of a tag is one. Causes come first."},
    [VERB_GATE] = {"gate", "BEFORE AFTER", "whether performance has regressed",
                   "Exits with 0 if all is well, 1 for a regression, and 2 if it cannot judge."},
    [VERB_FLAME] = {"flame", "SOURCE... -o FILE.svg", "a flame graph",
                    "Exactly two sources are before and after, and the picture shows the change.\n"
                    "Any other number are added up. The stacks of a summary report are estimated."},
    [VERB_SQL] = {"sql", "'SQL' [SOURCE...]", "the rows of your own SQL",
                  "The sources are the open set, so FROM nodes reads them. The tables are\n"
                  "profiles, metrics, nodes, edges, samples, frames, lines, tree, problems and\n"
                  "formats."},
};

enum {
    TOP = 1 << VERB_TOP,
    DIFF = 1 << VERB_DIFF,
    TREND = 1 << VERB_TREND,
    GATE = 1 << VERB_GATE,
    FLAME = 1 << VERB_FLAME,
    SQL = 1 << VERB_SQL,
    ALL = (1 << VERB_COUNT) - 1,
};

#define OWN(verbs, key, value, meaning, letter)                                                    \
    { FLAG_OF_COMMAND, verbs, key, value, meaning, letter }
#define THRESHOLD(key, value, meaning)                                                             \
    { FLAG_THRESHOLD, GATE, key, value, meaning, 0 }
#define READING(key, value, meaning)                                                               \
    { FLAG_READING, ALL, key, value, meaning, 0 }
#define SETTING(key, meaning)                                                                      \
    { FLAG_SETTING, ALL, key, "N", meaning, 0 }

const Flag FLAGS[] = {
    OWN(TOP | DIFF | TREND | GATE, "limit", "N", "rows to show; 0 for all (20; gate: all)", 'n'),
    OWN(TOP | DIFF, "sort", "self|total", "the cost to sort by (self)", 0),
    OWN(FLAME, "add", NULL, "add the sources up, even if there are two", 0),
    OWN(FLAME, "title", "TEXT", "the picture's heading", 0),
    OWN(FLAME, "width", "N", "its width in pixels (the window's)", 0),
    OWN(SQL, "file", "FILE", "read the statements from a file", 'f'),
    OWN(SQL, "set", "NAME=VALUE", "give :NAME a value; repeat it for others", 0),
    OWN(ALL & ~FLAME, "output", "FORM", "table, csv, json or markdown (as -o ends)", 0),
    OWN(ALL, "out", "FILE", "write to this file, whole or not at all", 'o'),
    OWN(ALL, "show_sql", NULL, "only print the query, as a script for sqlite3", 0),
    OWN(ALL, "help", NULL, "print this", 'h'),

    THRESHOLD("min_growth", "PCT", "a regression grew by this much (10),"),
    THRESHOLD("min_share", "PCT", "and by this share of the whole run (2),"),
    THRESHOLD("max_p", "P", "with at most this p-value (0.01)"),
    THRESHOLD("max_total", "PCT", "the whole run may grow by this much, or inf (25)"),

    READING("metric", "NAME", "which measure to show"),
    READING("format", "NAME", "the profiles' format, in place of detection"),
    READING("on_error", "fail|skip", "skip leaves out files that cannot be read"),
    READING("partial", NULL, "read what is left of a damaged profile"),
    READING("strict", NULL, "a warning is an error"),
    READING("symbols", "auto|none|DIR", "where binaries are looked for"),
    READING("debug_info", NULL, "also files, lines and inlined frames, from DWARF"),
    READING("unit", "WORD", "what folded stacks count"),
    READING("merge", "sum|mean|none", "how several profiles become one"),
    READING("per", "KEY[,KEY]", "a merged profile for each value of these tags"),
    READING("order", "name|mtime", "what makes a run earlier or later"),
    READING("thread", "RE", "keep the samples of these threads"),
    READING("pid", "N", "keep those of this process"),
    READING("tid", "N", "keep those of this thread"),
    READING("label", "KEY:RE", "keep those whose label matches"),
    READING("from", "MS", "keep those from this time on"),
    READING("to", "MS", "keep those before this time"),
    READING("focus", "RE", "keep those with a frame that matches"),
    READING("ignore", "RE", "drop those with a frame that matches"),
    READING("hide", "RE", "drop the frames that match"),
    READING("show", "RE", "keep only the frames that match"),
    READING("show_from", "RE", "drop the frames above the outermost match"),
    READING("root_frame", "KEY", "thread, pid, tid, a label or a tag as the root"),
    READING("name_with", "LABEL", "add this label to the names of spans"),
    READING("by", "WHAT", "a row is a name, key, file, module or line"),
    READING("recursion", "keep|collapse", "collapse makes direct recursion one frame"),
    READING("invert", NULL, "stacks run from the leaf to the root"),
    READING("stacks", "recorded|estimate", "estimate infers stacks for a summary report"),
    READING("spelling", "HOW", "of C++ and Rust: recorded, demangled or simple"),
    READING("names", "HOW", "of frames in stacks: short, full or distinct"),

    SETTING("threads", "threads that read (the cores, at most 8)"),
    SETTING("cache_mb", "memory for parsed files (1024)"),
    SETTING("max_memory_mb", "the most that one file may take (2048)"),
};

const size_t FLAG_COUNT = COUNT_OF(FLAGS);

static bool spells(Text spelling, Text key) {
    bool is_same = spelling.len == key.len;
    for (size_t i = 0; i < key.len && is_same; i++) {
        is_same = spelling.ptr[i] == key.ptr[i] || (spelling.ptr[i] == '-' && key.ptr[i] == '_');
    }
    return is_same;
}

const Flag *flag_named(Text key) {
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        if (spells(key, text_of(FLAGS[i].key))) {
            return &FLAGS[i];
        }
    }
    return NULL;
}

const Flag *flag_of_letter(char letter) {
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        if (FLAGS[i].letter == letter) {
            return &FLAGS[i];
        }
    }
    return NULL;
}

bool flag_suits(const Flag *flag, Verb verb) {
    return flag->verbs & 1U << verb;
}
