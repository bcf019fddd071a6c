"""Keep the frames that memory has no room for in a temporary file, which the system pages in as they are used."""

import mmap
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from ...errors import SuperbracketError
from ...frame import Frame


def held_within(frames: Iterable[Frame], limit: int) -> list[Frame]:
    """All the frames, with at most `limit` bytes of their pixels in memory.

    One file serves them all, as each mapping holds a descriptor. It has no name, so it goes when they do.
    """
    held: list[Frame] = []
    offsets: dict[int, int] = {}
    file = None
    with ExitStack() as stack:
        for frame in frames:
            limit -= frame.pixels.nbytes + (0 if frame.alpha is None else frame.alpha.nbytes)
            if limit < 0:
                try:
                    file = file or stack.enter_context(tempfile.TemporaryFile(buffering=0))
                    offsets[len(held)] = file.seek(-file.tell() % mmap.PAGESIZE, 1)
                    # Written, not mapped and filled: a full disk is then an error and not a crash.
                    frame.pixels.tofile(file)
                except OSError as error:
                    raise SuperbracketError(
                        f"{frame.name} fits neither in memory nor in {tempfile.gettempdir()} ({error}); "
                        "raise the memory budget, or set TMPDIR to a larger disk"
                    ) from error
                frame = replace(frame, pixels=np.broadcast_to(frame.pixels.dtype.type(0), frame.pixels.shape))
            held.append(frame)
        if file is not None:
            mapped = mmap.mmap(file.fileno(), 0)
            for index, offset in offsets.items():
                like = held[index].pixels
                held[index] = replace(held[index], pixels=np.ndarray(like.shape, like.dtype, mapped, offset))
    return held
