#include <regex> // needless: the cookbook finds what it costs

#include "stock.h"

static thread_local volatile unsigned state;

void parse(int steps) {
    for (int i = 0; i < steps; i++) {
        state = state * state + i;
    }
}

void reply(int steps) {
    for (int i = 0; i < steps; i++) {
        state = state * state - i;
    }
}

bool is_order(const std::string &text) {
    return text.rfind("book-", 0) == 0;
}
