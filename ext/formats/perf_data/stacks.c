/* A sample's frames, from its call chain, its branch records or a dump of its stack. */
#include "formats/perf_data/perf_data.h"

/* In a chain, these say whose addresses follow. */
#define FIRST_MARKER ((uint64_t)-4095)
#define MARKER_KERNEL ((uint64_t)-128)
#define MARKER_USER ((uint64_t)-512)
#define MARKER_DEFERRED ((uint64_t)-640)

/* The registers that --call-graph dwarf asks for. */
#define X86_64_REGISTERS UINT64_C(0xff0fff)
#define AARCH64_REGISTERS UINT64_C(0x1ffffffff)

enum {
    BRANCH_SIZE = 3 * WORD_SIZE, /* from, to and flags */
    MOST_UNWOUND_FRAMES = 127,   /* as in perf */
    MODE_OTHER = MODE_MASK,      /* a hypervisor or a guest */
    INSTRUCTION_POINTER = DUMPED_REGISTERS,
    UNUSED_REGISTER,
};

static const PerfSpace *space_of(const PerfData *data, const PerfThread *thread, unsigned mode) {
    static const PerfSpace NO_SPACE = {.version = UINT32_MAX / 2};
    if (mode == MODE_USER) {
        return thread->space;
    }
    return mode == MODE_KERNEL ? &data->kernel : &NO_SPACE;
}

static FrameId find_frame(PerfData *data, const PerfSpace *space, uint64_t address,
                          bool is_return) {
    Profile *profile = data->profile;
    const PerfRange *range = perf_data_find_range(space, address);
    if (!data->unknown) {
        data->unknown = profile_string(profile, text_of("[unknown]"));
    }
    if (!range) {
        return profile_address_frame(profile, perf_data_bare_mapping(data, NO_TEXT), 0, false,
                                     data->unknown);
    }
    return profile_address_frame(profile, range->mapping, address + range->bias, is_return,
                                 range->symbol ? range->symbol : data->unknown);
}

static inline FrameId frame_at(PerfData *data, const PerfSpace *space, uint64_t address,
                               bool is_return) {
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    const int unused_bits = 64 - PERF_KNOWN_FRAME_BITS;
    uint32_t version = space->version * 2 + is_return;
    PerfKnownFrame *known = &data->known_frames[(address + version) * golden_ratio >> unused_bits];
    if (known->address != address || known->version != version) {
        *known = (PerfKnownFrame){address, version, find_frame(data, space, address, is_return)};
    }
    return known->frame;
}

/* The stack has room. */
static void push_frame(PerfData *data, const PerfSpace *space, uint64_t address, bool is_return) {
    data->stack.items[data->stack.count++] = frame_at(data, space, address, is_return);
}

/* The sample's own address is the leaf, and is on the stack already. It stands for the first
 * address of its mode, which is the same, or with a precise event a few instructions later. */
static void push_address(PerfData *data, const PerfDataSample *sample, unsigned mode,
                         uint64_t address) {
    if (data->awaits_leaf && mode == sample->mode) {
        data->awaits_leaf = false;
    } else {
        push_frame(data, space_of(data, sample->thread, mode), address, false);
    }
}

static unsigned mode_after(uint64_t marker) {
    if (marker == MARKER_USER) {
        return MODE_USER;
    }
    return marker == MARKER_KERNEL ? MODE_KERNEL : MODE_OTHER;
}

/* Returns the place of the next marker, or `end`. Most frames pass through this loop. */
static const char *push_returns(PerfData *data, const PerfSpace *space, const char *at,
                                const char *end) {
    FrameId *next = data->stack.items + data->stack.count;
    for (; at < end && word_at(at) < FIRST_MARKER; at += WORD_SIZE) {
        *next++ = frame_at(data, space, word_at(at), true);
    }
    data->stack.count = (size_t)(next - data->stack.items);
    return at;
}

static void push_chain(PerfData *data, const PerfDataSample *sample, bool has_other_user_frames,
                       uint64_t *cookie) {
    const char *at = sample->chain.ptr;
    const char *end = text_end(sample->chain);
    for (unsigned mode = MODE_USER; at < end;) {
        uint64_t first = word_at(at);
        at += WORD_SIZE;
        if (first < FIRST_MARKER) {
            push_address(data, sample, mode, first);
            at = push_returns(data, space_of(data, sample->thread, mode), at, end);
            continue;
        }
        if (first == MARKER_DEFERRED) {
            *cookie = at < end ? word_at(at) : 0;
            return;
        }
        mode = mode_after(first);
        if (mode == MODE_USER && has_other_user_frames) {
            return;
        }
    }
}

/* With --call-graph lbr, the branches are the calls that have not returned, newest first. */
static void push_branches(PerfData *data, const PerfDataSample *sample) {
    Text branches = sample->branches;
    push_address(data, sample, MODE_USER, word_at(branches.ptr + WORD_SIZE));
    for (size_t at = 0; at < branches.len; at += BRANCH_SIZE) {
        push_address(data, sample, MODE_USER, word_at(branches.ptr + at));
    }
}

/* --- Dumps --- */

/* A recording that was cut off does not name it. */
static Processor processor_of(const PerfData *data, const PerfDataSample *sample) {
    if (!sample->has_64_bit_registers) {
        return PROCESSOR_OTHER;
    }
    if (data->processor_name.len ? text_is(data->processor_name, "x86_64")
                                 : sample->event->registers == X86_64_REGISTERS) {
        return PROCESSOR_X86_64;
    }
    if (data->processor_name.len ? text_is(data->processor_name, "aarch64")
                                 : sample->event->registers == AARCH64_REGISTERS) {
        return PROCESSOR_AARCH64;
    }
    return PROCESSOR_OTHER;
}

/* From perf's number of a register to DWARF's. They agree on aarch64. */
static unsigned dwarf_number(Processor processor, unsigned number) {
    // clang-format off
    static const uint8_t X86_64[] = {
        0, 3, 2, 1, 4, 5, 6, 7, INSTRUCTION_POINTER, /* ax, bx, cx, dx, si, di, bp, sp, ip */
        UNUSED_REGISTER, UNUSED_REGISTER, UNUSED_REGISTER, UNUSED_REGISTER, /* flags, segments */
        UNUSED_REGISTER, UNUSED_REGISTER, UNUSED_REGISTER,
        8, 9, 10, 11, 12, 13, 14, 15,
    };
    // clang-format on
    if (processor == PROCESSOR_AARCH64) {
        return number;
    }
    return number < COUNT_OF(X86_64) ? X86_64[number] : UNUSED_REGISTER;
}

static bool locate(const void *space, uint64_t address, MappedAddress *mapped) {
    const PerfRange *range = perf_data_find_range(space, address);
    if (range) {
        *mapped = (MappedAddress){range->mapping, address + range->bias};
    }
    return range != NULL;
}

static void push_dump(PerfData *data, const PerfDataSample *sample) {
    StackDump dump = {
        .processor = processor_of(data, sample),
        .stack = sample->stack,
        .locate = locate,
        .process = sample->thread->space,
    };
    if (dump.processor == PROCESSOR_OTHER) {
        data->foreign_dumps++;
        return;
    }
    PerfFields values = {.rest = sample->registers};
    for (uint64_t left = sample->event->registers; left; left &= left - 1) {
        unsigned number = dwarf_number(dump.processor, (unsigned)__builtin_ctzll(left));
        uint64_t value = take_u64(&values);
        if (number == INSTRUCTION_POINTER) {
            dump.instruction = value;
        } else if (number < DUMPED_REGISTERS) {
            dump.registers.values[number] = value;
            dump.registers.known |= 1U << number;
        }
    }
    uint64_t frames[MOST_UNWOUND_FRAMES];
    size_t count = reading_unwind(data->reading, data->profile, &dump, frames, COUNT_OF(frames));
    for (size_t i = 0; i < count; i++) {
        push_address(data, sample, MODE_USER, frames[i]);
    }
}

void perf_data_find_frames(PerfData *data, const PerfDataSample *sample, uint64_t *cookie) {
    IdArray *stack = &data->stack;
    stack->count = 0;
    size_t words = (sample->chain.len + sample->branches.len) / WORD_SIZE;
    array_reserve(data->heap, stack, 1 + words + MOST_UNWOUND_FRAMES);
    data->awaits_leaf = sample->has_ip;
    if (sample->has_ip) {
        push_frame(data, space_of(data, sample->thread, sample->mode), sample->ip, false);
    }
    bool has_dump = sample->stack.len && sample->registers.len;
    if (sample->chain.len) {
        push_chain(data, sample, has_dump || sample->branches.len, cookie);
    }
    if (sample->branches.len) {
        push_branches(data, sample);
    } else if (has_dump) {
        push_dump(data, sample);
    }
    reverse_frames(stack->items, stack->count);
}
