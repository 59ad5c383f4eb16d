static int square(int n) {
    return n * n;
}

int sum_of_squares(int count);

int sum_of_squares(int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) {
        sum += square(i);
    }
    return sum;
}
