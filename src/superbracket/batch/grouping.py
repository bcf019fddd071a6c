"""Which shots belong together. Tags decide where they are clear; only the rest is looked at."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import groupby, pairwise

from . import likeness, patterns
from .shots import Shot, stops

# Seconds from the end of one exposure to the start of the next.
QUICK = 2.0  # a camera's own bracket or burst, on a clock that counts whole seconds
BRISK = 10.0  # a self-timer, a remote control or a practised hand
PATIENT = 300.0  # a hand that changes the settings of a camera on a tripod
TICK = 0.99  # the most by which a clock that counts whole seconds misjudges a gap

LONGEST_SET = 100  # frames; a longer run of one view is a time-lapse
SIZE_TOLERANCE = 0.03  # frames of one set may be cropped a little differently
FOCAL_TOLERANCE = 0.05
CARD_FOLDER = re.compile(r"\d{3}\w{5}")  # DCF: a camera goes on from 100CANON to 101CANON

Run = list[Shot]


def streams(shots: list[Shot]) -> list[Run]:
    """Each camera's shots in each folder, in shooting order. Those without a clock stay in order of name."""
    by_source: dict[object, Run] = defaultdict(list)
    for shot in shots:
        by_source[shot.path.parent, shot.tags.camera, shot.tags.taken is None].append(shot)
    joined: list[Run] = []
    for stream in by_source.values():
        if stream[0].tags.taken:
            stream.sort(key=lambda shot: shot.tags.taken or 0)
            stamp_starts(stream)
        if joined and runs_on(joined[-1][-1], stream[0]):
            joined[-1] += stream
        else:
            joined.append(stream)
    return joined


def stamp_starts(stream: Run) -> None:
    """Some cameras stamp an exposure's end, which shows as shots that begin before the last one is over."""
    intervals = [(a, b, idle(a, b) + (a.tags.seconds or 0)) for a, b in pairwise(stream)]
    as_starts = sum(interval < (a.tags.seconds or 0) - TICK for a, _, interval in intervals)
    as_ends = sum(interval < (b.tags.seconds or 0) - TICK for _, b, interval in intervals)
    if as_starts > 0 == as_ends:
        for shot in stream:
            if shot.tags.taken and shot.tags.seconds:
                shot.tags = replace(shot.tags, taken=shot.tags.taken - timedelta(seconds=shot.tags.seconds))


def runs_on(last: Shot, first: Shot) -> bool:
    on_card = all(CARD_FOLDER.fullmatch(shot.path.parent.name) and shot.tags.taken for shot in (last, first))
    return on_card and last.path.name != first.path.name and abs(idle(last, first)) <= QUICK


def idle(one: Shot, following: Shot) -> float:
    """Seconds from the end of one exposure to the start of the next; 0 without a clock."""
    if one.tags.taken is None or following.tags.taken is None:
        return 0.0
    return (following.tags.taken - one.tags.taken).total_seconds() - (one.tags.seconds or 0)


def cut(run: Run, apart: Callable[[Shot, Shot], bool]) -> list[Run]:
    return cut_at(run, [place for place, pair in enumerate(pairwise(run), 1) if apart(*pair)])


def cut_at(run: Run, places: list[int]) -> list[Run]:
    return [run[start:end] for start, end in pairwise([0, *places, len(run)])]


def paced(run: Run, seconds: float) -> list[Run]:
    return cut(run, lambda one, following: idle(one, following) > seconds)


def rounds(run: Run) -> list[Run]:
    return cut_at(run, patterns.cycle_starts(stops(run)))


def sessions(stream: Run) -> list[Run]:
    """Stretches within which nothing rules a set out."""
    return cut(stream, lambda one, other: idle(one, other) > PATIENT or not same_setup(one, other))


def same_setup(one: Shot, other: Shot) -> bool:
    def near(a: float | None, b: float | None, tolerance: float) -> bool:
        return not a or not b or abs(a - b) <= tolerance * a

    return (
        (one.tags.camera, one.is_raw) == (other.tags.camera, other.is_raw)
        and near(one.tags.focal_length, other.tags.focal_length, FOCAL_TOLERANCE)
        and all(near(a, b, SIZE_TOLERANCE) for a, b in zip(sorted(one.size), sorted(other.size), strict=True))
    )


def sets_in(session: Run) -> list[Run]:
    """Three sieves, from the cheapest on. Each sees what the earlier ones left."""
    found: list[Run] = []
    for sieve in (camera_brackets, repeated_brackets, look_alikes):
        taken = {shot for run in found for shot in run}
        for is_taken, shots in groupby(session, key=taken.__contains__):
            stretch = list(shots)
            if not is_taken and len(stretch) > 1:
                found += sieve(stretch)
    return found


def is_tagged(run: Run) -> bool:
    return all(shot.tags.taken and shot.tags.exposure for shot in run)


def camera_brackets(stretch: Run) -> Iterator[Run]:
    """Even steps in quick succession, unless a shot close by takes the steps further."""
    if not is_tagged(stretch):
        return
    for brisk in paced(stretch, BRISK):
        blocks = [block for quick in paced(brisk, QUICK) for block in rounds(quick)]
        for before, block, after in zip([[], *blocks], blocks, [*blocks[1:], []], strict=False):
            longer = [block + beside for beside in (before[-1:], after[:1]) if beside]
            if patterns.is_ladder(stops(block)) and not any(patterns.is_ladder(stops(run)) for run in longer):
                yield block


def repeated_brackets(stretch: Run) -> Iterator[Run]:
    """Even steps that are shot more than once, as for a panorama."""
    if not is_tagged(stretch):
        return
    for brisk in paced(stretch, BRISK):
        blocks = rounds(brisk)
        if len(blocks) > 1:
            yield from (block for block in blocks if patterns.is_ladder(stops(block)))


def look_alikes(stretch: Run) -> Iterator[Run]:
    """Shots of one view, in which the exposure was changed on purpose or the shutter was held down."""
    varied = patterns.span(stops(stretch)) >= patterns.BRACKET_SPAN
    for view in (view for run in ([stretch] if varied else paced(stretch, QUICK)) for view in views(run)):
        for block in (block for attempt in attempts(view) for block in rounds(attempt)):
            runs = [block] if patterns.is_deliberate(stops(block)) else paced(block, QUICK)
            yield from (run for run in runs if 1 < len(run) <= LONGEST_SET)


def views(run: Run) -> list[Run]:
    """Cut where the view changes: at once, or bit by bit as in a pan."""
    levels = stops(run)
    if len(run) == 1 or (is_tagged(run) and patterns.span(levels) <= patterns.SAME and alike(run[0], run[-1])):
        return [run]
    starts = [0]
    for place, shot in enumerate(run[1:], 1):
        # The frames that are closest in exposure share the most. Of equal ones, the first shows a pan.
        away = {n: max(abs(levels[n] - levels[place]), patterns.SAME) for n in range(starts[-1], place)[:LONGEST_SET]}
        closest = sorted(away, key=away.__getitem__)
        witnesses = closest[: 1 if away[closest[0]] == patterns.SAME else 2]
        if not any(alike(run[n], shot) for n in witnesses):
            starts.append(place)
    return cut_at(run, starts[1:])


def alike(one: Shot, other: Shot) -> bool:
    if likeness.likeness(one.glance, other.glance) >= likeness.ALIKE:
        return True
    is_blank = likeness.is_flat(one.glance) or likeness.is_flat(other.glance)
    return is_blank and is_tagged([one, other]) and idle(one, other) <= BRISK  # nothing to see, so the clock decides


def attempts(view: Run) -> list[Run]:
    """Cut at a pause, far longer than the others, after which the same range of exposures is covered again."""
    gaps = [idle(*pair) for pair in pairwise(view)]
    usual = max(sorted(gaps)[len(gaps) // 2], QUICK / 2) if gaps else 0
    levels, starts = stops(view), [0]
    for place in (place for place, gap in enumerate(gaps, 1) if gap > 4 * usual):
        before, after = levels[starts[-1] : place], levels[place:]
        if min(max(before), max(after)) - max(min(before), min(after)) >= patterns.BRACKET_SPAN:
            starts.append(place)
    return cut_at(view, starts[1:])
