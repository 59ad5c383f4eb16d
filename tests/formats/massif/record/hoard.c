/* Keeps 30,000 bytes, and for a moment 50,000 more. */
#include <stdlib.h>

static void *take(size_t size) {
    return malloc(size);
}

static void *keep(void) {
    return take(30000);
}

static void churn(void) {
    free(take(50000));
}

int main(void) {
    void *kept = keep();
    churn();
    free(kept);
    return 0;
}
