"""Radiance HDR: three 8-bit mantissas and a shared exponent."""

from typing import BinaryIO

import numpy as np
from PIL.ExifTags import Base

from ...colour import Array
from ...compiled import kernel
from ...scene import Strip
from .metadata import plain_values
from .sink import Job, Sink

SMALLEST, LARGEST = np.float32(1e-32), np.float32(1e37)
MAX_TEXT_BYTES = 100  # common readers take lines of up to 127
TEXTS = {
    b"SOFTWARE": Base.Software,
    b"MAKE": Base.Make,
    b"MODEL": Base.Model,
    b"LENS": Base.LensModel,
    b"CAPDATE": Base.DateTimeOriginal,
    b"OWNER": Base.Copyright,
}


class HdrSink(Sink[Array]):
    """Rows are stored flat: run lengths save little on photographs, and every reader takes both kinds."""

    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        scene = job.scene
        primaries = " ".join(f"{value:.6g}" for xy in scene.primaries.chromaticities for value in xy)
        values = plain_values(job.tags)
        lines = [
            b"#?RADIANCE",
            *(name + b"=" + _one_line(values[tag]) for name, tag in TEXTS.items() if tag in values),
            f"PRIMARIES={primaries}\nFORMAT=32-bit_rle_rgbe\n\n-Y {scene.height} +X {scene.width}\n".encode(),
        ]
        file.write(b"\n".join(lines))

    def encode(self, band: Strip) -> Array:
        words = np.empty(band.light.size // 3, np.uint32)
        pack_rgbe(np.require(band.light, np.float32, ["C", "W"]).reshape(-1), words)
        return words

    def write(self, encoded: Array) -> None:
        self.file.write(encoded.data)

    def finish(self) -> None:
        pass


def _one_line(text: bytes) -> bytes:
    return b" ".join(text.split())[:MAX_TEXT_BYTES].decode(errors="ignore").encode()


@kernel
def pack_rgbe(light: Array, words: Array) -> None:
    """Round to the nearest mantissa · 2^(exponent - 136). The format has no sign, so negative light becomes 0."""
    zero, half = np.float32(0), np.float32(0.5)
    for i in range(len(words)):
        red = min(max(light[3 * i], zero), LARGEST)
        green = min(max(light[3 * i + 1], zero), LARGEST)
        blue = min(max(light[3 * i + 2], zero), LARGEST)
        brightest = np.float32(max(red, green, blue))
        # Adding half a step first moves a mantissa that would round to 256 up to the next exponent.
        exponent = (np.float32(max(brightest, SMALLEST)).view(np.int32) + 0x8000) >> 23
        scale = np.int32((261 - exponent) << 23).view(np.float32)
        word = np.int32(red * scale + half) | np.int32(green * scale + half) << 8 | np.int32(blue * scale + half) << 16
        words[i] = word | (exponent + 2) << 24 if brightest > SMALLEST else 0
