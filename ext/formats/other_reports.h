/* A file is read in one format. This finds the reports of other formats that it holds. */
#ifndef PROFVTAB_FORMATS_OTHER_REPORTS_H
#define PROFVTAB_FORMATS_OTHER_REPORTS_H

#include "formats/format.h"

typedef struct OtherReports OtherReports;

/* Looks at the input's text from its position on, as that is read. */
OtherReports *other_reports_watch(Heap *scratch, Input *input, const Format *own);

/* A warning for each format that was seen. */
void other_reports_warn(const OtherReports *others, Profile *profile);

#endif
