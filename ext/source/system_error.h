/* Why a file could not be read, from errno. */
#ifndef PROFVTAB_SOURCE_SYSTEM_ERROR_H
#define PROFVTAB_SOURCE_SYSTEM_ERROR_H

#include "base/task.h"

/* "what is wrong; what to do" */
const char *system_error_message(int error);

/* Lack of memory or descriptors says nothing about a file, so it must never pass for a bad one. */
void fail_if_shortage(Task *task, int error);

_Noreturn void fail_with_system_error(Task *task, int error);

#endif
