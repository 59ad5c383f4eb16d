/* What a profile cannot exceed. */
#ifndef PROFVTAB_MODEL_LIMITS_H
#define PROFVTAB_MODEL_LIMITS_H

enum {
    MOST_METRICS = 4096
};

#endif
