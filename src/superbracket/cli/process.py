"""The command's own process: a quick start, a quick end, and Ctrl-C that is never kept waiting."""

import gc
import os
import signal
import sys
from enum import IntEnum
from typing import NoReturn


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    INTERRUPTED = 130


def prepare() -> None:
    """Call this before NumPy is imported."""
    # Our own threads fill the cores, and OpenBLAS's would spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make some 100,000 lasting objects, which the collector would search again and again.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def leave(status: int) -> NoReturn:
    """End now. Every file is closed by then, and taking Numba apart would cost a tenth of a second."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
