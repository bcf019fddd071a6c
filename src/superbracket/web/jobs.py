"""Work that takes long: it waits its turn on a thread, shows how far it is, and can be cancelled."""

import logging
from collections.abc import Callable
from concurrent.futures import Executor

from numba.core.event import install_recorder

from ..errors import Cancelled, SuperbracketError
from ..tiles import Progress


class Job:
    def __init__(self, work: Callable[[Progress], None], queue: Executor) -> None:
        self._stage, self.share = "waiting its turn", 0.0
        self._compiled: list[object] = []  # Numba's events, which it raises only for kernels that are not on disk
        self.error: str | None = None
        self._cancelled = False
        self._future = queue.submit(self._run, work)

    @property
    def is_active(self) -> bool:
        return not self._future.done()

    @property
    def stage(self) -> str:
        return f"{self._stage} (the first time is slow)" if self._compiled else self._stage

    def cancel(self) -> None:
        self._cancelled, self._stage = True, "cancelling"
        self._future.cancel()

    def _advance(self, stage: str, share: float) -> None:
        if self._cancelled:
            raise Cancelled("Cancelled")
        self._stage, self.share = stage, share

    def _run(self, work: Callable[[Progress], None]) -> None:
        try:
            self._advance("starting", 0)
            with install_recorder("numba:compile") as recorder:
                self._compiled = recorder.buffer
                work(self._advance)
        except Exception as error:
            self.error = None if self._cancelled else explained(error)


def explained(error: Exception) -> str:
    if isinstance(error, SuperbracketError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Choose a smaller scale or fewer frames, or close other programs"
    if isinstance(error, OSError):
        return f"The temporary folder could not be used: {error.strerror or error}"
    logging.getLogger(__name__).error("A job failed", exc_info=error)
    return f"superbracket met a fault of its own ({type(error).__name__}: {error}). The terminal has the details"
