import time


def build():
    return [[n] for n in range(60_000)]


def nap():
    time.sleep(0.03)


def main():
    kept = build()
    nap()
    return len(kept)


main()
