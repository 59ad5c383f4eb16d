#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/arguments.h"

enum {
    WRITE_SIZE = 64 * KIB,
    NEW_FILE_MODE = 0666,
    PERMISSION_BITS = 0777,
};

/* These are global for the signal handler. */
static char draft_path[PATH_MAX];
static volatile sig_atomic_t has_draft;
static volatile sig_atomic_t may_show_progress;

static void remove_draft(void *unused) {
    (void)unused;
    if (has_draft) {
        unlink(draft_path);
        has_draft = false;
    }
}

/* Dying of the signal is quicker than an interrupt, and tells a shell's loop to stop too. */
static void die_of(int number) {
    static const char erase_line[] = "\x1b[K";
    remove_draft(NULL);
    if (may_show_progress) {
        ssize_t ignored = write(STDERR_FILENO, erase_line, sizeof erase_line - 1);
        (void)ignored;
    }
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

void handle_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    may_show_progress = isatty(STDERR_FILENO);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (signal(endings[i], die_of) == SIG_IGN) {
            (void)signal(endings[i], SIG_IGN);
        }
    }
}

bool write_all(int descriptor, Text bytes) {
    while (bytes.len) {
        ssize_t count = write(descriptor, bytes.ptr, bytes.len);
        if (count < 0) {
            return false;
        }
        bytes = text_from(bytes, (size_t)count);
    }
    return true;
}

bool is_same_file(const char *path, const char *other_path) {
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static void check(const Destination *destination, bool has_worked) {
    Task *task = heap_task(destination->text.heap);
    if (!has_worked && errno == EPIPE) {
        task_fail(task, "%s", ""); /* the reader has left on purpose, as `head` does */
    }
    if (!has_worked) {
        task_fail(task, "cannot write %s: %s", destination->name, strerror(errno));
    }
}

static mode_t usual_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return NEW_FILE_MODE & ~mask;
}

/* The draft is a dot-file, which a search of its directory for profiles passes over. */
static void begin_draft(Destination *destination, const char *path, mode_t mode) {
    destination->final_path = heap_string(destination->text.heap, text_of(path));
    const char *slash = strrchr(path, '/');
    int length = snprintf(draft_path, sizeof draft_path, "%.*s.profvtab-XXXXXX",
                          slash ? (int)(slash + 1 - path) : 0, path);
    errno = ENAMETOOLONG;
    check(destination, length < (int)sizeof draft_path);
    destination->descriptor = mkstemp(draft_path);
    check(destination, destination->descriptor >= 0);
    has_draft = true;
    (void)fchmod(destination->descriptor, mode); /* some file systems have no modes */
}

static void open_path(Destination *destination, const char *path) {
    struct stat status;
    char real_path[PATH_MAX];
    destination->name = path;
    if (stat(path, &status) != 0) {
        check(destination, errno == ENOENT && *path);
        begin_draft(destination, path, usual_mode());
    } else if (S_ISREG(status.st_mode)) {
        check(destination, access(path, W_OK) == 0 && realpath(path, real_path));
        begin_draft(destination, real_path, status.st_mode & PERMISSION_BITS);
    } else {
        destination->descriptor = open(path, O_WRONLY);
        check(destination, destination->descriptor >= 0);
    }
}

Destination *destination_open(Heap *heap, const char *path) {
    Destination *destination = heap_resource(heap, sizeof *destination, remove_draft);
    *destination =
        (Destination){.text.heap = heap, .descriptor = STDOUT_FILENO, .name = "standard output"};
    if (path && !is_standard_stream(path) && !is_same_file(path, "/dev/stdout")) {
        open_path(destination, path);
    }
    destination->is_terminal = isatty(destination->descriptor);
    return destination;
}

void destination_flush(Destination *destination) {
    check(destination, write_all(destination->descriptor, buffer_text(&destination->text)));
    destination->text.len = 0;
}

void destination_drain(Destination *destination) {
    if (destination->text.len >= WRITE_SIZE) {
        destination_flush(destination);
    }
}

void destination_finish(Destination *destination) {
    destination_flush(destination);
    if (destination->final_path) {
        check(destination, fsync(destination->descriptor) == 0 &&
                               close(destination->descriptor) == 0 &&
                               rename(draft_path, destination->final_path) == 0);
        has_draft = false;
    }
}
