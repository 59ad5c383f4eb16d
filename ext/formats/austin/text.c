/* Austin's text: "# key: value" lines, and a line for each sample. */
#include "base/number.h"
#include "formats/austin/austin.h"

#define HEADER "# austin: "

enum {
    HEADER_SIZE = 512, /* the mode is within so many bytes */
    FIRST_VERSION_WITHOUT_TEXT = 4,
};

typedef struct {
    Austin austin;
    bool has_hex_ids; /* as text that was converted from MOJO has */
    IdArray frames;
    StringTable spellings;
    IdArray spelled_frames; /* by the id in `spellings`, less 1 */
} AustinText;

static Bid bid(const Probe *probe) {
    Text rest = probe->head;
    for (const char *start = NULL; (start = text_find(rest, HEADER));) {
        rest = text_between(start + 1, text_end(rest));
        Text header = text_head(rest, HEADER_SIZE);
        const char *line_end = text_find_char(header, '\n');
        if (line_end && text_find(text_between(line_end, text_end(header)), "# mode: ")) {
            return bid_at(BID_STRONG, start);
        }
    }
    return NO_BID;
}

/* The last colon that is not half of the "::" in a native name, or NULL. */
static const char *colon_after_file(Text text) {
    for (const char *colon = NULL; (colon = text_find_last_char(text, ':'));) {
        text = text_between(text.ptr, colon);
        if (!text_take_suffix(&text, ":")) {
            return colon;
        }
    }
    return NULL;
}

/* "file:name:line", or "file:name;Lline" with --alt-format. Others, such as ":GC:", are names. */
static FrameText split_frame(Text text) {
    Text rest = text;
    int64_t line = 0;
    const char *mark = text_find_char(text, ';');
    bool has_line = false;
    if (mark) {
        rest = text_between(text.ptr, mark);
        has_line = parse_integer(text_between(mark + strlen(";L"), text_end(text)), &line);
    } else {
        has_line = text_take_suffix(&rest, ":-1") || take_number_suffix(&rest, &line);
    }
    const char *colon = has_line ? colon_after_file(rest) : NULL;
    if (!colon) {
        return (FrameText){text, NO_TEXT, NO_LINE};
    }
    return (FrameText){text_between(colon + 1, text_end(rest)), text_between(rest.ptr, colon),
                       to_known_line(line)};
}

static bool take_frame(Text *stack, Text *frame) {
    if (!text_take_field(stack, ';', frame)) {
        return false;
    }
    Text rest = *stack;
    Text next;
    int64_t line = 0;
    if (text_take_prefix(&rest, "L") && text_take_field(&rest, ';', &next) &&
        parse_integer(next, &line)) {
        *frame = text_between(frame->ptr, text_end(next));
        *stack = rest;
    }
    return true;
}

static StackId read_stack(AustinText *reader, Text stack) {
    Heap *scratch = reader->austin.scratch;
    Profile *profile = reader->austin.profile;
    reader->frames.count = 0;
    for (Text frame; take_frame(&stack, &frame);) {
        task_step(reader->austin.input->task);
        if (!frame.len) {
            continue;
        }
        StringId spelling = strings_intern(scratch, &reader->spellings, frame);
        if (spelling > reader->spelled_frames.count) {
            FrameId id = frame_text_intern(profile, split_frame(frame));
            array_append(scratch, &reader->spelled_frames, id);
        }
        array_append(scratch, &reader->frames, reader->spelled_frames.items[spelling - 1]);
    }
    return profile_intern_stack(profile, EMPTY_STACK, reader->frames.items, reader->frames.count);
}

/* `thread` is "[interpreter:]id". */
static ContextId read_context(AustinText *reader, int64_t pid, Text thread) {
    Profile *profile = reader->austin.profile;
    Context context = {.pid = pid, .tid = UNKNOWN, .thread = profile_string(profile, thread)};
    const char *colon = text_find_char(thread, ':');
    Text id = colon ? text_between(colon + 1, text_end(thread)) : thread;
    int64_t decimal = 0;
    if (reader->has_hex_ids) {
        context.tid = austin_hex_tid(id);
    } else if (parse_unsigned(id, &decimal)) {
        context.tid = decimal;
    }
    return profile_intern_context(profile, context);
}

/* One number, or in the mode "full" "time,idle,memory". */
static bool parse_metrics(const Austin *austin, Text text, AustinSample *sample) {
    if (!austin->memory) {
        return parse_unsigned(text, &sample->time);
    }
    if (austin_has_time(austin)) {
        if (!take_unsigned(&text, &sample->time)) {
            return false;
        }
        sample->is_idle = text_take_prefix(&text, ",1,");
        if (!sample->is_idle && !text_take_prefix(&text, ",0,")) {
            return false;
        }
    }
    return parse_integer(text, &sample->memory);
}

/* False if the line does not start as a sample. */
static bool read_sample(AustinText *reader, Text line) {
    Austin *austin = &reader->austin;
    int64_t pid = 0;
    if (!text_take_prefix(&line, "P") || !take_unsigned(&line, &pid) ||
        !text_take_prefix(&line, ";T")) {
        return false;
    }
    austin_need_mode(austin);
    austin->has_ended = false;
    AustinSample sample = {0};
    Text metrics = text_take_last_word(&line);
    Text stack = text_trim_end(line);
    Text thread;
    /* Austin's last line is never a sample, so one with no line end may have lost digits. */
    if (input_line_is_unterminated(austin->input) || !parse_metrics(austin, metrics, &sample) ||
        !text_take_field(&stack, ';', &thread)) {
        profile_lose(austin->profile, austin->input->line,
                     "this sample is cut or damaged; it is left out");
        return true;
    }
    sample.context = read_context(reader, pid, thread);
    sample.stack = read_stack(reader, stack);
    austin_add_sample(austin, &sample);
    return true;
}

static void read_comment(AustinText *reader, Text text) {
    const char *colon = text_find(text, ": ");
    if (!colon) {
        return;
    }
    Text key = text_trim(text_between(text.ptr, colon));
    Text value = text_trim(text_between(colon + 1, text_end(text)));
    austin_add_metadata(&reader->austin, key, value);
    int64_t major = 0;
    if (text_is(key, "austin") && take_unsigned(&value, &major)) {
        reader->has_hex_ids = major >= FIRST_VERSION_WITHOUT_TEXT;
    }
}

/* On standard output, the program's own text can stand between the samples, and break into one. */
static void note_other_line(Austin *austin, Text line) {
    bool is_part_of_sample = text_find_char(line, ';') && is_digit(line.ptr[line.len - 1]);
    if (is_part_of_sample || (austin->mode && !austin->has_ended)) {
        profile_note(austin->profile, is_part_of_sample, austin->input->line,
                     "\"%.*s\" is no sample; it is left out", QUOTED(line));
    }
}

static void read_text(Reading *reading) {
    AustinText reader = {.austin = austin_begin(reading)};
    for (Text line; input_next_line(reading->input, &line);) {
        line = text_trim(line);
        if (text_take_prefix(&line, "#")) {
            read_comment(&reader, line);
        } else if (line.len && !read_sample(&reader, line)) {
            note_other_line(&reader.austin, line);
        }
    }
    austin_end(&reader.austin);
}

const Format austin_format = {
    .name = "austin",
    .description = "Austin, the sampler for Python, as text or binary MOJO",
    .produced_by = "austin -o app.austin python3 app.py",
    .has_stacks = true,
    .syntax = SYNTAX_LINES,
    .bid = bid,
    .read = read_text,
};
