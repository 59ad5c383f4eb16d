/* Burns time in a few functions: one recursive, one inlined, one on a thread with an awkward name.
 * The argument is how many million steps each takes. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum {
    MILLION = 1000000,
    SIFT_DEPTH = 3,
};

static long steps;

static inline __attribute__((always_inline)) void crush(long count) {
    for (volatile long i = 0; i < count; i++) {
    }
}

static __attribute__((noinline)) void grind(void) {
    crush(steps);
    for (volatile long i = 0; i < steps; i++) {
    }
}

static __attribute__((noinline)) void sift(int depth) { /* NOLINT(misc-no-recursion) */
    if (depth > 0) {
        sift(depth - 1);
    }
    for (volatile long i = 0; i < steps / SIFT_DEPTH; i++) {
    }
}

static void *work(void *unused) {
    prctl(PR_SET_NAME, "Pool Worker 2");
    grind();
    return unused;
}

int main(int argc, char **argv) {
    const int decimal = 10;
    steps = MILLION * (argc > 1 ? strtol(argv[1], NULL, decimal) : 1);
    pthread_t worker;
    if (pthread_create(&worker, NULL, work, NULL) != 0) {
        return 1;
    }
    sift(SIFT_DEPTH);
    grind();
    return pthread_join(worker, NULL);
}
