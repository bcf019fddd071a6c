"""The compression inside EXR, PNG, TIFF and DNG."""

import zlib

from ...colour import Array


def deflate(data: Array) -> bytes:
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return packer.compress(data.data) + packer.flush()
