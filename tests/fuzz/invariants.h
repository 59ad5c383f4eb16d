/* What must hold for every finished profile, whatever bytes it came from. */
#ifndef PROFVTAB_TESTS_FUZZ_INVARIANTS_H
#define PROFVTAB_TESTS_FUZZ_INVARIANTS_H

#include <stdio.h>
#include <stdlib.h>

#include "model/profile.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            (void)fprintf(stderr, "%s:%d: broken invariant: %s\n", __FILE__, __LINE__,             \
                          #condition);                                                             \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* Also works out all that tables would. Aborts if an invariant is broken. */
void check_profile(Profile *profile);

#endif
