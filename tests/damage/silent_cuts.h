/* Cuts that change the tables with neither an error nor a warning, and which of them no reader
 * could notice. */
#ifndef PROFVTAB_TESTS_DAMAGE_SILENT_CUTS_H
#define PROFVTAB_TESTS_DAMAGE_SILENT_CUTS_H

#include "read/format.h"

typedef struct {
    const Format *format; /* of the whole file */
    const Format *read_as;
    size_t samples_left;
    Text kept;
    Text lost;
    bool changes_a_row; /* else rows or values are only missing */
} SilentCut;

/* Why the format does not let us know, or NULL if it does. */
const char *excuse_for(const SilentCut *cut);

/* The part of the cut line that is left, and the part that is gone. */
Text kept_of_line(const SilentCut *cut);
Text lost_of_line(const SilentCut *cut);

#endif
