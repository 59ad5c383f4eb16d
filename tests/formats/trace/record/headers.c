#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    return puts("hello") == EOF ? EXIT_FAILURE : EXIT_SUCCESS;
}
