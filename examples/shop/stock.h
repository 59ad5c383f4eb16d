#include <string>

constexpr int REQUESTS = 100;
constexpr int STEPS = 500000;

void parse(int steps);
void reply(int steps);
bool is_order(const std::string &text);
