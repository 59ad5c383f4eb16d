"""A program for gate_recording.py to edit. Usage: orders.py REST LOOP CALLS ADDED"""

import json
import sys
import textwrap
import time

BATCHES = 20
LINE = "1041,77,90210,5," * 20 + "3"
rest, loop, calls, added = map(int, sys.argv[1:])


def mix(value):
    for i in range(20):
        value = (value * 31 + i) % 1000003
    return value


def digest(value):
    for _ in range(5):
        value = mix(value)
        for j in range(10):
            value = (value * 17 + j) % 999983
    return value


def parse():
    return [int(field) for field in LINE.split(",")]


def validate():
    state = 0
    for i in range(rest * 100):
        state = (state * 7 + i) % 65521
    # A new call goes here.
    return state


def ingest():
    for _ in range(rest * 3):
        parse()
    validate()


def checksum():
    state = 0
    for i in range(loop * 100):
        state = (state * 13 + i) % 65521
    return state


def index():
    state = 0
    for i in range(calls):
        state += digest(i)
    for i in range(rest * 100):
        state = (state * 5 + i) % 65521
    return state


def store():
    checksum()
    index()


def rank():
    return sorted(i * 7919 % 211 for i in range(100))


def walk(depth):
    return mix(depth) if depth == 0 else walk(depth - 1) + walk(depth - 1)


def render():
    return textwrap.fill(json.dumps({"digest": digest(1), "rows": [1, 2, 3]}), 20)


def report():
    for _ in range(rest):
        rank()
        walk(4)
        render()


def handle():
    ingest()
    store()
    report()


def main():
    start = time.process_time()
    for _ in range(BATCHES):
        handle()
    print(time.process_time() - start)


main()
