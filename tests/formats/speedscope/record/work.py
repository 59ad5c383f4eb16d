"""Two threads, recursion, and a function that runs on several lines."""

import threading


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def spin(rounds):
    total = 0
    for i in range(rounds):
        total += i * i
        total %= 1009
    return total


def main():
    worker = threading.Thread(target=spin, args=(6_000_000,), name="worker")
    worker.start()
    fib(32)
    worker.join()
    spin(3_000_000)


main()
