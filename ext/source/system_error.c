/* The words are our own, since strerror follows the host's locale and may share a buffer. */
#include "source/system_error.h"

#include <errno.h>

#include "source/root.h"

static const struct {
    int error;
    const char *message;
} MESSAGES[] = {
    {OUTSIDE_ROOT, "this is outside the root directory; prof_config('root') says what may be read"},
    {ENOENT, "no such file or directory; check the path"},
    {ENOTDIR, "a part of the path is not a directory; check the path"},
    {ENAMETOOLONG, "the path is too long; to read a report's own text, cast it to a BLOB"},
    {ELOOP, "too many levels of symbolic links; check where the links lead"},
    {EACCES, "permission denied; check who may read the file and its directories"},
    {EPERM, "operation not permitted; check who may read the file"},
    {EISDIR, "this is a directory; name a file"},
    {ENXIO, "this socket or device cannot be opened; name a file or a pipe"},
    {EMFILE, "this process has too many open files; raise `ulimit -n`"},
    {ENFILE, "the system has too many open files; try again later"},
    {EIO, "input/output error; check the disk or the connection to it"},
};

const char *system_error_message(int error) {
    for (size_t i = 0; i < COUNT_OF(MESSAGES); i++) {
        if (MESSAGES[i].error == error) {
            return MESSAGES[i].message;
        }
    }
    return "the file cannot be read; check that other programs can read it";
}

void fail_if_shortage(Task *task, int error) {
    if (error == ENOMEM) {
        task_fail_memory(task);
    }
    if (error == EMFILE || error == ENFILE) {
        task_fail_at(task, FAULT_DESCRIPTORS, NO_POSITION, "%s", system_error_message(error));
    }
}

void fail_with_system_error(Task *task, int error) {
    fail_if_shortage(task, error);
    task_fail(task, "%s", system_error_message(error));
}
