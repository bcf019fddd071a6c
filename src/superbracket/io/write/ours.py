"""Tell superbracket's own files from everyone else's."""

import json
import os
import re
from pathlib import Path

from ...version import NAME

HEAD_BYTES = 1 << 16  # holds the header of any EXR, HDR or page of ours
MAX_JSON_BYTES = 1 << 26
SOFTWARE_TAG = 305

IN_HEADER = {
    b"v/1\x01": rb"Software\0string\0....([ -~]*)",
    b"#?": rb"\nSOFTWARE=([ -~]*)",
    b"<": rb'<meta name="generator" content="([^"]*)',
}


def written_by_us(path: str | os.PathLike[str]) -> bool:
    """Whether a file names superbracket as its software, judged by content.

    Pictures do so in their Software tag, JSON in a top-level "software", and HTML in `<meta name="generator">`.
    """
    try:
        return Path(path).is_file() and _software(Path(path)).split(" ")[0] == NAME
    except Exception:  # whatever cannot be read is not ours, and each codec fails in its own way
        return False


def _software(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    for magic, pattern in IN_HEADER.items():
        if head.startswith(magic):
            found = re.search(pattern, head, re.DOTALL)
            return found[1].decode() if found else ""
    if head.startswith(b"{"):
        return str(json.loads(path.read_bytes())["software"]) if path.stat().st_size < MAX_JSON_BYTES else ""
    if head.startswith((b"II", b"MM")):
        import tifffile

        with tifffile.TiffFile(path) as tiff:
            return tiff.pages.first.software

    # `Image.open` refuses large pictures, so the formats are opened directly.
    from PIL import AvifImagePlugin, JpegImagePlugin, PngImagePlugin

    if head.startswith(b"\x89PNG"):
        with PngImagePlugin.PngImageFile(path) as png:
            return str(png.info["Software"])
    opener = AvifImagePlugin.AvifImageFile if head[4:8] == b"ftyp" else JpegImagePlugin.JpegImageFile
    with opener(path) as picture:
        return str(picture.getexif()[SOFTWARE_TAG])
