/* Every format bids on every fixture. None but its own may bid more than weakly, or as much. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glob.h>

#include "read/auction.h"
#include "read/signs.h"
#include "text/content.h"

#define FOLDERS "tests/formats/"

enum {
    HEAD_SIZE = 64 * KIB
};

typedef struct {
    Task task;
    const char *path;
    const Format *format;
    Strength strength;
} Bidding;

static Probe probe_of(Input *input) {
    bool is_whole = !input_need(input, HEAD_SIZE);
    return (Probe){.head = input_window(input), .is_whole = is_whole};
}

/* A format sees the file as detection would show it to one of its syntax. */
static void ask_for_bid(void *argument) {
    Bidding *bidding = argument;
    Syntax syntax = bidding->format->syntax;
    Heap *heap = task_scratch(&bidding->task);
    FileStamp *stamp = HEAP_NEW(heap, FileStamp);
    Input *input = input_open(heap, stream_of_file(heap, NULL, bidding->path, false, stamp));
    if (syntax != SYNTAX_BINARY && !input_decode_text(input)) {
        return;
    }
    if (syntax == SYNTAX_LINES || syntax == SYNTAX_REPORT) {
        input_mend_text(input);
    }
    Probe probe = probe_of(input);
    if (syntax == SYNTAX_JSON) {
        probe.outline = json_outline(heap, probe.head);
    }
    bidding->strength = offer_of(bidding->format, &probe).bid.strength;
}

static Strength bid_on(const char *path, const Format *format) {
    Bidding bidding = {.path = path, .format = format};
    task_init(&bidding.task, SIZE_MAX, NULL, NULL);
    assert_true(task_try(&bidding.task, ask_for_bid, &bidding));
    return bidding.strength;
}

static bool is_own(const char *path, const Format *format) {
    const char *folder = path + strlen(FOLDERS);
    return format->read && text_is(text_between(folder, strchr(folder, '/')), format->name);
}

/* Austin's text is well-formed folded stacks, so only its header can outbid them. */
static Strength strongest_rival_allowed(const char *path, const Format *rival) {
    bool is_folded = strcmp(rival->name, "folded") == 0;
    return is_folded && is_own(path, format_named(text_of("austin"))) ? BID_FAIR : BID_WEAK;
}

static int count_rivals(const char *path) {
    Strength own = BID_NONE;
    for (size_t i = 0; i < format_count(); i++) {
        Strength strength = is_own(path, format_at(i)) ? bid_on(path, format_at(i)) : BID_NONE;
        own = strength > own ? strength : own;
    }
    int rivals = 0;
    for (size_t i = 0; i < format_count(); i++) {
        Strength strength = is_own(path, format_at(i)) ? BID_NONE : bid_on(path, format_at(i));
        if (strength > strongest_rival_allowed(path, format_at(i)) || strength >= own) {
            print_error("%s: %s bids %d, and its own format %d\n", path, format_at(i)->name,
                        strength, own);
            rivals++;
        }
    }
    return rivals;
}

static void each_fixture_is_won_by_its_own_format_alone(void **state) {
    (void)state;
    glob_t found;
    assert_int_equal(glob(FOLDERS "*/fixtures/*", 0, NULL, &found), 0);
    int rivals = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        rivals += count_rivals(found.gl_pathv[i]);
    }
    globfree(&found);
    assert_int_equal(rivals, 0);
}

static void assert_sighted(Heap *heap, const SignTable *table, uint32_t format, const char *sign) {
    for (int indent = 0; indent < 24; indent++) {
        Buffer text = {.heap = heap};
        buffer_printf(&text, "%*s%s%*s", indent, "", sign, indent / 8 * 20, "");
        Sightings sightings = {0};
        find_signs(table, buffer_text(&text), text.len, heap, &sightings);
        int count = 0;
        for (size_t i = 0; i < sightings.count; i++) {
            Sighting sighting = sightings.items[i];
            count += sighting.format == format && sighting.offset == (size_t)indent;
        }
        assert_true(count > 0);
    }
}

static void each_sign_is_sighted_wherever_it_stands(void **state) {
    (void)state;
    Task task;
    task_init(&task, SIZE_MAX, NULL, NULL);
    Heap *heap = heap_new(&task);
    const SignTable *table = sign_table_new(heap, NULL);
    for (uint32_t i = 0; i < format_count(); i++) {
        for (size_t k = 0; k < MOST_SIGNS && format_at(i)->signs[k]; k++) {
            assert_sighted(heap, table, i, format_at(i)->signs[k]);
        }
    }
    heap_release(heap);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fixture_is_won_by_its_own_format_alone),
        cmocka_unit_test(each_sign_is_sighted_wherever_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
