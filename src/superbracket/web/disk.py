"""Looking after the temporary folder."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import SuperbracketError

SPARE_BYTES = 200 * 10**6  # left free for everything else on the computer


def check_room(folder: Path, needed: int) -> None:
    if needed + SPARE_BYTES > (free := shutil.disk_usage(folder).free):
        raise SuperbracketError(
            f"The disk that holds {tempfile.gettempdir()} has {free / 1e9:.1f} GB free, and this needs "
            f"{(needed + SPARE_BYTES) / 1e9:.1f} GB. Remove a finished set, or choose a smaller scale"
        )


@contextmanager
def new_folder(parent: Path) -> Iterator[Path]:
    """An empty folder, which stays only if the block succeeds."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    try:
        yield folder
    except BaseException:
        discard(folder)
        raise


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
