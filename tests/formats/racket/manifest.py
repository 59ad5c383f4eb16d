from cuts import loses_whole_lines
from manifests import Manifest, Shape, Spelling, Syntax
from reports import RACKET


def chain(names):
    def block(n, name):
        own = "1(100.0%)" if n == len(names) else "0(0.0%)"
        caller = f"    {names[n - 2]} [{n - 1}] 100.0%\n" if n > 1 else ""
        callee = f"    {names[n]} [{n + 1}] 100.0%\n" if n < len(names) else ""
        return f"{caller} [{n}] 1(100.0%) {own} {name} /a.rkt:{n}:0\n{callee}{'-' * 40}\n"

    return (
        "Profiling results\n-----------------\n"
        "  Total cpu time observed: 1ms (out of 1ms)\n"
        "  Number of samples taken: 1 (once every 1ms)\n\n"
        f"{'=' * 40}\n  Caller\n Idx Total Self Name+src Local%\n  ms(pct) ms(pct) Callee\n"
        f"{'=' * 40}\n"
    ) + "".join(block(n, name) for n, name in enumerate(names, 1))


MANIFEST = Manifest(
    spellings={
        "text": Spelling(
            syntax=Syntax.REPORT,
            shape=Shape.EDGES,
            example="threads.txt",
            chain=chain,
            cost=("1(100.0%) work", "#(100.0%) work"),
            lookalikes="$ make\nworker [1] NaN% done\n",
        )
    },
    losses={
        "cut": RACKET[: RACKET.index(" [2]  70")],
        "header alone": RACKET[: RACKET.index("  Number")],
    },
    oddities={"text among its rows": RACKET.replace(" [2]  70", "retrying\n [2]  70")},
    bombs={"reports": (b"", chain(["main"]).encode())},
    half_records=[("threads.txt", "\n[2]  90(")],
    silent_cuts={"below a rule, with no call across it": loses_whole_lines},
)
