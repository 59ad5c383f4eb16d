/* How the command puts the lines of prof_config('warnings', 2) in its own terms. It binds a pointer
 * to one of these as that setting's value, which no SQL text can do. */
#ifndef PROFVTAB_BASE_NOTICE_WORDING_H
#define PROFVTAB_BASE_NOTICE_WORDING_H

#define NOTICE_WORDING_POINTER "profvtab_notice_wording"

typedef struct {
    char *(*reword)(const char *line); /* from malloc, or NULL to keep the line */
} NoticeWording;

#endif
