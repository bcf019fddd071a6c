"""The command's own process: a quick start, a quick end, and Ctrl-C that is never kept waiting."""

import _thread
import ctypes
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from .terminal import Terminal

if TYPE_CHECKING:
    from ..tiles import Progress

GRACE_SECONDS = 0.6  # for the work to unwind by itself after Ctrl-C
REPEAT_SECONDS = 0.02  # for the call that dropped a Ctrl-C to return
STOPS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]
TEMPORARY = ".superbracket-"  # how `io.write.atomic` names its files
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h
REUSED_BYTES = 32 << 20  # the largest block that glibc can be told to keep for reuse

temporaries: set[Path] = set()  # all that this process has opened; the finished ones are gone already


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    INTERRUPTED = 130


def prepare() -> None:
    """Call this before NumPy is imported."""
    # Our own threads fill the cores, and OpenBLAS's would spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a few hundred thousand lasting objects, which the collector would search again and again.
    gc.disable()
    tune_heap()
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # closed by whoever started us
            setattr(sys, stream, Path(os.devnull).open("w"))  # noqa: SIM115
    for stop in STOPS:
        if signal.getsignal(stop) == signal.SIG_DFL:  # nohup has it ignored
            signal.signal(stop, signal.default_int_handler)
    sys.unraisablehook = repeat_interrupt
    sys.addaudithook(note_temporary)


def repeat_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops what a destructor or a callback from C raises, and loading Numba's code runs many of both."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(REPEAT_SECONDS, _thread.interrupt_main, [signal.SIGTERM]).start()  # SIGINT may be ignored
    else:
        sys.__unraisablehook__(lost)


def tune_heap() -> None:
    """By default glibc keeps a heap for each thread, which wastes a tenth of a merge's memory and more in a batch.

    It also hands each tile's arrays back to the system, which must then clear them again for the next tile.
    """
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)
        mallopt(M_MMAP_THRESHOLD, REUSED_BYTES)
        mallopt(M_TRIM_THRESHOLD, 2 * REUSED_BYTES)


def leave(status: int) -> NoReturn:
    """End now. Every file is closed by then, and taking Numba apart would cost a tenth of a second."""
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


@contextmanager
def working(terminal: Terminal, *, time_left: bool = False) -> Iterator["Progress | None"]:
    """Around the long part of a command, once its imports are done. Yields the progress callback."""
    imports_are_done()
    with compile_notice(terminal), impatient(terminal), terminal.progress(time_left=time_left) as progress:
        yield progress


def imports_are_done() -> None:
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


@contextmanager
def compile_notice(terminal: Terminal) -> Iterator[None]:
    """Numba raises this event only for a kernel that it does not find on disk."""
    from numba.core import event

    first = threading.Lock()

    class Listener(event.Listener):
        def on_start(self, _: object) -> None:
            if first.acquire(blocking=False):
                terminal.say("Compiling for this processor. Each part needs this once, for up to half a minute.")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@contextmanager
def impatient(terminal: Terminal) -> Iterator[None]:
    """Python hears Ctrl-C only between calls, and a codec or the compiler can take long or swallow it.

    So a thread listens too, and ends the process if the block is still running a moment later.
    """
    import socket

    finished = threading.Event()
    listener, bell = socket.socketpair()

    def watch() -> None:
        with listener:
            while (heard := listener.recv(1)) and heard[0] not in STOPS:
                pass
        if heard and not finished.wait(GRACE_SECONDS):
            discard_unfinished()
            terminal.interrupted()
            leave(Status.INTERRUPTED)

    with bell:
        bell.setblocking(False)
        earlier = signal.set_wakeup_fd(bell.fileno())
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
            signal.set_wakeup_fd(earlier)


def discard_unfinished() -> None:
    for path in list(temporaries):
        with suppress(OSError):
            path.unlink()


def note_temporary(event: str, arguments: tuple[object, ...]) -> None:
    if event == "open" and (name := str(arguments[0])).rpartition(os.sep)[2].startswith(TEMPORARY):
        temporaries.add(Path(name))
