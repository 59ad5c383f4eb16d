from cuts import is_between_lines, is_in_brackets
from harness import fixture
from manifests import Manifest, Shape, Spelling, Syntax


def chain(names):
    frames = "".join(f"\t{0x1000:16x} {name}+0x1 (/bin/app)\n" for name in reversed(names))
    return f"app  4200 [001]   710.000100:          1 cycles: \n{frames}\n"


def many(count):
    return "".join(
        f"job 7 {n}.000001: 5 cycles:\n\t10 f{n // 3}+0x1 (/job)\n\t20 a{n % 101}+0x1 (/job)\n"
        "\t30 main+0x1 (/job)\n\n"
        for n in range(count)
    )


def record(number, stack, chance):
    event = "faults" if number > 4000 and number % 3 == 0 else "cycles"
    heading = f"job {number // 900} {100 + number % 4} {number / 1000:.6f}: {number} {event}:\n"
    return heading + "".join(f"\t  4010a0 {name}+0x1 (/bin/job)\n" for name in stack) + "\n"


def is_in_first_sample(cut):
    return cut.samples_left == 0 or (cut.samples_left == 1 and not is_in_brackets(cut))


def is_in_last_field(cut):
    return not (is_in_brackets(cut) or "(/" in cut.lost_of_line or "([" in cut.lost_of_line)


SAMPLE = "mill 7 [001] 10.000100: 1000 cycles: \n\t403310 grind+0x1c (/bin/mill)\n\n"
FLAT = fixture("perf/flat.perf").read_text().splitlines(keepends=True)

MANIFEST = Manifest(
    spellings={
        "script": Spelling(
            syntax=Syntax.LINES,
            shape=Shape.STACKS,
            example="dwarf.perf",
            chain=chain,
            many=many,
            cost=(" 1 cycles", " # cycles"),
            decimal_point=r"(?<= )(\d+)\.(\d{6,9})(?=:)",
            record=record,
            record_options="metric=samples",
            texts={"one-line": FLAT[0], "two-lines": FLAT[0] + FLAT[1]},
        )
    },
    losses={"chain without a heading": SAMPLE * 2 + SAMPLE.replace("10.000100", "1x.000100")},
    oddities={
        "its own lost samples": f"{SAMPLE}mill 7 [001] 10.000200: PERF_RECORD_LOST lost 3\n{SAMPLE}"
    },
    bombs={"newlines after samples": (SAMPLE.encode(), b"\n"), "samples": (b"", SAMPLE.encode())},
    half_records=[
        ("dwarf.perf", "crush+0x25 ("),
        ("flat.perf", "   Pool Wo"),
        ("flat-more-fields.perf", "[unknown] ([stack])"),
    ],
    silent_cuts={
        "between two lines": is_between_lines,
        "in or above the first sample": is_in_first_sample,
        "in a last field that nothing closes": is_in_last_field,
    },
)
