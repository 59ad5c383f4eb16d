"""Recursion, two functions of one name, a built-in function and a name outside ASCII."""


def knead(turns):
    for _ in range(60_000):
        pass
    return knead(turns - 1) if turns else 0


class Loaf:
    def bake(self):
        return knead(3)


class Bun:
    def bake(self):
        return sum(range(400_000))


def crème():
    return sorted(range(50_000), reverse=True)


def main():
    for item in (Loaf(), Loaf(), Bun()):
        item.bake()
    knead(1)
    crème()


main()
