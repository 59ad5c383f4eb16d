"""A function that runs on two lines, recursion, and a caller with two call sites."""


def grind():
    coarse = sum(grain * 3 for grain in range(150_000))
    for grain in range(300_000):
        coarse += grain
    return coarse


def sift(passes):
    return sift(passes - 1) if passes else grind()


def main():
    for _ in range(4):
        grind()
        sift(3)


main()
