// Names with spaces, brackets and commas.
namespace {
volatile unsigned long stock;
}

template <typename Item, int Rows> struct Shelf {
    void operator[](unsigned long count) const {
        for (unsigned long i = 0; i < count; i++) {
            stock = stock + i;
        }
    }
};

static void restock(const Shelf<unsigned char, 2> &shelf, int (&counts)[3]) {
    for (int count : counts) {
        shelf[static_cast<unsigned long>(count)];
    }
}

int main() {
    int counts[3] = {20000000, 30000000, 40000000};
    restock(Shelf<unsigned char, 2>{}, counts);
    Shelf<long, 5>{}[50000000];
    return 0;
}
