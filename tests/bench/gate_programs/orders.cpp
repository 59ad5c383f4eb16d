// A program for gate_recording.py to edit. Usage: orders REST LOOP CALLS ADDED
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

const int batches = 20;
long rest, loop, calls, added, sink;
std::string line;

[[gnu::noipa]] long mix(long value) {
    for (int i = 0; i < 40; i++)
        value = (value * 31 + i) % 1000003;
    return value;
}

[[gnu::noipa]] long digest(long value) {
    for (int i = 0; i < 20; i++) {
        value = mix(value);
        for (int j = 0; j < 20; j++)
            value = (value * 17 + j) % 999983;
    }
    return value;
}

[[gnu::noipa]] std::vector<long> parse() {
    std::vector<long> numbers;
    std::istringstream fields(line);
    for (std::string field; std::getline(fields, field, ',');)
        numbers.push_back(std::stol(field));
    return numbers;
}

[[gnu::noipa]] void validate() {
    for (long i = 0; i < rest * 500; i++)
        sink = (sink * 7 + i) % 65521;
    // A new call goes here.
}

[[gnu::noipa]] void ingest() {
    for (long i = 0; i < rest * 2; i++)
        sink += parse().size();
    validate();
}

[[gnu::noipa]] void checksum() {
    for (long i = 0; i < loop * 1000; i++)
        sink = (sink * 13 + i) % 65521;
}

[[gnu::noipa]] void index() {
    for (long i = 0; i < calls; i++)
        sink += digest(i);
    for (long i = 0; i < rest * 500; i++)
        sink = (sink * 5 + i) % 65521;
}

[[gnu::noipa]] void store() {
    checksum();
    index();
}

[[gnu::noipa]] void rank() {
    std::vector<long> values(500);
    for (size_t i = 0; i < values.size(); i++)
        values[i] = i * 7919 % 503;
    std::sort(values.begin(), values.end());
    sink += values[0];
}

[[gnu::noipa]] long walk(int depth) {
    return depth == 0 ? mix(sink) : walk(depth - 1) + walk(depth - 1);
}

[[gnu::noipa]] void render() {
    char text[64];
    for (int i = 0; i < 30; i++)
        sink += std::snprintf(text, sizeof text, "%d: %.2f", i, i / 7.0);
    sink += digest(sink);
}

[[gnu::noipa]] void report() {
    for (long i = 0; i < rest; i++) {
        rank();
        sink += walk(5);
        render();
    }
}

[[gnu::noipa]] void handle() {
    ingest();
    store();
    report();
}

int main(int, char **arguments) {
    rest = std::atol(arguments[1]);
    loop = std::atol(arguments[2]);
    calls = std::atol(arguments[3]);
    added = std::atol(arguments[4]);
    for (int i = 0; i < 20; i++)
        line += "1041,77,90210,5,";
    std::clock_t start = std::clock();
    for (int i = 0; i < batches; i++)
        handle();
    std::printf("%f\n", double(std::clock() - start) / CLOCKS_PER_SEC);
}
