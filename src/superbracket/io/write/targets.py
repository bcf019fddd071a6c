"""Where a file may be written, and writing it so that a failure harms nothing."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...errors import SuperbracketError
from .ours import written_by_us

PathLike = str | os.PathLike[str]


def check_target(path: PathLike, *, inputs: Iterable[PathLike] = (), overwrite: bool = False) -> None:
    """Refuse a path, of any format, that cannot be written or that holds something worth keeping."""
    path = Path(path)
    with blamed_on(path):
        folder = _real(path).parent
        if not folder.is_dir():
            raise SuperbracketError(f"Cannot write {path}: the folder {path.parent} does not exist")
        if path.exists():
            if not path.is_file():
                raise SuperbracketError(f"Cannot write {path}: it is {'a folder' if path.is_dir() else 'not a file'}")
            if any(Path(source).exists() and path.samefile(source) for source in inputs):
                raise SuperbracketError(f"Cannot write {path}: it is also an input, and inputs are never replaced")
            if not overwrite and not written_by_us(path):
                raise SuperbracketError(
                    f"Cannot write {path}: it exists, and superbracket did not write it. "
                    "Choose another name, or add --overwrite"
                )
        # Permission bits do not tell of read-only disks and network shares; trying does.
        probe = _temporary(path)
        probe.touch(exist_ok=False)
        probe.unlink()


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a temporary path with the same suffix, which replaces `path` if the block succeeds and is gone otherwise."""
    path = Path(path)
    temporary = _temporary(path)
    try:
        with blamed_on(path):
            yield temporary
            if path.exists():
                with suppress(OSError):  # memory cards keep no permissions
                    shutil.copymode(path, temporary)
            temporary.replace(_real(path))
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Put the system's errors, such as a full disk, in words that name the file."""
    try:
        yield
    except OSError as error:
        raise SuperbracketError(f"Cannot write {path}: {error.strerror or error}") from error


def _real(path: Path) -> Path:
    """A symbolic link is written through, as other programs do."""
    return Path(os.path.realpath(path))


def _temporary(path: Path) -> Path:
    """Hidden, so that no folder scan takes it for a photo, and beside the target, so that renaming it is atomic."""
    return _real(path).with_name(f".superbracket-{secrets.token_hex(6)}{path.suffix}")
