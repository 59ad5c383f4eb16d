"""Random programs, edits that make a tenth of them double, and noisy sampled runs of both.

A program maps each stack, a tuple of names from the outermost, to its share of the unedited run.
Everything is drawn from the random.Random that is passed in.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

EDITS = ("slower_loop", "new_call", "more_calls")
SHARED_FRACTION = 0.2
CHANCE_OF_SHARED_CALL = 0.3
CHANCE_OF_RECURSION = 0.05
CLOSEST_CANDIDATES = 5
LEAST_EVIDENCE = 0.2


@dataclass
class Change:
    before: dict
    after: dict
    edited: str
    mere_callers: set


def scaled(stacks, total):
    factor = total / sum(stacks.values())
    return {stack: cost * factor for stack, cost in stacks.items()}


def random_program(rng, functions=None):
    """A tree of calls, whose last functions are helpers that any earlier one may also call."""
    count = functions or rng.randint(50, 200)
    names = ["main", *(f"f{number}" for number in range(1, count))]
    first_shared = round(count * (1 - SHARED_FRACTION))
    calls = [{} for _ in names]
    for function in range(1, count):
        calls[rng.randrange(min(function, first_shared))][function] = rng.lognormvariate(0, 0.5)
    for function in range(count - 1):
        if rng.random() < CHANCE_OF_SHARED_CALL:
            helper = rng.randrange(max(function + 1, first_shared), count)
            calls[function][helper] = rng.lognormvariate(0, 0.5)
    own_costs = [rng.lognormvariate(0, 1.5) for _ in names]
    depths = [rng.randint(2, 4) if rng.random() < CHANCE_OF_RECURSION else 1 for _ in names]
    program = {}

    def visit(function, stack, times):
        for _ in range(depths[function]):
            stack += (names[function],)
            program[stack] = own_costs[function] * times / depths[function]
        for callee, times_per_call in calls[function].items():
            visit(callee, stack, times * times_per_call)

    visit(0, (), 1)
    return scaled(program, 1)


def costs_by(program, keys_of):
    costs = defaultdict(float)
    for stack, cost in program.items():
        for key in dict.fromkeys(keys_of(stack)):
            costs[key] += cost
    return costs


def pick_near(rng, costs, share):
    return rng.choice(sorted(costs, key=lambda key: abs(costs[key] - share))[:CLOSEST_CANDIDATES])


def with_share(program, is_part, share):
    """The program, rescaled so that some of its stacks have exactly this share; and those."""
    part = scaled({stack: cost for stack, cost in program.items() if is_part(stack)}, share)
    others = {stack: cost for stack, cost in program.items() if stack not in part}
    return scaled(others, 1 - share) | part, part


def slower_loop(rng, program, share):
    function = pick_near(rng, costs_by(program, lambda stack: stack[-1:]), share)
    return function, *with_share(program, lambda stack: stack[-1] == function, share)


def more_calls(rng, program, share):
    """Samples cannot tell a leaf that its only caller calls more from a slower leaf, nor a wrapper
    that calls more from one that is called more. So such calls are not picked.
    """
    totals = costs_by(program, lambda stack: stack)
    own_under_caller = costs_by(program, lambda stack: [tuple(dict.fromkeys(stack))[-2:]])
    telling = {
        (caller, callee): cost
        for (caller, callee), cost in costs_by(program, pairwise).items()
        if caller != callee
        and own_under_caller[caller, callee] <= (1 - LEAST_EVIDENCE) * totals[callee]
        and cost <= (1 - LEAST_EVIDENCE) * totals[caller]
    }
    call = pick_near(rng, telling, share)
    return call[0], *with_share(program, lambda stack: call in pairwise(stack), share)


def new_call(rng, program, share):
    """Any function calls a new library or, as often, a function that only others called."""
    function = rng.choice(sorted({stack[-1] for stack in program}))
    sites = {stack: cost for stack, cost in program.items() if stack[-1] == function}
    related = {name for stack in program if function in stack for name in stack}
    strangers = [stack for stack in program if stack[-1] not in related]
    if strangers and rng.random() < 0.5:
        entry = rng.choice(strangers)
        callee = {
            stack[len(entry) - 1 :]: cost
            for stack, cost in program.items()
            if stack[: len(entry)] == entry
        }
    else:
        library = random_program(rng, rng.randint(3, 10))
        callee = {tuple(f"lib_{name}" for name in stack): cost for stack, cost in library.items()}
    added = {site + stack: sites[site] * cost for site in sites for stack, cost in callee.items()}
    return function, program, scaled(added, share)


def random_change(rng, edit, share=0.1, functions=None):
    """A program before and after one of EDITS, which adds `share` to its run."""
    make_edit = {"slower_loop": slower_loop, "new_call": new_call, "more_calls": more_calls}[edit]
    edited, before, added = make_edit(rng, random_program(rng, functions), share)
    after = before | {stack: before.get(stack, 0) + cost for stack, cost in added.items()}
    callers = {name for stack in added for name in stack[: stack.index(edited)]}
    return Change(before, after, edited, callers)


def sampled_run(rng, program, samples=1500, run_noise=0.03, function_noise=0.03):
    """Folded stacks. A noise is the deviation of a log-normal factor, drawn anew for each run.

    `samples` is the mean for an unedited program. The counts are Poisson: a normal total, dealt out.
    """
    speed = rng.lognormvariate(0, run_noise)
    factors = defaultdict(lambda: rng.lognormvariate(0, function_noise))
    means = [samples * speed * factors[stack[-1]] * cost for stack, cost in program.items()]
    total = round(rng.gauss(sum(means), sum(means) ** 0.5))
    counts = Counter(rng.choices([";".join(stack) for stack in program], means, k=total))
    return "".join(f"{stack} {count}\n" for stack, count in sorted(counts.items()))


def write_runs(rng, program, directory, count, **sampling):
    """Writes run0.folded and so on, and returns their paths."""
    directory.mkdir(parents=True, exist_ok=True)
    paths = [directory / f"run{number}.folded" for number in range(count)]
    for path in paths:
        path.write_text(sampled_run(rng, program, **sampling))
    return paths
