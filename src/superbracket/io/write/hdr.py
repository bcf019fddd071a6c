"""Radiance HDR: three 8-bit mantissas and a shared exponent."""

from typing import BinaryIO

import numpy as np

from ...colour import Array
from ...compiled import kernel
from ...scene import Strip
from ...version import SOFTWARE
from .sink import Job, Sink

SMALLEST, LARGEST = np.float32(1e-32), np.float32(1e37)


class HdrSink(Sink[Array]):
    """Rows are stored flat: run lengths save little on photographs, and every reader takes both kinds."""

    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        scene = job.scene
        primaries = " ".join(f"{value:.6g}" for xy in scene.primaries.chromaticities for value in xy)
        header = f"#?RADIANCE\nSOFTWARE={SOFTWARE}\nPRIMARIES={primaries}\nFORMAT=32-bit_rle_rgbe\n"
        file.write(f"{header}\n-Y {scene.height} +X {scene.width}\n".encode())

    def encode(self, band: Strip) -> Array:
        words = np.empty(band.light.size // 3, np.uint32)
        pack_rgbe(np.require(band.light, np.float32, ["C", "W"]).reshape(-1), words)
        return words

    def write(self, encoded: Array) -> None:
        self.file.write(encoded.data)

    def finish(self) -> None:
        pass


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
