/* What prof_config reads and sets. */
#ifndef PROFVTAB_CATALOG_SETTINGS_H
#define PROFVTAB_CATALOG_SETTINGS_H

#include "base/task.h"
#include "base/text.h"

typedef enum {
    SETTING_THREADS,
    SETTING_CACHE_MB,
    SETTING_MAX_MEMORY_MB,
    SETTING_PROGRESS,
    SETTING_WARNINGS,
    SETTING_COUNT,
} Setting;

/* What goes to standard error. */
enum {
    WARNINGS_NONE,
    WARNINGS_FIRST, /* only if it is a terminal */
    WARNINGS_ALL,
};

typedef struct {
    int64_t values[SETTING_COUNT];
} Settings;

/* Suited to this machine, to the limits of this process, and to its container's, in bytes. */
Settings settings_default(int64_t container_limit);

/* Both fail with a message that says what would be right. */
Setting setting_named(Task *task, Text name);
void settings_set(Task *task, Settings *settings, Setting setting, Text value);

/* For the settings that count megabytes. */
static inline size_t settings_bytes(const Settings *settings, Setting setting) {
    return (size_t)settings->values[setting] * MIB;
}

#endif
