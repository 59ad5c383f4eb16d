#include "source/stamp.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static const double SECONDS_PER_NS = 1e-9;
/* File times move in steps: the kernel's tick, or on old file systems up to two seconds. */
static const double FINE_STEP_SECONDS = 0.01;
static const double COARSE_STEP_SECONDS = 2;

static bool is_too_fresh(struct timespec changed) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    double age = difftime(now.tv_sec, changed.tv_sec) +
                 (double)(now.tv_nsec - changed.tv_nsec) * SECONDS_PER_NS;
    double step = changed.tv_nsec ? FINE_STEP_SECONDS : COARSE_STEP_SECONDS;
    return age > -step && age < step;
}

FileStamp stamp_of(const struct stat *status) {
    return (FileStamp){
        .is_regular = S_ISREG(status->st_mode),
        .is_too_fresh = is_too_fresh(status->st_ctim),
        .device = (uint64_t)status->st_dev,
        .inode = (uint64_t)status->st_ino,
        .size = status->st_size,
        .modified = status->st_mtim,
        .changed = status->st_ctim,
    };
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool stamp_equal(const FileStamp *a, const FileStamp *b) {
    return a->device == b->device && a->inode == b->inode && a->size == b->size &&
           (a->is_of_member || same_time(a->modified, b->modified)) &&
           same_time(a->changed, b->changed);
}

bool stamp_is_current(const FileStamp *stamp, const char *path) {
    struct stat status;
    if (!stamp->is_regular || stamp->is_too_fresh || stat(path, &status) != 0) {
        return false;
    }
    FileStamp now = stamp_of(&status);
    return stamp_equal(stamp, &now);
}
