/* A file is read in one format. This finds the reports of other formats that it holds. */
#ifndef PROFVTAB_READ_OTHER_REPORTS_H
#define PROFVTAB_READ_OTHER_REPORTS_H

#include "read/format.h"

OtherReports *other_reports_new(Heap *scratch, const Format *own);

/* Looks at the input's text from its position on, as that is read. */
void other_reports_watch(OtherReports *others, Input *input);

/* Looks at one line, as the next after those that it was given before. */
void other_reports_add_line(OtherReports *others, Text line);

/* A warning for each format that was seen. */
void other_reports_warn(OtherReports *others, Profile *profile);

#endif
