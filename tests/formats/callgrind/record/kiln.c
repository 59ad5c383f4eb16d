/* A loop, recursion, mutual recursion and inlined code. With an argument, a second thread too. */
#include <pthread.h>
#include <stddef.h>

#include "kiln.h"

static volatile unsigned sink = 1; /* Valgrind reads no symbols from a program with no data. */

static void fire(unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        sink = glaze(sink + i);
    }
}

static unsigned fib(unsigned n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void cool(unsigned depth);

static void heat(unsigned depth) {
    fire(10);
    if (depth) {
        cool(depth - 1);
    }
}

static void cool(unsigned depth) {
    sink = glaze(sink);
    heat(depth);
}

static void *work(void *unused) {
    fire(1000);
    sink = fib(10);
    heat(5);
    return unused;
}

#ifdef BARE
/* For x86-64 Linux, where system call 60 is exit. */
__attribute__((force_align_arg_pointer)) void _start(void) {
    work(NULL);
    __asm__ volatile("syscall" : : "a"(60), "D"(0));
}
#else
int main(int argc, char **argv) {
    work(argv);
    pthread_t thread;
    if (argc > 1 && pthread_create(&thread, NULL, work, NULL) == 0) {
        pthread_join(thread, NULL);
    }
    return 0;
}
#endif
