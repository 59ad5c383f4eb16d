/* Austin's binary form, MOJO: a stream of events, of which several make a sample. */
#include "formats/austin/austin.h"

#define MAGIC "MOJ"

typedef enum {
    MOJO_METADATA = 1,
    MOJO_STACK,
    MOJO_FRAME,
    MOJO_INVALID_FRAME,
    MOJO_FRAME_REFERENCE,
    MOJO_KERNEL_FRAME,
    MOJO_GC,
    MOJO_IDLE,
    MOJO_TIME,
    MOJO_MEMORY,
    MOJO_STRING,
    MOJO_STRING_REFERENCE,
    MOJO_REPEAT,
    MOJO_TASK_STACK,
    MOJO_TASK_WAITER,
} MojoEvent;

enum {
    VERSION_WITH_COLUMNS = 2,
    VERSION_WITH_INTERPRETERS = 3,
    NEWEST_VERSION = 4,
    NUMBERS_AFTER_LINE = 3, /* the last line, and the first and last columns */
    UNKNOWN_NAME_KEY = 1,

    VARINT_MORE = 0x80,
    VARINT_SIGN = 0x40,
    VARINT_FIRST_BITS = 6,
    VARINT_LATER_BITS = 7,
    VARINT_MOST_BITS = 64,
};

/* Keys mean something only within a process. */
typedef struct {
    IdMap strings;
    IdMap frames;
} MojoProcess;

typedef struct {
    AustinSample sample;
    bool is_open;
    bool has_time;
    bool has_memory;
    bool is_collecting;
    bool repeats;
    bool is_in_task; /* frames and a time are a suspended task's, and not the thread's */
} MojoSample;

typedef struct {
    Austin austin;
    int64_t version;
    bool is_cut; /* the file ended inside an event, whose values are then 0 or empty */
    IdMap process_places;
    ARRAY(MojoProcess) processes;
    uint32_t process;
    IdMap python_stacks; /* by context: the last stack, up to its last Python frame */
    MojoSample current;
    IdArray frames;
    Buffer text;
} Mojo;

static Bid bid(const Probe *probe) {
    Text rest = probe->head;
    return strong_bid_if(text_take_prefix(&rest, MAGIC) && rest.len >= 2 && rest.ptr[0] > 0 &&
                         rest.ptr[0] < ' ' && rest.ptr[1] == MOJO_METADATA);
}

static unsigned read_byte(Mojo *mojo) {
    Input *input = mojo->austin.input;
    if (!input_need(input, 1)) {
        mojo->is_cut = true;
        return 0;
    }
    return (unsigned char)*input->pos++;
}

/* A key can use all 64 bits, and then wraps around. */
static int64_t read_integer(Mojo *mojo) {
    unsigned byte = read_byte(mojo);
    bool is_negative = byte & VARINT_SIGN;
    uint64_t value = byte & (VARINT_SIGN - 1);
    for (unsigned shift = VARINT_FIRST_BITS; byte & VARINT_MORE; shift += VARINT_LATER_BITS) {
        if (shift >= VARINT_MOST_BITS) {
            input_fail(mojo->austin.input, "a number is too long; the file is damaged");
        }
        byte = read_byte(mojo);
        value |= (uint64_t)(byte & (VARINT_MORE - 1)) << shift;
    }
    return (int64_t)(is_negative ? 0 - value : value);
}

/* Valid until the next read. */
static Text read_string(Mojo *mojo) {
    Input *input = mojo->austin.input;
    size_t searched = 0;
    const char *end = NULL;
    while (!(end = text_find_char(text_from(input_window(input), searched), '\0'))) {
        searched = input_window(input).len;
        if (!input_fill(input)) {
            mojo->is_cut = true;
            return text_of("");
        }
    }
    Text text = text_between(input->pos, end);
    input->pos = end + 1;
    return text;
}

static MojoProcess *current_process(Mojo *mojo) {
    if (!mojo->processes.count) {
        input_fail(mojo->austin.input, "an event comes before any sample; the file is damaged");
    }
    return &mojo->processes.items[mojo->process];
}

static uint32_t look_up(Mojo *mojo, const IdMap *map, int64_t key, const char *what) {
    uint32_t id = id_map_get(map, (uint64_t)key);
    if (id == NO_ID) {
        input_fail(mojo->austin.input, "a %s is used but not defined; the file is damaged", what);
    }
    return id;
}

static Text string_of(Mojo *mojo, int64_t key) {
    if (key == UNKNOWN_NAME_KEY) {
        return text_of("<unknown>");
    }
    StringId id = look_up(mojo, &current_process(mojo)->strings, key, "string");
    return profile_text(mojo->austin.profile, id);
}

static void push_frame(Mojo *mojo, FrameId frame) {
    if (!mojo->current.is_in_task) {
        array_append(mojo->austin.scratch, &mojo->frames, frame);
    }
}

static void push_named_frame(Mojo *mojo, Text name, Text file) {
    push_frame(mojo, frame_text_intern(mojo->austin.profile, (FrameText){name, file, NO_LINE}));
}

/* As Austin's own reader tells them from native ones. */
static bool is_python_frame(const Profile *profile, FrameId frame) {
    Text file = profile_text(profile, frame_file(profile, &profile->frames.items[frame]));
    return text_ends_with(file, ".py") ||
           (text_starts_with(file, "<") && text_ends_with(file, ">"));
}

static StackId finish_stack(Mojo *mojo) {
    Profile *profile = mojo->austin.profile;
    const IdArray *frames = &mojo->frames;
    if (mojo->current.is_collecting) {
        push_named_frame(mojo, text_of(":GC:"), NO_TEXT);
    }
    size_t kept = frames->count;
    while (kept && !is_python_frame(profile, frames->items[kept - 1])) {
        kept--;
    }
    uint32_t *last =
        id_map_at(mojo->austin.scratch, &mojo->python_stacks, mojo->current.sample.context);
    StackId parent = mojo->current.repeats && *last != NO_ID ? *last : EMPTY_STACK;
    *last = profile_intern_stack(profile, parent, frames->items, kept);
    if (kept == frames->count) {
        return *last;
    }
    return profile_intern_stack(profile, *last, frames->items + kept, frames->count - kept);
}

static bool has_metrics(const Mojo *mojo) {
    return (mojo->current.has_time || !austin_has_time(&mojo->austin)) &&
           (mojo->current.has_memory || !mojo->austin.memory);
}

static void finish_sample(Mojo *mojo) {
    Austin *austin = &mojo->austin;
    mojo->current.is_in_task = false;
    if (mojo->current.is_open && has_metrics(mojo)) {
        mojo->current.sample.stack = finish_stack(mojo);
        austin_add_sample(austin, &mojo->current.sample);
    } else if (mojo->current.is_open) {
        profile_lose(austin->profile, input_position(austin->input),
                     "a sample ends before its cost; it is left out");
    }
    mojo->current = (MojoSample){0};
    mojo->frames.count = 0;
}

static void read_stack_start(Mojo *mojo) {
    Austin *austin = &mojo->austin;
    austin_need_mode(austin);
    finish_sample(mojo);
    int64_t pid = read_integer(mojo);
    mojo->text.len = 0;
    if (mojo->version >= VERSION_WITH_INTERPRETERS) {
        buffer_printf(&mojo->text, "%lld:", (long long)read_integer(mojo));
    }
    Text thread = read_string(mojo);
    buffer_add(&mojo->text, thread);
    Context context = {.pid = pid,
                       .tid = austin_hex_tid(thread),
                       .thread = profile_string(austin->profile, buffer_text(&mojo->text))};
    mojo->current.sample.context = profile_intern_context(austin->profile, context);
    mojo->current.is_open = !mojo->is_cut;
    austin->has_ended = false;

    uint32_t *place = id_map_at(austin->scratch, &mojo->process_places, (uint64_t)pid);
    if (*place == NO_ID) {
        *place = (uint32_t)mojo->processes.count;
        array_append(austin->scratch, &mojo->processes, (MojoProcess){0});
    }
    mojo->process = *place;
}

static void read_metadata(Mojo *mojo) {
    mojo->text.len = 0;
    buffer_add(&mojo->text, read_string(mojo));
    Text value = read_string(mojo);
    if (!mojo->is_cut) {
        austin_add_metadata(&mojo->austin, buffer_text(&mojo->text), value);
    }
}

static void read_string_definition(Mojo *mojo) {
    int64_t key = read_integer(mojo);
    StringId id = profile_string(mojo->austin.profile, read_string(mojo));
    *id_map_at(mojo->austin.scratch, &current_process(mojo)->strings, (uint64_t)key) = id;
}

static void read_frame_definition(Mojo *mojo) {
    int64_t key = read_integer(mojo);
    int64_t file = read_integer(mojo);
    int64_t name = read_integer(mojo);
    int64_t line = read_integer(mojo);
    for (int i = 0; i < NUMBERS_AFTER_LINE && mojo->version >= VERSION_WITH_COLUMNS; i++) {
        read_integer(mojo);
    }
    if (mojo->is_cut) {
        return;
    }
    FrameText parts = {string_of(mojo, name), string_of(mojo, file), to_known_line(line)};
    FrameId frame = frame_text_intern(mojo->austin.profile, parts);
    *id_map_at(mojo->austin.scratch, &current_process(mojo)->frames, (uint64_t)key) = frame;
}

static void read_frame_reference(Mojo *mojo) {
    int64_t key = read_integer(mojo);
    if (!mojo->is_cut) {
        push_frame(mojo, look_up(mojo, &current_process(mojo)->frames, key, "frame"));
    }
}

static void read_time(Mojo *mojo) {
    int64_t time = read_integer(mojo);
    if (mojo->current.is_in_task) {
        mojo->current.is_in_task = false;
    } else {
        mojo->current.sample.time = time;
        mojo->current.has_time = !mojo->is_cut;
    }
}

static void read_event(Mojo *mojo, unsigned event) {
    MojoSample *current = &mojo->current;
    switch (event) {
    case MOJO_METADATA:
        read_metadata(mojo);
        break;
    case MOJO_STACK:
        read_stack_start(mojo);
        break;
    case MOJO_FRAME:
        read_frame_definition(mojo);
        break;
    case MOJO_INVALID_FRAME:
        push_named_frame(mojo, text_of(":INVALID:"), NO_TEXT);
        break;
    case MOJO_FRAME_REFERENCE:
        read_frame_reference(mojo);
        break;
    case MOJO_KERNEL_FRAME:
        push_named_frame(mojo, read_string(mojo), text_of("kernel"));
        break;
    case MOJO_GC:
        current->is_collecting = true;
        break;
    case MOJO_IDLE:
        current->sample.is_idle = true;
        break;
    case MOJO_TIME:
        read_time(mojo);
        break;
    case MOJO_MEMORY:
        current->sample.memory = read_integer(mojo);
        current->has_memory = !mojo->is_cut;
        break;
    case MOJO_STRING:
        read_string_definition(mojo);
        break;
    case MOJO_STRING_REFERENCE:
        read_integer(mojo);
        break;
    case MOJO_REPEAT:
        current->repeats = true;
        break;
    case MOJO_TASK_STACK:
    case MOJO_TASK_WAITER:
        read_integer(mojo);
        read_integer(mojo);
        current->is_in_task = event == MOJO_TASK_STACK;
        break;
    default:
        input_fail(mojo->austin.input, "event %u is unknown; the file is damaged", event);
    }
}

static void read_mojo(Reading *reading) {
    Input *input = reading->input;
    if (!input_need(input, strlen(MAGIC)) || !text_starts_with(input_window(input), MAGIC)) {
        task_fail_at(reading->task, FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not Austin's MOJO, as it does not start with " MAGIC
                     "; check the file");
    }
    input->pos += strlen(MAGIC);
    Mojo mojo = {.austin = austin_begin(reading), .text = {.heap = reading->scratch}};
    mojo.version = read_integer(&mojo);
    if (mojo.version > NEWEST_VERSION) {
        input_fail(input, "MOJO version %lld is newer than %d; convert it with mojo2austin",
                   (long long)mojo.version, NEWEST_VERSION);
    }
    while (!mojo.is_cut && input_need(input, 1)) {
        read_event(&mojo, read_byte(&mojo));
        task_step(reading->task);
    }
    if (mojo.is_cut) {
        profile_lose(mojo.austin.profile, input_position(input),
                     "the file ends inside an event; the rest is missing");
    }
    finish_sample(&mojo);
    austin_end(&mojo.austin);
}

const Format austin_mojo_format = {
    .name = "austin",
    .has_stacks = true,
    .syntax = SYNTAX_BINARY,
    .bid = bid,
    .read = read_mojo,
};
