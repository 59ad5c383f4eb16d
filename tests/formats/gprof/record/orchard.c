/* Recursion, a cycle, and a static function whose name press.c uses too. */
void press(void);

static volatile unsigned long fruit;

static void sort(unsigned long count) {
    for (unsigned long i = 0; i < count; i++) {
        fruit += i;
    }
}

static void climb(int height) {
    for (unsigned long i = 0; i < 9000000; i++) {
        fruit += i;
    }
    if (height > 0) {
        climb(height - 1);
    }
}

static void shake(int turns);

static void gather(int turns) {
    sort(8000000);
    if (turns > 0) {
        shake(turns - 1);
    }
}

static void shake(int turns) {
    for (unsigned long i = 0; i < 12000000; i++) {
        fruit += i;
    }
    gather(turns);
}

int main(void) {
    climb(6);
    gather(3);
    sort(20000000);
    press();
    return 0;
}
