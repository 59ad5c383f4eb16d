/* gperftools' CPU profile: machine words, then the memory map as text. */
#include <limits.h>

#include "base/json_write.h"
#include "formats/pprof_legacy/legacy.h"

enum {
    HEADER_WORDS = 5,
    PERIOD_WORD = 3,
};

typedef struct {
    size_t size; /* 0 if the file is not of this format */
    bool is_big_endian;
} WordLayout;

static uint64_t nth_word(WordLayout layout, const char *words, size_t index) {
    const uint8_t *bytes = (const uint8_t *)words + index * layout.size;
    uint64_t word = 0;
    for (size_t i = 0; i < layout.size; i++) {
        word = word << CHAR_BIT | bytes[layout.is_big_endian ? i : layout.size - 1 - i];
    }
    return word;
}

/* The header is 0, 3, 0, the period, 0. */
static WordLayout layout_of(Text head) {
    static const WordLayout LAYOUTS[] = {{sizeof(uint64_t), false},
                                         {sizeof(uint64_t), true},
                                         {sizeof(uint32_t), false},
                                         {sizeof(uint32_t), true}};
    for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++) {
        WordLayout layout = LAYOUTS[i];
        if (head.len >= HEADER_WORDS * layout.size && nth_word(layout, head.ptr, 0) == 0 &&
            nth_word(layout, head.ptr, 1) == 3 && nth_word(layout, head.ptr, 2) == 0 &&
            nth_word(layout, head.ptr, PERIOD_WORD) && nth_word(layout, head.ptr, 4) == 0) {
            return layout;
        }
    }
    return (WordLayout){0};
}

static Bid bid(const Probe *probe) {
    return strong_bid_if(layout_of(probe->head).size != 0);
}

static bool take_word(Input *input, WordLayout layout, uint64_t *word) {
    if (!input_need(input, layout.size)) {
        return false;
    }
    *word = nth_word(layout, input->pos, 0);
    input->pos += layout.size;
    task_step(input->task);
    return true;
}

/* False if the file ends before the mark 0, 1, 0. */
static bool read_records(LegacyProfile *legacy, WordLayout layout, double period) {
    Input *input = legacy->reading->input;
    uint64_t count = 0;
    uint64_t depth = 0;
    while (take_word(input, layout, &count) && take_word(input, layout, &depth)) {
        LegacyRecord record = {.values = {(double)count * period, (double)count},
                               .first = legacy->addresses.count};
        uint64_t address = 0;
        for (uint64_t i = 0; i < depth; i++) {
            if (!take_word(input, layout, &address)) {
                return false;
            }
            /* The leaf comes from the signal's context, and the unwinder may give it again. */
            if (i != 1 || address != array_last(&legacy->addresses)) {
                array_append(legacy->reading->scratch, &legacy->addresses, address);
                record.depth++;
            }
        }
        if (!count) {
            if (depth != 1 || address) {
                input_fail(input,
                           "a record has no samples, so the file is damaged; record it again");
            }
            return true;
        }
        array_append(legacy->reading->scratch, &legacy->records, record);
    }
    return false;
}

static void read_memory_map(LegacyProfile *legacy) {
    Input *input = legacy->reading->input;
    while (input_fill(input)) {
        task_step(input->task);
    }
    Text map = input_window(input);
    if (text_find_char(map, '\0')) {
        profile_lose(
            legacy->profile, input_position(input),
            "binary data follows the profile's end, as when two are joined; it is left out");
    }
    for (Text line; text_take_field(&map, '\n', &line);) {
        (void)legacy_read_mapping(legacy, line);
        task_step(input->task);
    }
    input->pos = input->end;
}

static void read_cpu(Reading *reading) {
    Input *input = reading->input;
    (void)input_need(input, HEADER_WORDS * sizeof(uint64_t));
    WordLayout layout = layout_of(input_window(input));
    if (!layout.size) {
        input_fail(input, "this lacks the header of gperftools' CPU profile; check the file");
    }
    double period = (double)nth_word(layout, input->pos, PERIOD_WORD);
    input->pos += HEADER_WORDS * layout.size;

    Profile *profile = reading_add_profile(reading, true);
    json_put_number_member(&profile->meta, "period", period);
    Metric *cpu = profile_add_metric(profile, text_of("cpu"), text_of("us"));
    Metric *samples = profile_add_metric(profile, text_of("samples"), text_of("samples"));
    cpu->counting = samples->counting = COUNT_BY_METRIC;
    cpu->count_metric = samples->count_metric = samples;

    LegacyProfile legacy = {.reading = reading, .profile = profile, .has_exact_leaves = true};
    if (read_records(&legacy, layout, period)) {
        read_memory_map(&legacy);
    } else {
        profile_lose(profile, input_position(input),
                     "the profile is cut off before its end mark; later samples are missing");
    }
    legacy_add_samples(&legacy);
}

const Format pprof_legacy_cpu_format = {
    .name = "pprof-legacy",
    .has_stacks = true,
    .syntax = SYNTAX_BINARY,
    .bid = bid,
    .read = read_cpu,
};
