/* Reading a file chunk by chunk. Types and constants follow their users, so a chunk is held whole.
 * Chunks need nothing of each other, so several threads can each read one. */
#include "formats/jfr/jfr.h"

#include <limits.h>

#include "base/json_write.h"
#include "base/relay.h"
#include "model/units.h"
#include "text/blocks.h"

enum {
    READ_VERSION = 2,
    LARGEST_CHUNK_MIB = 4000, /* so that an offset has 32 bits */
    LEAST_TO_SHARE = MIB,
    MOST_LANES = 3,    /* more would only wait for their turns to append */
    KNOWN_FLAGS = 0x3, /* integers are compressed; the chunk is the JVM's last */
};

/* Offsets in a chunk's header, whose numbers are big-endian. */
enum {
    AT_MAJOR = 4,
    AT_MINOR = 6,
    AT_SIZE = 8,
    AT_CHECKPOINT = 16,
    AT_METADATA = 24,
    AT_START_NS = 32,
    AT_DURATION_NS = 40,
    AT_START_TICKS = 48,
    AT_TICKS_PER_SECOND = 56,
    AT_STATE = 64, /* 0 once the chunk is finished */
    AT_FLAGS = 67,
};

static const Text MAGIC = {"FLR\0", 4};

typedef struct {
    Reading *reading;
    Profile *profile;
    JfrSamples *samples;
    bool is_shared; /* among threads */
    bool has_ended; /* at a loss or a fault */
    size_t chunk_count;
    uint64_t first_start; /* ns since 1970 */
    double earliest;      /* ns after that */
    double latest;
} JfrFile;

/* What one thread reads its chunks with. */
typedef struct {
    JfrFile *file;
    Heap *heap; /* a root */
    JfrSchema schema;
    Buffer bytes;
    JfrSpeller *speller;
    int64_t position;
    JfrChunk chunk;
    const JfrEvents *events;
    /* These wait for the chunk's turn, so that the file's first is the one reported. */
    const char *loss;
    Fault fault;
} JfrLane;

static uint64_t big_endian(const char *bytes, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value = value << CHAR_BIT | (uint8_t)bytes[i];
    }
    return value;
}

static uint64_t header_word(const char *header, size_t at) {
    return big_endian(header + at, sizeof(uint64_t));
}

/* True also of the first bytes of the magic number alone. */
static bool may_start_chunk(Text bytes) {
    return text_equal(text_head(bytes, MAGIC.len), text_head(MAGIC, bytes.len));
}

static void check_version(const Input *input) {
    unsigned major = (unsigned)big_endian(input->pos + AT_MAJOR, sizeof(uint16_t));
    unsigned minor = (unsigned)big_endian(input->pos + AT_MINOR, sizeof(uint16_t));
    if (major != READ_VERSION) {
        input_fail(input,
                   "this is version %u.%u of the Flight Recorder's format, and only version 2 is "
                   "read; record with OpenJDK 8u262, JDK 11 or a later one, or with async-profiler",
                   major, minor);
    }
    if ((uint8_t)input->pos[AT_FLAGS] & ~KNOWN_FLAGS) {
        input_fail(input, "a chunk has flags that are not known; it is damaged, or from a JDK that "
                          "is newer than this reader");
    }
}

static void read_header(JfrLane *lane) {
    JfrFile *file = lane->file;
    Task *task = heap_task(lane->heap);
    const char *header = lane->bytes.data;
    int64_t ticks_per_second = (int64_t)header_word(header, AT_TICKS_PER_SECOND);
    if (ticks_per_second <= 0) {
        task_fail_at(task, FAULT_ERROR, lane->position,
                     "a chunk's clock has no speed; the file is damaged");
    }
    if (file->chunk_count++ == 0) {
        file->first_start = header_word(header, AT_START_NS);
    }
    lane->chunk = (JfrChunk){
        .heap = heap_child(lane->heap),
        .task = task,
        .schema = &lane->schema,
        .position = lane->position,
        .bytes = (const uint8_t *)header,
        .size = lane->bytes.len,
        .metadata_offset = header_word(header, AT_METADATA),
        .checkpoint_offset = header_word(header, AT_CHECKPOINT),
        .start = (double)(int64_t)(header_word(header, AT_START_NS) - file->first_start),
        .start_ticks = header_word(header, AT_START_TICKS),
        .ticks_per_ns = (double)ticks_per_second / NANOSECONDS_PER_SECOND,
    };
    double duration = (double)(int64_t)header_word(header, AT_DURATION_NS);
    file->earliest = fmin(file->earliest, lane->chunk.start);
    file->latest = fmax(file->latest, lane->chunk.start + duration);
}

/* NULL if the chunk is loaded, else why the rest of the file is lost. */
static const char *load_chunk(JfrLane *lane) {
    static const char cut[] = "the file is cut off in this chunk";
    Input *input = lane->file->reading->input;
    bool has_header = input_need(input, JFR_HEADER_SIZE);
    if (!may_start_chunk(input_window(input))) {
        return "what follows the last chunk is not a chunk";
    }
    if (!has_header) {
        return cut;
    }
    check_version(input);
    uint64_t size = header_word(input->pos, AT_SIZE);
    if (!header_word(input->pos, AT_METADATA) || !header_word(input->pos, AT_CHECKPOINT)) {
        return "the recorder did not finish this chunk";
    }
    if (size < JFR_HEADER_SIZE) {
        input_fail(input, "a chunk is smaller than its header; the file is damaged");
    }
    if (size > (uint64_t)LARGEST_CHUNK_MIB * MIB) {
        input_fail(input, "a chunk is larger than the limit of %d MiB; record smaller chunks",
                   LARGEST_CHUNK_MIB);
    }
    lane->bytes.len = 0;
    if (!input_take(input, size, &lane->bytes)) {
        return cut;
    }
    read_header(lane);
    return NULL;
}

/* --- The three steps of a chunk --- */

static void try_step(JfrLane *lane, void (*step)(void *lane)) {
    Task *task = heap_task(lane->heap);
    if (task_try(task, step, lane)) {
        return;
    }
    if (fault_is_fatal(task->fault.kind)) {
        task_fail_again(task);
    }
    lane->fault = task->fault;
}

static void load_next_chunk(void *argument) {
    JfrLane *lane = argument;
    Input *input = lane->file->reading->input;
    lane->position = input_offset(input);
    if (input_need(input, 1)) {
        lane->loss = load_chunk(lane);
    }
}

static bool take_chunk(void *argument, Task *task) {
    JfrLane *lane = argument;
    JfrFile *file = lane->file;
    if (file->has_ended) {
        return false;
    }
    heap_set_task(lane->heap, task);
    if (file->is_shared) {
        input_set_task(file->reading->input, task);
    }
    heap_release(lane->chunk.heap);
    lane->chunk = (JfrChunk){0};
    try_step(lane, load_next_chunk);
    file->has_ended = !lane->chunk.heap;
    return true;
}

static void decode_chunk(void *argument) {
    JfrLane *lane = argument;
    jfr_read_types(lane->heap, &lane->chunk);
    jfr_index_constants(&lane->chunk);
    lane->events = jfr_read_events(&lane->chunk, lane->speller);
}

static void prepare_chunk(void *argument) {
    JfrLane *lane = argument;
    if (lane->chunk.heap) {
        try_step(lane, decode_chunk);
    }
}

static bool append_chunk(void *argument) {
    const JfrLane *lane = argument;
    Profile *profile = lane->file->profile;
    Task *task = heap_task(lane->heap);
    heap_set_task(profile->heap, task);
    if (lane->fault.kind != FAULT_NONE) {
        task->fault = lane->fault;
        task_fail_again(task);
    }
    if (lane->loss) {
        profile_lose(profile, lane->position, "%s; the events from here on are left out",
                     lane->loss);
    }
    if (!lane->chunk.heap) {
        return false;
    }
    jfr_add_samples(lane->file->samples, lane->events);
    if (lane->bytes.data[AT_STATE]) {
        profile_warn(profile, lane->position,
                     "the JVM had not finished this chunk; it is read up to its last flush");
    }
    return true;
}

/* --- The whole file --- */

static void read_chunks(JfrFile *file) {
    static const RelaySteps steps = {take_chunk, prepare_chunk, append_chunk};
    Reading *reading = file->reading;
    bool is_large = input_need(reading->input, LEAST_TO_SHARE);
    file->is_shared = is_large && reading->threads > 1 && input_can_give_blocks(reading->input);
    size_t count = file->is_shared ? (size_t)reading->threads : 1;
    count = count < MOST_LANES ? count : MOST_LANES;
    JfrLane *lanes = HEAP_ARRAY(reading->scratch, JfrLane, count);
    for (size_t i = 0; i < count; i++) {
        lanes[i].file = file;
        lanes[i].heap = lanes[i].bytes.heap = heap_detached(reading->scratch);
        lanes[i].speller = jfr_speller_new(lanes[i].heap);
    }
    bool succeeded = relay_try(reading->task, &steps, lanes, count, sizeof *lanes);
    heap_set_task(file->profile->heap, reading->task);
    if (file->is_shared) {
        input_set_task(reading->input, reading->task);
    }
    if (!succeeded) {
        task_fail_again(reading->task);
    }
}

static void describe_recording(const JfrFile *file) {
    Profile *profile = file->profile;
    profile->clock = (Clock){.origin = file->earliest, .ticks_per_ms = NANOSECONDS_PER_MS};
    json_put_number_member(&profile->meta, "chunks", (double)file->chunk_count);
    if (file->chunk_count) {
        profile->duration = (file->latest - file->earliest) / NANOSECONDS_PER_MS;
        double start = (double)file->first_start + file->earliest;
        json_put_number_member(&profile->meta, "start_ms", floor(start / NANOSECONDS_PER_MS));
    }
}

static void read_jfr(Reading *reading) {
    Input *input = reading->input;
    if (!input_need(input, MAGIC.len) || !may_start_chunk(input_window(input))) {
        return;
    }
    JfrFile file = {.reading = reading, .profile = reading_add_profile(reading, true)};
    /* Under the profile's heap, which goes with the turn to append. */
    Heap *names_heap = heap_child(file.profile->heap);
    file.samples = jfr_samples_new(names_heap, file.profile);
    read_chunks(&file);
    jfr_finish_samples(file.samples);
    heap_release(names_heap);
    describe_recording(&file);
}

static Bid bid_jfr(const Probe *probe) {
    return strong_bid_if(text_equal(text_head(probe->head, MAGIC.len), MAGIC));
}

const Format jfr_format = {
    .name = "jfr",
    .description = "Java Flight Recorder files, from the JDK or async-profiler",
    .produced_by = "java -XX:StartFlightRecording=filename=app.jfr,settings=profile Main",
    .has_stacks = true,
    .splits = true,
    .syntax = SYNTAX_BINARY,
    .bid = bid_jfr,
    .read = read_jfr,
};
