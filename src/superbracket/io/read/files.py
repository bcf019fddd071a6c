"""Recognise a file by its content, and blame it by name for whatever goes wrong."""

import importlib
import logging
import os
import re
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...errors import SuperbracketError
from ...frame import MAX_PIXELS
from .header import Header, Unreadable

SIGNATURE_BYTES = 64
# The first match names the module under `formats`, which is imported only when such a file turns up.
SIGNATURES = {
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG\r\n\x1a\n",
    "raw": rb"IIR[OS]|MMOR|IIU\0|FUJIFILMCCD-RAW|....ftypcrx |II\*\0....CR|II....HEAPCCDR|\0MRM",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftyp(....){0,8}avi[fs]",
    "heic": rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)",
    "other": rb"v/1\x01|#\?(RADIANCE|RGBE)|BM....\0\0\0\0|P[2356Ff]\s|GIF8|\xff\x0a|\0\0\0\x0c(JXL|jP )",
}
RECOGNISER = re.compile(b"|".join(b"(?P<%s>%s)" % (name.encode(), start) for name, start in SIGNATURES.items()), re.S)

# The library never prints. Damage that matters raises; these would only remark on odd tags.
warnings.filterwarnings("ignore", module=r"PIL\.(Tiff|Jpeg)ImagePlugin")
for library in ("tifffile", "imagecodecs"):
    logging.getLogger(library).addHandler(logging.NullHandler())


def read_header(path: str | os.PathLike[str]) -> Header:
    """A photo's tags, size and kind, without decoding it. Raises unless it is a photo within the limits."""
    path = Path(path)
    with blaming(path):
        name = format_of(path)
        if name is None:
            raise Unreadable("it is not a photo in a format that can be read; save it as TIFF, PNG, JPEG or DNG")
        header: Header = importlib.import_module(f".formats.{name}", __package__).header(path)
        check_size(*header.size)
        return header


def format_of(path: Path) -> str | None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("it is a folder" if stat.S_ISDIR(status.st_mode) else "it is not an ordinary file")
    if status.st_size == 0:
        raise Unreadable("the file is empty")
    with path.open("rb", buffering=0) as file:
        found = RECOGNISER.match(file.read(SIGNATURE_BYTES))
    return found.lastgroup if found else None


def check_size(height: int, width: int) -> None:
    if height < 1 or width < 1:
        raise Unreadable("it has no pixels")
    if height * width > MAX_PIXELS:
        raise Unreadable(f"it claims {width} × {height} pixels, and the limit is {MAX_PIXELS // 10**6} MP")


@contextmanager
def blaming(source: Path | str) -> Iterator[None]:
    try:
        yield
    except SuperbracketError:
        raise
    except Exception as error:  # on a damaged file, codecs raise every kind
        raise SuperbracketError(f"Cannot read {source}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode it"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    detail = error.args[0] if error.args and isinstance(error.args[0], bytes) else str(error).encode(errors="replace")
    first_line = detail.decode(errors="replace").strip().partition("\n")[0]
    return f"the file is damaged or truncated ({first_line[:200] or type(error).__name__})"
