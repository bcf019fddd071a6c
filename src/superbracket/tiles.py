"""How work is cut up, spread over threads, reported and stopped."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar, cast

import psutil

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

Progress = Callable[[str, float], None]
"""Called with the stage's name and the finished share of the whole job. What it raises stops the work."""


class Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def grown(self, halo: int) -> "Box":
        return Box(self.top - halo, self.left - halo, self.height + 2 * halo, self.width + 2 * halo)


def plan(height: int, width: int, side: int, across: int | None = None) -> list[Box]:
    """Tiles that cover a picture, row by row. They are square, unless they are `across` wide."""
    across = across or side
    return [
        Box(top, left, min(side, height - top), min(across, width - left))
        for top in range(0, height, side)
        for left in range(0, width, across)
    ]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def memory_budget(asked: int | None) -> int:
    """Bytes that a job may use: as asked, or half of what is free."""
    return asked or int(psutil.virtual_memory().available) // 2


def threaded(
    work: Callable[[Item], Outcome], items: Iterable[Item], *, threads: int | None = None, ahead: int | None = None
) -> Iterator[Outcome]:
    """`map` on every core, in order, at most `ahead` items in front of the consumer.

    Leaving early, as on Ctrl-C, drops the items that have not started.
    """
    threads = threads or cores()
    pending: deque[Future[Outcome]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > (ahead or 2 * threads):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_background(work: Callable[[], Outcome]) -> Future[Outcome]:
    """Start work on a thread of its own."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future


def per_thread(make: Callable[[], Item]) -> Callable[[], Item]:
    """Gives each thread that calls it a thing of its own, made at the first call."""
    local = threading.local()

    def own() -> Item:
        if not hasattr(local, "thing"):
            local.thing = make()
        return cast(Item, local.thing)

    return own


@dataclass
class Stages:
    """Times a job's stages, and tells the callback how far the job has come."""

    progress: Progress | None = None
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str, start: float, end: float) -> Iterator[Callable[[float], None]]:
        """A stage that spans `start` to `end` of the job; call what it yields with the stage's finished share."""

        def advance(share: float) -> None:
            if self.progress is not None:
                self.progress(name, start + share * (end - start))

        began = time.perf_counter()
        advance(0)
        yield advance
        self.seconds[name] = time.perf_counter() - began
        advance(1)
