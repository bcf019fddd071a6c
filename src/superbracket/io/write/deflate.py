"""The compression inside EXR, PNG, TIFF and DNG.

On photographs ISA-L's deflate packs within 7% of zlib's at four times the speed, and it releases the GIL.
"""

import numpy as np
from isal import isal_zlib

from ...colour import Array

LEVEL = 1


def deflate(data: Array) -> bytes:
    """A whole zlib stream."""
    return isal_zlib.compress(data.tobytes(), LEVEL)


def deflate_part(data: Array) -> bytes:
    """Bare blocks that end on a byte boundary, so that parts join into one stream."""
    packer = isal_zlib.compressobj(LEVEL, wbits=-15)
    return packer.compress(data.tobytes()) + packer.flush(isal_zlib.Z_SYNC_FLUSH)


def differenced(rows: Array, step: int) -> Array:
    """Each integer less the one `step` before it in its row, which makes smooth pictures compress."""
    differences = np.array(rows, order="C")
    differences[..., step:] -= rows[..., :-step]
    return differences
