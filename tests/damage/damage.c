/* damage STRIDE SEED FORMAT FILE ...
 *
 * Cuts each file at every STRIDE-th byte, and reads as many copies with bytes changed at random.
 * Prints each cut that changes the tables in silence, for test_damage.py to judge, and then the
 * number of cuts. A crash, hang or leak fails it. */
#include <limits.h>
#include <unistd.h>

#include "../fuzz/invariants.h"
#include "../unit/random.h"
#include "outcome.h"
#include "read/registry.h"
#include "text/content.h"
#include "text/input_state.h"

enum {
    FIRST_FILE_ARGUMENT = 4,
    HANG_SECONDS = 60,
    MOST_CHANGES = 4,
    LONGEST_CHANGE = 24,
};

typedef struct {
    Task task;
    Heap *heap;
    char **paths;
    size_t stride;
    uint64_t seed;
    const Format *format;
    size_t cuts;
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

/* What detection turns down may still be read with format=NAME. */
static Outcome read_damaged(Heap *heap, const Run *run, Text bytes) {
    alarm(HANG_SECONDS);
    Outcome outcome = outcome_of(heap, bytes, NULL);
    if (!outcome.format || strcmp(outcome.format->name, run->format->name) != 0) {
        (void)outcome_of(heap, bytes, run->format);
    }
    return outcome;
}

static void try_cut(Run *run, const Subject *subject, size_t size) {
    Heap *heap = heap_child(run->heap);
    Outcome outcome = read_damaged(heap, run, text_head(subject->bytes, size));
    bool changes_a_row = says_more(&outcome, &subject->whole);
    if (outcome.is_silent && (changes_a_row || says_more(&subject->whole, &outcome))) {
        printf("%zu %zu %d %d %s %s\n", size, outcome.sample_count, changes_a_row, outcome.is_weak,
               outcome.format->name, subject->path);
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
    (void)read_damaged(heap, run, (Text){copy, subject->bytes.len});
    heap_release(heap);
}

static void damage(Run *run, const char *path, Text bytes) {
    Subject subject = {.path = path,
                       .bytes = bytes,
                       .whole = outcome_of(run->heap, bytes, run->format),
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
        damage(run, *path, all_of(input_from_stream(heap, file)));
    }
    printf("%zu\n", run->cuts);
}

int main(int count, char **arguments) {
    REQUIRE(count > FIRST_FILE_ARGUMENT);
    Run run = {.paths = arguments + FIRST_FILE_ARGUMENT,
               .stride = strtoul(arguments[1], NULL, 0),
               .seed = strtoull(arguments[2], NULL, 0),
               .format = format_named(text_of(arguments[3]))};
    REQUIRE(run.stride > 0 && run.format);
    task_init(&run.task, SIZE_MAX, NULL, NULL);
    if (!task_try(&run.task, damage_files, &run)) {
        (void)fprintf(stderr, "%s\n", run.task.fault.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
