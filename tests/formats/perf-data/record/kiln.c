/* Works in a thread, a child process and the C library, for the live test. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

enum {
    STEPS = 20000000,
    BRICKS = 200000,
};

static volatile long heat;
static int bricks[BRICKS];

KEEP void kiln_fire(long steps) {
    while (steps--) {
        heat += steps;
    }
}

KEEP static int kiln_compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

KEEP void kiln_stack(void) {
    for (int i = 0; i < BRICKS; i++) {
        bricks[i] = i * (i % 1009) % BRICKS;
    }
    qsort(bricks, BRICKS, sizeof *bricks, kiln_compare);
    heat++;
}

KEEP void *kiln_glaze(void *unused) {
    kiln_fire(STEPS);
    heat++;
    return unused;
}

int main(int count, char **arguments) {
    if (count > 1) {
        kiln_stack();
        return 0;
    }
    if (fork() == 0) {
        kiln_fire(STEPS);
        return execl(arguments[0], arguments[0], "again", (char *)NULL);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, kiln_glaze, NULL);
    kiln_fire(STEPS);
    pthread_join(thread, NULL);
    return wait(NULL) < 0;
}
