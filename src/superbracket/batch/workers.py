"""Who does the jobs: threads in this process, or a Dask cluster. Both are `concurrent.futures` executors."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from ..errors import Cancelled, SuperbracketError
from ..tiles import Progress, cores, memory_budget
from .jobs import Job

Product = TypeVar("Product")

CONNECT_SECONDS = 3
POLL_SECONDS = 0.1  # between reports of progress
BYTES_PER_PIXEL = 6  # of a decoded frame, at 16 bits
WORKING_FRAMES = 6  # a job's working memory, counted in frames
CORES_PER_JOB = 4  # a job is threaded itself, but has serial stretches that a second one fills


@dataclass
class Workers:
    executor: Executor
    is_local: bool
    memory: int | None  # each job's budget

    def each(
        self, work: Callable[[Job, Progress | None], Product], jobs: Sequence[Job], advance: Callable[[float], None]
    ) -> Iterator[tuple[int, Future[Product]]]:
        """Each job's place and future, as they finish. Leaving early stops the local ones at their next step."""
        shares, stopped = [0.0] * len(jobs), False
        weights = [job.photos.pixels * (len(job.photos.paths) + WORKING_FRAMES) for job in jobs]

        def follow(place: int, stage: str, share: float) -> None:
            if stopped:
                raise Cancelled
            shares[place] = share

        pending: dict[Future[Product], int] = {}
        try:
            for place, job in enumerate(jobs):
                job = replace(job, merging=replace(job.merging, memory=self.memory))
                pending[self.executor.submit(work, job, partial(follow, place) if self.is_local else None)] = place
            while pending:
                for future in wait(pending, POLL_SECONDS, FIRST_COMPLETED).done:
                    shares[pending[future]] = 1.0
                    yield pending.pop(future), future
                advance(sum(share * weight for share, weight in zip(shares, weights, strict=True)) / sum(weights))
        finally:
            stopped = True
            for future in pending:
                future.cancel()


@contextmanager
def local_workers(jobs: Sequence[Job], memory: int | None) -> Iterator[Workers]:
    """As many jobs at once as keep the cores busy and fit the budget."""
    budget = memory_budget(memory)
    largest = max(BYTES_PER_PIXEL * job.photos.pixels * (len(job.photos.paths) + WORKING_FRAMES) for job in jobs)
    at_once = max(1, min(len(jobs), budget // largest, cores(), max(2, cores() // CORES_PER_JOB)))
    with ThreadPoolExecutor(at_once) as executor:
        yield Workers(executor, True, budget // at_once)


@contextmanager
def cluster_workers(address: str, memory: int | None) -> Iterator[Workers]:
    """Dask hands the jobs of a worker that dies to the others."""
    try:
        from distributed import Client
    except ImportError:
        raise SuperbracketError('--scheduler needs Dask: in the source folder, run pip install ".[cluster]"') from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks of what it also raises
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SuperbracketError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=10 * CONNECT_SECONDS)
        except TimeoutError:
            raise SuperbracketError(f"The scheduler at {address} has no workers: start `dask worker`") from None
        yield Workers(client.get_executor(pure=False), False, memory)
