#include "catalog/container.h"

#include <limits.h>
#include <stdio.h>

#include "base/number.h"

enum {
    LIMIT_TEXT_SIZE = 32
};

/* Where a version of control groups keeps a group's limit. */
typedef struct {
    const char *mount;
    const char *file;
} Hierarchy;

static const Hierarchy VERSION_1 = {"/sys/fs/cgroup/memory", "memory.limit_in_bytes"};
static const Hierarchy VERSION_2 = {"/sys/fs/cgroup", "memory.max"};

static FILE *open_in(const char *top, const char *mount, Text group, const char *file) {
    char path[PATH_MAX];
    int length =
        snprintf(path, sizeof path, "%s%s%.*s/%s", top, mount, (int)group.len, group.ptr, file);
    return length > 0 && (size_t)length < sizeof path ? fopen(path, "re") : NULL;
}

static int64_t limit_of_group(const char *top, const Hierarchy *hierarchy, Text group) {
    FILE *file = open_in(top, hierarchy->mount, group, hierarchy->file);
    if (!file) {
        return INT64_MAX;
    }
    char line[LIMIT_TEXT_SIZE];
    int64_t limit = 0;
    bool is_number =
        fgets(line, sizeof line, file) && parse_unsigned(text_trim(text_of(line)), &limit);
    (void)fclose(file);
    return is_number ? limit : INT64_MAX;
}

static int64_t lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* The groups above bind it too. In a container the topmost is often the only one to be seen. */
static int64_t least_limit(const char *top, const Hierarchy *hierarchy, Text group) {
    int64_t least = limit_of_group(top, hierarchy, group);
    for (const char *slash = NULL; (slash = text_find_last_char(group, '/'));) {
        group = text_between(group.ptr, slash);
        least = lesser(least, limit_of_group(top, hierarchy, group));
    }
    return least;
}

/* A line is "NUMBER:CONTROLLER,CONTROLLER:GROUP", with no controller for version 2. */
static int64_t limit_of_line(const char *top, Text line) {
    Text number;
    Text controllers;
    if (!text_take_field(&line, ':', &number) || !text_take_field(&line, ':', &controllers) ||
        !text_starts_with(line, "/")) {
        return INT64_MAX;
    }
    if (controllers.len == 0) {
        return least_limit(top, &VERSION_2, line);
    }
    for (Text controller; text_take_field(&controllers, ',', &controller);) {
        if (text_is(controller, "memory")) {
            return least_limit(top, &VERSION_1, line);
        }
    }
    return INT64_MAX;
}

int64_t container_memory_limit(const char *top) {
    FILE *groups = open_in(top, "/proc/self", text_of(""), "cgroup");
    if (!groups) {
        return INT64_MAX;
    }
    int64_t least = INT64_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        least = lesser(least, limit_of_line(top, text_trim_end(text_of(line))));
    }
    (void)fclose(groups);
    return least;
}
