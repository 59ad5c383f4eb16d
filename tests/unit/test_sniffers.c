/* Every fixture against every sniffer: none may rely on another having been asked first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glob.h>

#include "read/format.h"
#include "text/content.h"

enum {
    HEAD_SIZE = 64 * KIB
};

typedef struct {
    Task task;
    const char *path;
    const Format *format;
    bool agrees;
} Trial;

static Probe probe_of(Input *input) {
    bool is_whole = !input_need(input, HEAD_SIZE);
    return (Probe){input_window(input), is_whole};
}

static void ask_sniffers(void *argument) {
    Trial *trial = argument;
    const Format *format = trial->format;
    Heap *heap = task_scratch(&trial->task);
    FileStamp *stamp = HEAP_NEW(heap, FileStamp);
    Input *input = input_open(heap, stream_of_file(heap, NULL, trial->path, false, stamp));
    Probe probe = probe_of(input);
    trial->agrees = format->sniff_binary && format->sniff_binary(&probe);
    if (!input_decode_text(input)) {
        return;
    }
    probe = probe_of(input);
    trial->agrees |= format->sniff_json && format->sniff_json(json_outline(heap, probe.head));
    input_mend_text(input);
    probe = probe_of(input);
    trial->agrees |= format->sniff_text && format->sniff_text(&probe);
}

static Text format_name_in(const char *path) {
    Text text = text_of(path);
    return text_base_name(text_between(path, text_find_last_char(text, '/')));
}

static void each_fixture_is_claimed_by_its_own_format_alone(void **state) {
    (void)state;
    glob_t found;
    assert_int_equal(glob("tests/formats/*/fixtures/*", 0, NULL, &found), 0);
    int mistakes = 0;
    for (size_t file = 0; file < found.gl_pathc; file++) {
        for (size_t i = 0; i < format_count(); i++) {
            Trial trial = {.path = found.gl_pathv[file], .format = format_at(i)};
            task_init(&trial.task, SIZE_MAX, NULL, NULL);
            assert_true(task_try(&trial.task, ask_sniffers, &trial));
            if (trial.agrees != text_is(format_name_in(trial.path), trial.format->name)) {
                print_error("%s: the sniffer of %s says %s\n", trial.path, trial.format->name,
                            trial.agrees ? "yes" : "no");
                mistakes++;
            }
        }
    }
    globfree(&found);
    assert_int_equal(mistakes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fixture_is_claimed_by_its_own_format_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
