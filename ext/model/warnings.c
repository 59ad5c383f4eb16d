#include "model/warnings.h"

#include <inttypes.h>

#include "base/utf8.h"
#include "model/builder.h"
#include "model/interning.h"

enum {
    WARNINGS_LISTED = 100
};

static void add_warning(Profile *profile, Warnings *warnings, Warning warning, const char *format,
                        va_list arguments) {
    bool is_first_loss = warning.is_loss && !warnings->first_loss.message;
    warnings->count++;
    if (warnings->listed.count >= WARNINGS_LISTED && !is_first_loss) {
        return;
    }
    Buffer printed = {.heap = profile->interning->heap};
    buffer_vprintf(&printed, format, arguments);
    Buffer message = {.heap = profile->heap};
    buffer_add_valid_utf8(&message, buffer_text(&printed));
    warning.message = buffer_string(&message);
    array_append(profile->heap, &warnings->listed, warning);
    if (is_first_loss) {
        warnings->first_loss = warning;
    }
}

void profile_warn(Profile *profile, int64_t position, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_warning(profile, &profile->warnings, (Warning){.position = position}, format, arguments);
    va_end(arguments);
}

void profile_lose(Profile *profile, int64_t position, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_warning(profile, &profile->warnings, (Warning){.position = position, .is_loss = true},
                format, arguments);
    va_end(arguments);
}

void profile_note(Profile *profile, bool is_loss, int64_t position, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_warning(profile, &profile->warnings, (Warning){.position = position, .is_loss = is_loss},
                format, arguments);
    va_end(arguments);
}

void metric_note(Profile *profile, Metric *metric, bool is_loss, int64_t position,
                 const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_warning(profile, &metric->warnings, (Warning){.position = position, .is_loss = is_loss},
                format, arguments);
    va_end(arguments);
}

void metric_share_loss(Profile *profile, Metric *metric, const Metric *source) {
    const Warning *loss = &source->warnings.first_loss;
    if (loss->message && !metric->warnings.first_loss.message) {
        metric_note(profile, metric, true, loss->position, "%s", loss->message);
    }
}

void warnings_finish(Heap *heap, Warnings *warnings) {
    int64_t unlisted = warnings->count - (int64_t)warnings->listed.count;
    if (unlisted > 0) {
        Buffer message = {.heap = heap};
        buffer_printf(&message, "%" PRId64 " more warnings; only the first %d are listed", unlisted,
                      WARNINGS_LISTED);
        array_append(heap, &warnings->listed,
                     (Warning){.position = NO_POSITION, .message = buffer_string(&message)});
    }
}

void warnings_inherit(Heap *heap, Warnings *own, const Warnings *original) {
    Warnings all = {
        .count = original->count + own->count,
        .first_loss = original->first_loss.message ? original->first_loss : own->first_loss,
    };
    for (size_t i = 0; i < original->listed.count; i++) {
        array_append(heap, &all.listed, original->listed.items[i]);
    }
    for (size_t i = 0; i < own->listed.count; i++) {
        array_append(heap, &all.listed, own->listed.items[i]);
    }
    *own = all;
}

int64_t profile_warning_count(const Profile *profile, const Metric *metric) {
    return profile->warnings.count + metric->warnings.count;
}

const Warning *profile_warning(const Profile *profile, const Metric *metric, size_t index) {
    size_t shared = profile->warnings.listed.count;
    return index < shared ? &profile->warnings.listed.items[index]
                          : &metric->warnings.listed.items[index - shared];
}

size_t profile_listed_warnings(const Profile *profile, const Metric *metric) {
    return profile->warnings.listed.count + metric->warnings.listed.count;
}

const Warning *profile_first_loss(const Profile *profile, const Metric *metric) {
    if (profile->warnings.first_loss.message) {
        return &profile->warnings.first_loss;
    }
    return metric->warnings.first_loss.message ? &metric->warnings.first_loss : NULL;
}

bool profile_has_warnings(const Profile *profile) {
    for (size_t i = 0; i < profile->metrics.count; i++) {
        if (profile->metrics.items[i]->warnings.count) {
            return true;
        }
    }
    return profile->warnings.count > 0;
}
