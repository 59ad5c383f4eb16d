/* The bytes of a file or pipe. Never mapped: a mapped file that shrinks kills the process. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "source/root.h"
#include "source/system_error.h"
#include "stream/stream.h"

enum {
    WAIT_MS = 20, /* between looks for an interrupt, while a pipe is silent */
};

typedef struct {
    Stream stream;
    int descriptor;
    bool may_block;
    FileStamp stamp;
} FileStream;

static void close_file(void *block) {
    const FileStream *file = block;
    if (file->descriptor >= 0) {
        (void)close(file->descriptor);
    }
}

static _Noreturn void fail_with_errno(const FileStream *file) {
    fail_with_system_error(heap_task(file->stream.heap), errno);
}

static FileStamp take_stamp(const FileStream *file) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) {
        fail_with_errno(file);
    }
    return stamp_of(&status);
}

static void check_unchanged(const FileStream *file) {
    FileStamp now = take_stamp(file);
    if (!stamp_equal(&file->stamp, &now)) {
        task_fail(heap_task(file->stream.heap),
                  "the file changed while it was being read; try again when it is complete");
    }
}

/* A FIFO that no writer has opened yet reads as ended, so wait before reading. One whose writer
 * left before we opened it never reports a hang-up, so once it has given data, a read must tell. */
static void wait_for_data(const FileStream *file) {
    for (;;) {
        struct pollfd wanted = {.fd = file->descriptor, .events = POLLIN};
        int ready = poll(&wanted, 1, WAIT_MS);
        if (ready > 0) {
            return;
        }
        if (ready < 0 && errno != EINTR && errno != EAGAIN) {
            fail_with_errno(file);
        }
        task_poll(heap_task(file->stream.heap));
        if (file->stream.produced && !file->may_block) {
            return;
        }
    }
}

static size_t read_some(const FileStream *file, char *out, size_t room) {
    Task *task = heap_task(file->stream.heap);
    for (;;) {
        if (!file->stamp.is_regular) {
            wait_for_data(file);
        }
        ssize_t count = read(file->descriptor, out, room);
        if (count >= 0) {
            task->bytes_read += (size_t)count;
            return (size_t)count;
        }
        if (errno != EINTR && errno != EAGAIN) {
            fail_with_errno(file);
        }
        task_poll(task);
    }
}

static size_t produce_from_file(Stream *stream, char *out, size_t room) {
    const FileStream *file = (FileStream *)stream;
    size_t count = read_some(file, out, room);
    uint64_t total = stream->produced + count;
    if (file->stamp.is_regular && (count == 0 || total >= stream->expected_size)) {
        check_unchanged(file);
        /* This saves the read that would find nothing. */
        stream->has_ended = total == stream->expected_size;
    }
    return count;
}

static void open_file(FileStream *file, const char *root, const char *path) {
    file->descriptor = root_open(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (file->descriptor < 0 && !root && strcmp(path, "/dev/stdin") == 0) {
        /* A socket cannot be opened by name. Its flags are the host's, and stay as they are. */
        file->descriptor = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
        file->may_block = true;
    }
    if (file->descriptor < 0) {
        fail_with_errno(file);
    }
}

Stream *stream_of_file(Heap *heap, const char *root, const char *path, bool may_be_pipe,
                       FileStamp *stamp) {
    FileStream *file = heap_resource(heap, sizeof *file, close_file);
    file->stream = (Stream){.produce = produce_from_file, .heap = heap};
    open_file(file, root, path);
    file->stamp = take_stamp(file);
    *stamp = file->stamp;
    if (stamp->is_regular) {
        file->stream.expected_size = (uint64_t)stamp->size;
    } else if (!may_be_pipe) {
        task_fail_at(heap_task(heap), FAULT_NOT_PROFILE, NO_POSITION,
                     "this is not a regular file; to read a pipe, give its own path");
    }
    return &file->stream;
}
