#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/destination.h"

enum {
    READ_SIZE = 64 * KIB
};

/* False at the end. */
static bool read_more(Buffer *bytes, int descriptor, const char *name) {
    ssize_t count = read(descriptor, buffer_room(bytes, READ_SIZE), READ_SIZE);
    if (count < 0) {
        task_fail(heap_task(bytes->heap), "%s: %s", name, strerror(errno));
    }
    bytes->len += (size_t)count;
    return count > 0;
}

static bool standard_input_is_whole_file(void) {
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
           lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
}

static _Noreturn void fail_to_copy(Heap *heap, const char *directory) {
    task_fail(heap_task(heap),
              "cannot copy standard input to %s: %s; set TMPDIR, or name " STANDARD_INPUT_PATH
              " to read it without a copy",
              directory, strerror(errno));
}

/* The library reads no archive from a pipe, and a look at a pipe's start would use it up. */
static void copy_standard_input_to_file(Heap *heap) {
    Buffer bytes = {.heap = heap};
    bool has_more = read_more(&bytes, STDIN_FILENO, "standard input");
    const char *directory = getenv("TMPDIR");
    directory = directory && *directory ? directory : "/tmp";
    Buffer path = {.heap = heap};
    buffer_printf(&path, "%s/profvtab-XXXXXX", directory);
    char *name = heap_string(heap, buffer_text(&path));
    int copy = mkstemp(name);
    if (copy < 0 || unlink(name) != 0) {
        fail_to_copy(heap, directory);
    }
    for (; has_more; has_more = read_more(&bytes, STDIN_FILENO, "standard input")) {
        if (!write_all(copy, buffer_text(&bytes))) {
            fail_to_copy(heap, directory);
        }
        bytes.len = 0;
    }
    if (lseek(copy, 0, SEEK_SET) != 0 || dup2(copy, STDIN_FILENO) < 0 || close(copy) != 0) {
        fail_to_copy(heap, directory);
    }
}

const char *standard_input_as_source(Database *database) {
    if (!standard_input_is_whole_file()) {
        copy_standard_input_to_file(database->heap);
    }
    /* With a slash after it, an archive is a directory. No profile has this name, so none is read.
     */
    static const char trial[] =
        "SELECT 1 FROM prof_profiles('" STANDARD_INPUT_PATH "/') WHERE profile = ''";
    bool is_archive = sqlite3_exec(database->handle, trial, NULL, NULL, NULL) == SQLITE_OK ||
                      !strstr(sqlite3_errmsg(database->handle), "not a directory");
    return is_archive ? STANDARD_INPUT_PATH "/" : STANDARD_INPUT_PATH;
}

const char *read_statements(Heap *heap, const char *path) {
    int descriptor = is_standard_stream(path) ? STDIN_FILENO : open(path, O_RDONLY);
    if (descriptor < 0) {
        task_fail(heap_task(heap), "%s: %s", path, strerror(errno));
    }
    Buffer text = {.heap = heap};
    for (size_t start = 0; read_more(&text, descriptor, path); start = text.len) {
        if (text_find_char(text_from(buffer_text(&text), start), '\0')) {
            task_fail(heap_task(heap), "%s: it has a NUL byte; give SQL in UTF-8", path);
        }
    }
    if (descriptor != STDIN_FILENO) {
        close(descriptor);
    }
    return buffer_string(&text);
}
