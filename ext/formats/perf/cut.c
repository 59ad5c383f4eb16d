/* Whether a `perf script` file ends inside a sample. Nothing marks its end. */
#include "formats/perf/reader.h"
#include "read/report_text.h"

/* The parts that a sample has. The last of a file is cut if it lacks some of its neighbour's. */
enum {
    HAS_PERIOD = 1 << 0,
    HAS_EVENT = 1 << 1,
    HAS_TRACE = 1 << 2,
    HAS_FRAME = 1 << 3,
    HAS_SYMBOL = 1 << 4,
    HAS_MODULE = 1 << 5,
    HAS_CHAIN = 1 << 6,
    HAS_DATA_FIELDS = 1 << 7,
};

static unsigned parts_of_call(const PerfSamples *samples, PerfCall call) {
    const PerfLine *line = perf_line(samples, call.frame);
    return HAS_FRAME | (line->has_symbol ? HAS_SYMBOL : 0) |
           (line->has_module || call.source ? HAS_MODULE : 0);
}

unsigned perf_parts_of_sample(const PerfReader *reader) {
    const PerfSamples *samples = &reader->samples;
    const PerfSample *sample = &samples->sample;
    return (sample->period != UNKNOWN ? HAS_PERIOD : 0) |
           (strings_text(&samples->events, sample->event).len ? HAS_EVENT : 0) |
           (sample->trace.len ? HAS_TRACE : 0) | (reader->place == IN_CHAIN ? HAS_CHAIN : 0) |
           (reader->has_data_fields ? HAS_DATA_FIELDS : 0) |
           (sample->calls.count ? parts_of_call(samples, array_last(&sample->calls)) : 0);
}

static void lose_cut_sample(PerfReader *reader) {
    perf_lose_chain(reader, reader->input->line,
                    "the file ends inside this sample; it is left out");
}

/* Without call chains, perf pads the command on its left. */
static bool starts_like_heading(PerfReader *reader, Text line, bool follows_blank) {
    PerfHeading heading;
    bool is_first = reader->layout.is_perf && !reader->samples.origins.texts.count;
    return (is_first && !report_is_prompt(line)) ||
           perf_samples_know_command(&reader->samples, line) ||
           (perf_is_in_sample(reader) && !follows_blank && line.ptr[0] == ' ') ||
           (reader->last_parts && perf_parse_heading(line, &heading) && heading.seconds.len);
}

/* The last line has no newline, and is neither a heading nor a frame. */
static void judge_odd_last_line(PerfReader *reader, Text line, bool follows_blank) {
    Text rest = line;
    bool is_in_chain =
        reader->place == IN_CHAIN || (perf_is_in_sample(reader) && line.ptr[0] == '\t');
    bool is_like_frame = is_space(line.ptr[0]) || perf_is_address(text_take_word(&rest));
    if (is_in_chain && is_like_frame && !follows_blank) {
        lose_cut_sample(reader);
    } else if (text_trim(line).len && starts_like_heading(reader, line, follows_blank)) {
        perf_end_sample(reader);
        lose_cut_sample(reader);
    }
}

static bool is_last_sample_cut(const PerfReader *reader) {
    const PerfSamples *samples = &reader->samples;
    const PerfSample *sample = &samples->sample;
    if (!perf_is_in_sample(reader) || reader->blank_lines || reader->odd_line) {
        return false;
    }
    if (reader->place == BELOW_HEADING && reader->is_doubtful) {
        return reader->is_known_command || input_line_is_unterminated(reader->input);
    }
    unsigned parts = perf_parts_of_sample(reader);
    bool has_heading_frame = !(parts & HAS_CHAIN) && (parts & HAS_FRAME);
    unsigned expected = reader->may_have_chain && !has_heading_frame ? HAS_CHAIN : 0;
    if (input_line_is_unterminated(reader->input)) {
        expected |= reader->last_parts & (parts & HAS_CHAIN ? HAS_SYMBOL | HAS_MODULE : ~0U);
        expected |= reader->last_parts || (parts & HAS_TRACE) ? 0 : HAS_FRAME;
        if (sample->calls.count > 1) {
            expected |= parts_of_call(samples, sample->calls.items[sample->calls.count - 2]);
        }
    }
    return (expected & ~parts) != 0;
}

void perf_check_last_line(PerfReader *reader, Text line, bool follows_blank) {
    if (reader->odd_line == reader->input->line || reader->blank_lines) {
        judge_odd_last_line(reader, line, follows_blank);
    } else if ((perf_is_in_sample(reader) || reader->last_parts) &&
               reader->place != IN_LOST_CHAIN && !reader->odd_line &&
               report_ends_inside_brackets(reader->input, line)) {
        lose_cut_sample(reader);
    }
}

/* Each of perf's stacks is one run of frames, and the one of a sample with a chain is not empty. */
static FunctionId function_at(const Profile *profile, const Stack *stack, uint32_t depth) {
    return profile->frames.items[stack_run(profile, stack)[depth]].function;
}

static bool starts_earlier_sample(const Profile *profile, FunctionId function) {
    for (size_t i = 0; i + 1 < profile->samples.stacks.count; i++) {
        const Stack *stack = &profile->stacks.items[profile->samples.stacks.items[i]];
        task_step(heap_task(profile->heap));
        if (stack->length && function_at(profile, stack, 0) == function) {
            return true;
        }
    }
    return false;
}

static bool is_called_in_other_stack(const Profile *profile, FunctionId function, StackId own) {
    for (StackId id = 0; id < profile->stacks.count; id++) {
        const Stack *stack = &profile->stacks.items[id];
        task_step(heap_task(profile->heap));
        for (uint32_t depth = 1; depth < stack->length && id != own; depth++) {
            if (function_at(profile, stack, depth) == function) {
                return true;
            }
        }
    }
    return false;
}

/* perf closes a chain with a blank line, but so many programs trim it that its lack shows nothing
 * alone. An unwinder can also stop early, so the sample is kept. */
static void check_unclosed_chain(const PerfReader *reader) {
    Profile *profile = reader->samples.profile;
    StackId last = array_last(&profile->samples.stacks);
    FunctionId outermost = function_at(profile, &profile->stacks.items[last], 0);
    if (!starts_earlier_sample(profile, outermost) &&
        is_called_in_other_stack(profile, outermost, last)) {
        profile_warn(profile, reader->input->line,
                     "the file ends at a function that has callers in other samples, so it may be "
                     "cut off; the last sample is kept as it is");
    }
}

void perf_end_last_sample(PerfReader *reader) {
    if (is_last_sample_cut(reader)) {
        lose_cut_sample(reader);
    } else if (reader->header.lacks_rule && !reader->samples.origins.texts.count) {
        profile_lose(perf_profile(reader), reader->input->line,
                     "the file ends inside its header; the samples are missing");
    }
    if (reader->place != IN_CHAIN || reader->blank_lines || reader->odd_line) {
        perf_end_sample(reader);
        return;
    }
    size_t count = perf_profile(reader)->samples.stacks.count;
    perf_end_sample(reader);
    if (perf_profile(reader)->samples.stacks.count > count) {
        check_unclosed_chain(reader);
    }
}
