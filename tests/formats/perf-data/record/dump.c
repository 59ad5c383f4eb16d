/* Prints what perf would sample in leaf(): the stack pointer, the frame pointer, the address, the
 * stack in hex, and the process's mappings. With an argument, that is inside a signal's handler. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>

#define KEEP __attribute__((noinline))

static char *volatile top;
static volatile int calls;

KEEP void leaf(int unused) {
    char *stack;
    uintptr_t frame;
    uintptr_t here;
#ifdef __x86_64__
    __asm__ volatile("mov %%rsp, %0; mov %%rbp, %1; lea 0(%%rip), %2"
                     : "=a"(stack), "=c"(frame), "=d"(here));
#else
    __asm__ volatile("mov %0, sp; mov %1, x29; adr %2, ." : "=r"(stack), "=r"(frame), "=r"(here));
#endif
    printf("%lx %lx %lx ", (uintptr_t)stack, frame, here);
    for (; stack < top; stack++) {
        printf("%02x", (unsigned char)*stack);
    }
    putchar('\n');
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;) {
        putchar(c);
    }
    calls += fclose(maps) + unused;
}

/* Its frame has no fixed size. */
KEEP void middle(int size) {
    volatile char room[size];
    room[0] = 0;
    if (size > 1) {
        calls += raise(SIGUSR1);
    } else {
        leaf(0);
    }
    calls += room[0];
}

KEEP void outer(int size) {
    middle(size);
    calls++;
}

int main(int count, char **arguments) {
    top = (char *)arguments;
    (void)signal(SIGUSR1, leaf);
    outer(count);
    return calls == 0;
}
