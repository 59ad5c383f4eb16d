/* The numbers of perf's binary format, and taking its little-endian fields. They are spelled out
 * here because a recording can come from a newer kernel than the build's, or be read off Linux. */
#ifndef PROFVTAB_FORMATS_PERF_DATA_FIELDS_H
#define PROFVTAB_FORMATS_PERF_DATA_FIELDS_H

#include "base/word.h"

typedef enum {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_KSYMBOL = 17,
    RECORD_DEFERRED_CHAIN = 22,
    /* The rest are perf's own, and have no time. */
    RECORD_ATTRIBUTES = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_END_OF_ROUND = 68,
    RECORD_HARDWARE_TRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
} PerfRecordType;

/* A record's `misc`. */
enum {
    MODE_MASK = 7,
    MODE_KERNEL = 1,
    MODE_USER = 2,
    MISC_MAPS_DATA = 1 << 13,
    MISC_FORK_IS_SYNTHESIZED = 1 << 13,
    MISC_MAP_HAS_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_HAS_SIZE = 1 << 15,
    MISC_LOST_TO_FILTER = 1 << 15,
};

/* The fields that an event's samples have. */
enum {
    HAS_IP = 1 << 0,
    HAS_TID = 1 << 1,
    HAS_TIME = 1 << 2,
    HAS_ADDRESS = 1 << 3,
    HAS_COUNTERS = 1 << 4,
    HAS_CHAIN = 1 << 5,
    HAS_ID = 1 << 6,
    HAS_CPU = 1 << 7,
    HAS_PERIOD = 1 << 8,
    HAS_STREAM_ID = 1 << 9,
    HAS_RAW = 1 << 10,
    HAS_BRANCHES = 1 << 11,
    HAS_REGISTERS = 1 << 12,
    HAS_STACK = 1 << 13,
    HAS_IDENTIFIER = 1 << 16,
};

enum {
    COUNTER_HAS_TIME_ENABLED = 1 << 0,
    COUNTER_HAS_TIME_RUNNING = 1 << 1,
    COUNTER_HAS_ID = 1 << 2,
    COUNTER_IS_GROUP = 1 << 3,
    COUNTER_HAS_LOST = 1 << 4,
};

enum {
    BRANCHES_ARE_CALL_STACK = 1 << 11,
    BRANCHES_HAVE_INDEX = 1 << 17,
    BRANCHES_HAVE_COUNTERS = 1 << 19,
};

/* An event's flags. */
enum {
    EVENT_IS_INHERITED = 1 << 1,
    EVENT_EXCLUDES_USER = 1 << 4,
    EVENT_EXCLUDES_KERNEL = 1 << 5,
    EVENT_EXCLUDES_HYPERVISOR = 1 << 6,
    EVENT_HAS_FREQUENCY = 1 << 10,
    EVENT_MARKS_ALL_RECORDS = 1 << 18, /* they end in some of a sample's fields */
};

enum {
    EVENT_TYPE_HARDWARE = 0,
    EVENT_TYPE_SOFTWARE = 1,
    EVENT_TYPE_TRACEPOINT = 2,
};

typedef enum {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_DESCRIPTION = 8,
    FEATURE_CPU_ID = 9,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENTS = 12,
    FEATURE_STAT = 19,
    FEATURE_DIRECTORY = 24,
} PerfFeature;

enum {
    RECORD_HEADER_SIZE = 8,
    PERF_BUILD_ID_SIZE = 20,
};

/* Past the end, fields are empty or 0, and `is_short` is set. */
typedef struct {
    Text rest;
    bool is_short;
} PerfFields;

static inline Text take_bytes(PerfFields *fields, uint64_t size) {
    if (size > fields->rest.len) {
        fields->is_short = true;
        fields->rest.len = 0;
        return fields->rest;
    }
    Text bytes = {fields->rest.ptr, (size_t)size};
    fields->rest = text_from(fields->rest, bytes.len);
    return bytes;
}

static inline Text take_items(PerfFields *fields, uint64_t count, uint64_t item_size) {
    uint64_t size = 0;
    return take_bytes(fields, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline uint64_t take_u64(PerfFields *fields) {
    Text bytes = take_bytes(fields, WORD_SIZE);
    return bytes.len ? word_at(bytes.ptr) : 0;
}

static inline uint32_t take_u32(PerfFields *fields) {
    char word[WORD_SIZE] = {0};
    Text bytes = take_bytes(fields, sizeof(uint32_t));
    if (bytes.len) {
        memcpy(word, bytes.ptr, sizeof(uint32_t));
    }
    return (uint32_t)word_at(word);
}

/* Strings are padded with NULs. */
static inline Text before_nul(Text bytes) {
    const char *nul = text_find_char(bytes, '\0');
    return nul ? text_between(bytes.ptr, nul) : bytes;
}

/* How many bytes the fields of one word each take, if `present` has them. */
static inline size_t size_of_words(uint64_t present, uint64_t fields) {
    size_t size = 0;
    for (uint64_t left = present & fields; left; left &= left - 1) {
        size += WORD_SIZE;
    }
    return size;
}

typedef struct {
    uint32_t type;
    uint16_t misc;
    uint16_t size; /* with the header */
    Text body;
} PerfRecord;

/* Needs only the header. The caller checks `size` before it uses `body`. */
static inline PerfRecord perf_record_at(const char *start) {
    const int misc_shift = 32;
    const int size_shift = 48;
    Word header = word_at(start);
    uint16_t size = (uint16_t)(header >> size_shift);
    Text body = {start + RECORD_HEADER_SIZE, (size_t)size - RECORD_HEADER_SIZE};
    return (PerfRecord){(uint32_t)header, (uint16_t)(header >> misc_shift), size, body};
}

#endif
