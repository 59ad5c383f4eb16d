#include "catalog/settings.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/number.h"
#include "base/option_text.h"

enum {
    MOST_THREADS = 256,
    MOST_DEFAULT_THREADS = 8,
    DEFAULT_CACHE_MB = 1024,
    DEFAULT_MAX_MEMORY_MB = 2048,
    /* The cache, a file being read and a statement's own data must fit side by side. */
    CACHE_SHARE_DIVISOR = 8,
    MAX_MEMORY_SHARE_DIVISOR = 3,
    MB_PER_THREAD = 512, /* each thread's malloc arena takes address space */
};

#define MOST_MB ((int64_t)(SIZE_MAX / MIB / 2))

static const char *const NAMES[SETTING_COUNT] = {
    [SETTING_THREADS] = "threads",
    [SETTING_CACHE_MB] = "cache_mb",
    [SETTING_MAX_MEMORY_MB] = "max_memory_mb",
    [SETTING_PROGRESS] = "progress",
    [SETTING_WARNINGS] = "warnings",
};

static const struct {
    int64_t least;
    int64_t most;
} RANGES[SETTING_COUNT] = {
    [SETTING_THREADS] = {1, MOST_THREADS},
    [SETTING_CACHE_MB] = {0, MOST_MB},
    [SETTING_MAX_MEMORY_MB] = {1, MOST_MB},
    [SETTING_PROGRESS] = {0, 1},
    [SETTING_WARNINGS] = {WARNINGS_NONE, WARNINGS_ALL},
};

static int64_t between_one_and(int64_t most, int64_t value) {
    return value < 1 ? 1 : value > most ? most : value;
}

/* The machine's memory, or `ulimit -v` or the container's limit if that is less. */
static int64_t available_mb(int64_t container_limit) {
    int64_t pages = sysconf(_SC_PHYS_PAGES);
    int64_t available = pages > 0 ? pages * sysconf(_SC_PAGESIZE) / MIB : MOST_MB;
    if (container_limit / MIB < available) {
        available = container_limit / MIB;
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / MIB < (rlim_t)available) {
        available = (int64_t)(limit.rlim_cur / MIB);
    }
    return between_one_and(MOST_MB, available);
}

Settings settings_default(int64_t container_limit) {
    int64_t available = available_mb(container_limit);
    int64_t cores = between_one_and(MOST_DEFAULT_THREADS, sysconf(_SC_NPROCESSORS_ONLN));
    return (Settings){{
        [SETTING_THREADS] = between_one_and(cores, available / MB_PER_THREAD),
        [SETTING_CACHE_MB] = between_one_and(DEFAULT_CACHE_MB, available / CACHE_SHARE_DIVISOR),
        [SETTING_MAX_MEMORY_MB] =
            between_one_and(DEFAULT_MAX_MEMORY_MB, available / MAX_MEMORY_SHARE_DIVISOR),
        [SETTING_PROGRESS] = 1,
        [SETTING_WARNINGS] = WARNINGS_FIRST,
    }};
}

Setting setting_named(Task *task, Text name) {
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (text_is(name, NAMES[setting])) {
            return setting;
        }
    }
    task_fail(task, "unknown setting '%.*s'; the settings are %s, root", QUOTED(name),
              list_words(task, NAMES, SETTING_COUNT));
}

void settings_set(Task *task, Settings *settings, Setting setting, Text value) {
    double number = 0;
    if (!parse_real(value, &number) || !is_whole(number) ||
        (int64_t)number < RANGES[setting].least || (int64_t)number > RANGES[setting].most) {
        task_fail(task, "bad value '%.*s' for %s; use a whole number from %" PRId64 " to %" PRId64,
                  QUOTED(value.ptr ? value : text_of("NULL")), NAMES[setting],
                  RANGES[setting].least, RANGES[setting].most);
    }
    settings->values[setting] = (int64_t)number;
}
