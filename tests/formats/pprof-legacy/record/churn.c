/* Keeps many small blocks and a few large ones, frees others at once, and then spins. */
#include <stdlib.h>

void *volatile block;

void keep_small(void) {
    for (int i = 0; i < 20000; i++) {
        block = malloc(100);
    }
}

void keep_large(void) {
    for (int i = 0; i < 40; i++) {
        block = malloc(200000);
    }
}

void churn(void) {
    for (int i = 0; i < 5000; i++) {
        free(block = malloc(3000));
    }
}

void spin(void) {
    for (volatile long i = 0; i < 400000000; i++) {
    }
}

int main(void) {
    keep_small();
    keep_large();
    churn();
    spin();
    return 0;
}
