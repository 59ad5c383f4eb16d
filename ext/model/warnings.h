/* What is wrong with a profile. It is kept whatever the options, and judged when a scan shows the
 * profile, so one cached copy serves them all. */
#ifndef PROFVTAB_MODEL_WARNINGS_H
#define PROFVTAB_MODEL_WARNINGS_H

#include "base/buffer.h"
#include "base/string_table.h"

typedef struct Profile Profile;
typedef struct Metric Metric;

typedef struct {
    int64_t position;
    const char *message;
    bool is_loss; /* costs that the file once had are missing */
} Warning;

/* A profile has those that touch all its metrics, and each metric has its own. */
typedef struct {
    ARRAY(Warning) listed; /* the first few and the first loss, then one that counts the rest */
    int64_t count;
    Warning first_loss; /* its message is NULL if nothing is lost */
} Warnings;

/* These four answer for one metric: the profile's warnings, then the metric's own. */
int64_t profile_warning_count(const Profile *profile, const Metric *metric);
size_t profile_listed_warnings(const Profile *profile, const Metric *metric);
const Warning *profile_warning(const Profile *profile, const Metric *metric, size_t index);
const Warning *profile_first_loss(const Profile *profile, const Metric *metric); /* or NULL */

/* For any of its metrics. */
bool profile_has_warnings(const Profile *profile);

void warnings_finish(Heap *heap, Warnings *warnings);
/* Puts the original's first, as they may explain the others. Their messages are borrowed. */
void warnings_inherit(Heap *heap, Warnings *own, const Warnings *original);

#endif
