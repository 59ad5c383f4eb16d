// One thread answers requests while another counts stock. With an argument, parse does more work.
#include <pthread.h>

#include <thread>

#include "stock.h"

static void *serve(void *is_slow) {
    pthread_setname_np(pthread_self(), "http");
    for (int request = 0; request < REQUESTS; request++) {
        parse(is_slow ? 3 * STEPS : STEPS);
        reply(STEPS);
    }
    return nullptr;
}

int main(int, char **argv) {
    std::thread server(serve, argv[1]);
    for (int request = 0; request < REQUESTS; request++) {
        parse(STEPS);
    }
    server.join();
}
