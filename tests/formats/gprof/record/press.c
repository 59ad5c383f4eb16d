void press(void);

static volatile unsigned long juice;

static void sort(unsigned long count) {
    for (unsigned long i = 0; i < count; i++) {
        juice += i;
    }
}

void press(void) {
    sort(60000000);
    sort(60000000);
}
