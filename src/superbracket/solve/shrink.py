"""Shrinkage of overlapping 8×8 cosine blocks, laid out so that vector lanes run across blocks.

A picture is held *combed*: (3, rows, 8, blocks) luma and chroma, where [c, y, p, n] is column 8 n + p. The same sample
of neighbouring blocks is then contiguous, whatever the grid's offset, and every inner loop is a plain run over `LANES`.
"""

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel

SIDE = 8
LANES = 64  # blocks worked on at once; their coefficients fit the first-level cache
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)
WINDOW = np.outer(*2 * [np.kaiser(SIDE, 2.5)]).astype(np.float32).ravel()  # hides the blocks' edges
C1, C2, C3, C4, C5, C6, C7 = (np.float32(np.cos(k * np.pi / 16) / 2) for k in range(1, 8))
ZERO, ONE, TINY = np.float32(0), np.float32(1), np.float32(1e-15)
unsigned = np.uint64  # an index that Numba need not test for being negative, which would stop vectorisation


@kernel
def comb(picture: Array, columns: Array, rows: Array, combed: Array) -> None:
    """Fill `combed` from the given rows and columns of an RGB picture."""
    for y in range(len(rows)):
        row = picture[rows[y]]
        for phase in range(SIDE):
            for n in range(combed.shape[3]):
                x = unsigned(columns[SIDE * n + phase])
                red, green, blue = row[x, 0], row[x, 1], row[x, 2]
                for c in range(3):
                    combed[c, y, phase, n] = OPPONENT[c, 0] * red + OPPONENT[c, 1] * green + OPPONENT[c, 2] * blue


@kernel
def uncomb(combed: Array, picture: Array) -> None:
    """The reverse of `comb`, less a margin of one block."""
    for y in range(picture.shape[0]):
        for x in range(picture.shape[1]):
            row, phase, n = y + SIDE, x & 7, (x >> 3) + 1
            luma, warm, pink = combed[0, row, phase, n], combed[1, row, phase, n], combed[2, row, phase, n]
            for c in range(3):
                picture[y, x, c] = OPPONENT[0, c] * luma + OPPONENT[1, c] * warm + OPPONENT[2, c] * pink


@inline
def cosines(b: Array, at: int, step: int) -> None:
    """The orthonormal DCT-II of eight values, in place."""
    x0, x1, x2, x3 = b[at], b[at + step], b[at + 2 * step], b[at + 3 * step]
    x4, x5, x6, x7 = b[at + 4 * step], b[at + 5 * step], b[at + 6 * step], b[at + 7 * step]
    s0, s1, s2, s3, d0, d1, d2, d3 = x0 + x7, x1 + x6, x2 + x5, x3 + x4, x0 - x7, x1 - x6, x2 - x5, x3 - x4
    b[at] = C4 * ((s0 + s3) + (s1 + s2))
    b[at + step] = C1 * d0 + C3 * d1 + C5 * d2 + C7 * d3
    b[at + 2 * step] = C2 * (s0 - s3) + C6 * (s1 - s2)
    b[at + 3 * step] = C3 * d0 - C7 * d1 - C1 * d2 - C5 * d3
    b[at + 4 * step] = C4 * ((s0 + s3) - (s1 + s2))
    b[at + 5 * step] = C5 * d0 - C1 * d1 + C7 * d2 + C3 * d3
    b[at + 6 * step] = C6 * (s0 - s3) - C2 * (s1 - s2)
    b[at + 7 * step] = C7 * d0 - C5 * d1 + C3 * d2 - C1 * d3


@inline
def samples(b: Array, at: int, step: int) -> None:
    """The transpose, and so the inverse, of `cosines`."""
    x0, x1, x2, x3 = b[at], b[at + step], b[at + 2 * step], b[at + 3 * step]
    x4, x5, x6, x7 = b[at + 4 * step], b[at + 5 * step], b[at + 6 * step], b[at + 7 * step]
    p, q, r, s = C4 * (x0 + x4), C4 * (x0 - x4), C2 * x2 + C6 * x6, C6 * x2 - C2 * x6
    d0, d1 = C1 * x1 + C3 * x3 + C5 * x5 + C7 * x7, C3 * x1 - C7 * x3 - C1 * x5 - C5 * x7
    d2, d3 = C5 * x1 - C1 * x3 + C7 * x5 + C3 * x7, C7 * x1 - C5 * x3 + C3 * x5 - C1 * x7
    b[at], b[at + 7 * step] = p + r + d0, p + r - d0
    b[at + step], b[at + 6 * step] = q + s + d1, q + s - d1
    b[at + 2 * step], b[at + 5 * step] = q - s + d2, q - s - d2
    b[at + 3 * step], b[at + 4 * step] = p - r + d3, p - r - d3


@inline
def place(corner: int, across: int, k: int, blocks: int) -> np.uint64:
    """Where sample k of a block lies in a flat combed plane, for a grid moved `across` pixels to the right."""
    column = across + (k & 7)
    return unsigned(corner + ((k & 56) + (column & 7)) * blocks + (column >> 3))


@kernel
def analyse(plane: Array, corner: int, across: int, blocks: int, b: Array) -> None:
    """The coefficients of LANES blocks side by side, as b[k * LANES + lane]."""
    lanes = unsigned(len(b) // SIDE**2)
    for k in range(SIDE**2):
        source, target = place(corner, across, k, blocks), unsigned(k * LANES)
        for n in range(lanes):
            b[target + n] = plane[source + n]
    for row in range(SIDE):
        for n in range(LANES):
            cosines(b, row * SIDE * LANES + n, LANES)
    for n in range(SIDE * LANES):
        cosines(b, n, SIDE * LANES)


@kernel
def synthesise(b: Array, weight: Array, plane: Array, corner: int, across: int, blocks: int) -> None:
    """Add the blocks, windowed and weighted, to a plane."""
    for n in range(SIDE * LANES):
        samples(b, n, SIDE * LANES)
    for row in range(SIDE):
        for n in range(LANES):
            samples(b, row * SIDE * LANES + n, LANES)
    for k in range(SIDE**2):
        source, target, window = unsigned(k * LANES), place(corner, across, k, blocks), WINDOW[k]
        for n in range(unsigned(len(weight))):
            plane[target + n] += window * weight[n] * b[source + n]


@kernel
def shrink(
    noisy: Array,
    pilot: Array,
    grids: Array,
    spectrum: Array,
    by_level: Array,
    reach: Array,
    help_: Array,
    rule: Array,
    out: Array,
) -> None:
    """One pass over combed pictures, averaged over the block grids at the offsets `grids`, (n, 2).

    Coefficient k of plane c has the variance v = spectrum[c, k] by_level[c, level] / (1 + help_[block] reach[k]).
    """
    _, rows, _, blocks = noisy.shape
    first = len(pilot) == 0
    b, guide, luma = (
        np.empty(64 * LANES, np.float32),
        np.empty(64 * LANES, np.float32),
        np.zeros(64 * LANES, np.float32),
    )
    level, kept, weight, helped = (
        np.empty(LANES, np.float32),
        np.empty(LANES, np.float32),
        np.empty(LANES, np.float32),
        np.empty(LANES, np.float32),
    )
    index = np.empty(LANES, np.int32)
    lanes = unsigned(len(level) + (rows < 0))
    size = rows * SIDE * blocks
    total = np.zeros(size, np.float32)
    source, model, target = noisy.reshape(-1), pilot.reshape(-1), out.reshape(-1)
    if first:
        guide = b
    last = by_level.shape[1] - 1
    per_dc = np.float32(last / (SIDE * 3**0.5))
    for band in range(rows // SIDE - 1):
        for start in range(0, blocks - 1, LANES):
            for grid in range(len(grids)):
                down, across = grids[grid, 0], grids[grid, 1]
                corner = (band * SIDE + down) * SIDE * blocks + start
                for n in range(LANES):
                    helped[n] = help_[band + (down >> 2), start + n + (across >> 2)]
                for c in range(3):
                    analyse(source, c * size + corner, across, blocks, b)
                    if not first:
                        analyse(model, c * size + corner, across, blocks, guide)
                    if c == 0:
                        for n in range(LANES):
                            index[n] = min(max(int(b[n] * per_dc + 0.5), 0), last)
                    for n in range(LANES):
                        level[n] = by_level[c, unsigned(index[n])]
                        kept[n] = ONE
                    strength, borrowed, own = rule[c, 0], rule[c, 1], rule[c, 2]
                    for k in range(1, SIDE**2):
                        at, noise, passed = unsigned(k * LANES), strength * spectrum[c, k], reach[k]
                        if first:
                            for n in range(lanes):
                                x = b[at + n]
                                ratio = (
                                    x * x * (ONE + helped[n] * passed) / (noise * level[n]) + borrowed * luma[at + n]
                                )
                                ratio *= ratio
                                ratio = min(ratio * ratio, np.float32(1e12))
                                gain = ratio / (ratio + ONE)
                                b[at + n] = gain * x
                                kept[n] += gain * gain
                                if c == 0:
                                    luma[at + n] = gain
                        else:
                            for n in range(lanes):
                                x = guide[at + n]
                                ratio = (x * x + own * b[at + n] * x) * (ONE + helped[n] * passed) / (
                                    noise * level[n]
                                ) + borrowed * luma[at + n]
                                ratio = max(ratio, ZERO)
                                gain = ratio / (ratio + ONE)
                                b[at + n] *= gain
                                kept[n] += gain * gain
                                if c == 0:
                                    luma[at + n] = gain
                    if c == 0:
                        for n in range(lanes):
                            weight[n] = ONE / kept[n]
                    synthesise(b, weight, target, c * size + corner, across, blocks)
                for k in range(SIDE**2):
                    at, window = place(corner, across, k, blocks), WINDOW[k]
                    for n in range(lanes):
                        total[at + n] += window * weight[n]
    for c in range(3):
        for n in range(unsigned(size)):
            target[unsigned(c * size) + n] /= total[n] + TINY
