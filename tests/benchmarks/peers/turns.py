"""Timing the programs in turn, so that a machine's slow spells fall on all of them."""

import statistics


def medians(programs, measure, *, rounds, block, warm_up):
    """Each program's median of `measure(program)`, taken `block` calls at a time, after `warm_up` uncounted ones."""
    times = {program: [] for program in programs}
    blocks = [warm_up, *(min(block, rounds - done) for done in range(0, rounds, block))]
    for turn, calls in enumerate(blocks):
        first = turn % len(programs)
        for program in programs[first:] + programs[:first]:
            times[program] += [measure(program) for _ in range(calls)]
            program.settle()
    return {program: statistics.median(taken[warm_up:]) for program, taken in times.items()}
