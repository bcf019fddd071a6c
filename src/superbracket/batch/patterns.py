"""Patterns in a row of exposures, all in stops."""

from collections.abc import Sequence
from itertools import pairwise

SAME = 0.25  # stops; less than a camera's smallest step, which is a third
UNEVEN = 0.22  # of a step, by which nominal shutter speeds make equal steps differ, as in 6 s, 2 s and 0.5 s
BRACKET_SPAN = 0.9  # stops; automatic exposure wanders by less between two tries at one view
LONGEST_CYCLE = 15  # frames; the longest bracket that cameras shoot by themselves


def span(stops: Sequence[float]) -> float:
    return max(stops) - min(stops)


def is_ladder(stops: Sequence[float]) -> bool:
    """Three or more exposures, evenly spaced, in any order."""
    steps = [upper - lower for lower, upper in pairwise(sorted(stops))]
    return len(steps) >= 2 and min(steps) > SAME and span(steps) <= UNEVEN * max(*steps, 1)


def is_deliberate(stops: Sequence[float]) -> bool:
    """Whether someone kept changing the exposure, where a time-lapse would only drift."""
    changes = sum(abs(after - before) > SAME for before, after in pairwise(stops))
    return span(stops) >= BRACKET_SPAN and 4 * changes >= len(stops) - 1


def repeats(block: Sequence[float], following: Sequence[float]) -> bool:
    """Whether the same bracket is shot again, perhaps around a new metered value."""
    if len(following) != len(block) or span(block) < BRACKET_SPAN:
        return False
    drifts = [after - before for before, after in zip(block, following, strict=True)]
    return span(drifts) <= min(2 * SAME, span(block) / 8) and abs(drifts[0]) < span(block) / 2


def cycle_starts(stops: Sequence[float]) -> list[int]:
    """Where to cut, so that each round of a repeated bracket stands alone."""
    cuts: set[int] = set()
    start = 0
    while start < len(stops):
        period = next((n for n in range(2, LONGEST_CYCLE + 1) if rounds_again(stops, start, n)), None)
        if period is None:
            start += 1
            continue
        while rounds_again(stops, start, period):
            cuts |= {start, start + period, start + 2 * period}
            start += period
        start += period
    return sorted(cuts - {0, len(stops)})


def rounds_again(stops: Sequence[float], start: int, period: int) -> bool:
    return repeats(stops[start : start + period], stops[start + period : start + 2 * period])
