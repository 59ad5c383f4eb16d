/* damage STRIDE SEED FILE ...
 *
 * Cuts each file at every STRIDE-th byte, and reads as many copies with bytes changed at random. A
 * packed file is also treated unpacked. Prints the cuts that pass in silence, by format and kind,
 * and fails if the format would have let us know of one. A crash, hang or leak fails it too. */
#include <limits.h>
#include <unistd.h>

#include "../fuzz/invariants.h"
#include "../unit/random.h"
#include "outcome.h"
#include "silent_cuts.h"
#include "text/content.h"
#include "text/input_state.h"

enum {
    FIRST_FILE_ARGUMENT = 3,
    HANG_SECONDS = 60,
    MOST_CHANGES = 4,
    LONGEST_CHANGE = 24,
    SHOWN_BYTES = 48,
};

typedef struct {
    const Format *format;
    const char *excuse;
    size_t count;
} Tally;

typedef struct {
    Task task;
    Heap *heap;
    char **paths;
    size_t stride;
    uint64_t seed;
    ARRAY(Tally) tallies;
    size_t cuts;
    size_t changed_copies;
    size_t unexcused;
} Run;

typedef struct {
    const char *path;
    Text bytes;
    Outcome whole;
    uint64_t random;
} Subject;

static size_t pick(Subject *subject, size_t choices) {
    return (size_t)(next_random(&subject->random) % choices);
}

static void count_excused(Run *run, const Format *format, const char *excuse) {
    for (size_t i = 0; i < run->tallies.count; i++) {
        if (run->tallies.items[i].format == format && run->tallies.items[i].excuse == excuse) {
            run->tallies.items[i].count++;
            return;
        }
    }
    array_append(run->heap, &run->tallies, (Tally){format, excuse, 1});
}

static void judge(Run *run, const Subject *subject, const SilentCut *cut) {
    const char *excuse = excuse_for(cut);
    if (excuse) {
        count_excused(run, cut->format, excuse);
        return;
    }
    Text kept = kept_of_line(cut);
    kept = text_from(kept, kept.len > SHOWN_BYTES ? kept.len - SHOWN_BYTES : 0);
    Text lost = text_head(lost_of_line(cut), SHOWN_BYTES);
    printf("SILENT %s, cut to %zu bytes and read as %s, %s: %.*s<cut>%.*s\n", subject->path,
           cut->kept.len, cut->read_as->name, cut->changes_a_row ? "changes a row" : "loses rows",
           QUOTED(kept), QUOTED(lost));
    run->unexcused++;
}

/* What detection turns down may still be read with format=NAME. */
static Outcome read_damaged(Heap *heap, const Subject *subject, Text bytes) {
    alarm(HANG_SECONDS);
    Outcome outcome = outcome_of(heap, bytes, NULL);
    if (outcome.format != subject->whole.format) {
        (void)outcome_of(heap, bytes, subject->whole.format);
    }
    return outcome;
}

static void try_cut(Run *run, const Subject *subject, size_t size) {
    Heap *heap = heap_child(run->heap);
    SilentCut cut = {.format = subject->whole.format,
                     .kept = text_head(subject->bytes, size),
                     .lost = text_from(subject->bytes, size)};
    Outcome outcome = read_damaged(heap, subject, cut.kept);
    cut.read_as = outcome.format;
    cut.samples_left = outcome.sample_count;
    cut.changes_a_row = says_more(&outcome, &subject->whole);
    if (outcome.is_silent && (cut.changes_a_row || says_more(&subject->whole, &outcome))) {
        judge(run, subject, &cut);
    }
    heap_release(heap);
    run->cuts++;
}

/* Any byte; a flipped bit; nines, which overflow; or a piece from elsewhere in the file. */
static void change_bytes(Subject *subject, char *copy) {
    size_t size = subject->bytes.len;
    size_t at = pick(subject, size);
    size_t length = 1 + pick(subject, size - at < LONGEST_CHANGE ? size - at : LONGEST_CHANGE);
    switch (pick(subject, 4)) {
    case 0:
        copy[at] = (char)pick(subject, UCHAR_MAX + 1);
        break;
    case 1:
        copy[at] = (char)(copy[at] ^ (1 << pick(subject, CHAR_BIT)));
        break;
    case 2:
        memset(copy + at, '9', length);
        break;
    default:
        memcpy(copy + at, subject->bytes.ptr + pick(subject, size - length + 1), length);
    }
}

static void try_changes(Run *run, Subject *subject) {
    Heap *heap = heap_child(run->heap);
    char *copy = heap_string(heap, subject->bytes);
    for (size_t left = 1 + pick(subject, MOST_CHANGES); left > 0; left--) {
        change_bytes(subject, copy);
    }
    (void)read_damaged(heap, subject, (Text){copy, subject->bytes.len});
    heap_release(heap);
    run->changed_copies++;
}

static void damage(Run *run, const char *path, Text bytes) {
    Subject subject = {.path = path,
                       .bytes = bytes,
                       .whole = outcome_of(run->heap, bytes, NULL),
                       .random = hash_mix(run->seed, hash_bytes(bytes.ptr, bytes.len)) | 1};
    REQUIRE(subject.whole.format);
    for (size_t size = pick(&subject, run->stride); size < bytes.len; size += run->stride) {
        try_cut(run, &subject, size);
        try_changes(run, &subject);
    }
}

static Text all_of(Input *input) {
    while (input_fill(input)) {
    }
    return input_window(input);
}

static void damage_files(void *argument) {
    Run *run = argument;
    Heap *heap = run->heap = task_scratch(&run->task);
    for (char **path = run->paths; *path; path++) {
        Stream *file = stream_of_file(heap, NULL, *path, false, HEAP_NEW(heap, FileStamp));
        Text bytes = all_of(input_from_stream(heap, file));
        Text unpacked = all_of(input_open(heap, stream_of_bytes(heap, bytes)));
        damage(run, *path, bytes);
        if (!text_equal(bytes, unpacked)) {
            damage(run, *path, unpacked);
        }
    }
    for (size_t i = 0; i < run->tallies.count; i++) {
        const Tally *tally = &run->tallies.items[i];
        printf("%-12s %6zu  %s\n", tally->format->name, tally->count, tally->excuse);
    }
    printf("%zu cuts, %zu changed copies, %zu silent cuts that could be noticed\n", run->cuts,
           run->changed_copies, run->unexcused);
}

int main(int count, char **arguments) {
    REQUIRE(count > FIRST_FILE_ARGUMENT);
    Run run = {.paths = arguments + FIRST_FILE_ARGUMENT,
               .stride = strtoul(arguments[1], NULL, 0),
               .seed = strtoull(arguments[2], NULL, 0)};
    REQUIRE(run.stride > 0);
    task_init(&run.task, SIZE_MAX, NULL, NULL);
    if (!task_try(&run.task, damage_files, &run)) {
        (void)fprintf(stderr, "%s\n", run.task.fault.message);
        return EXIT_FAILURE;
    }
    return run.unexcused ? EXIT_FAILURE : EXIT_SUCCESS;
}
