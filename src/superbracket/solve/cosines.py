"""The 8×8 cosine transform of sixteen blocks at once, one in each vector lane.

A picture is held *combed*: line 8 y + p holds the pixels p, p + 8, p + 16, ... of row y. The same sample of
neighbouring blocks is then contiguous, whatever the offset of their grid. Coefficients lie in 64 lines of a scratch
array, row by row.
"""

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import Lanes, load, store

SIDE = 8
AREA = SIDE * SIDE
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)
"""From RGB to luma and two chromas. It is orthonormal, so even noise stays even."""
WINDOW = np.outer(np.kaiser(SIDE, 2.5), np.kaiser(SIDE, 2.5)).astype(np.float32).ravel()  # hides the blocks' edges
C1, C2, C3, C4, C5, C6, C7 = (np.float32(np.cos(k * np.pi / 16) / 2) for k in range(1, 8))


@kernel
def comb(picture: Array, rows: Array, columns: Array, planes: Array) -> None:
    """Fill (1 or 3, 8 len(rows), n) combed planes of luma and chroma from these rows and columns of an RGB picture."""
    for y in range(len(rows)):
        row = picture[rows[y]]
        for c in range(len(planes)):
            red, green, blue = OPPONENT[c, 0], OPPONENT[c, 1], OPPONENT[c, 2]
            for phase in range(SIDE):
                for n in range(planes.shape[2]):
                    x = columns[SIDE * n + phase]
                    planes[c, SIDE * y + phase, n] = red * row[x, 0] + green * row[x, 1] + blue * row[x, 2]


@kernel
def uncomb(planes: Array, picture: Array) -> None:
    """The reverse of `comb`, less a margin of one block. Luma alone gives grey."""
    for y in range(picture.shape[0]):
        for x in range(picture.shape[1]):
            line, n = SIDE * (y + SIDE) + (x & 7), (x >> 3) + 1
            luma, warm, pink = planes[0, line, n], np.float32(0), np.float32(0)
            if len(planes) > 1:
                warm, pink = planes[1, line, n], planes[2, line, n]
            for c in range(3):
                picture[y, x, c] = OPPONENT[0, c] * luma + OPPONENT[1, c] * warm + OPPONENT[2, c] * pink


@inline
def analyse(lines: Array, line: int, start: int, across: int, scratch: Array, at: int) -> None:
    """Put at `at` the coefficients of the blocks whose top row starts at `line`, from pixel 8 start + across on."""
    for x in range(SIDE):
        phase, first = (across + x) & 7, start + ((across + x) >> 3)
        for y in range(SIDE):
            store(scratch, at + SIDE * y + x, 0, load(lines, line + SIDE * y + phase, first))
        forward(scratch, at + x, SIDE)
    for y in range(SIDE):
        forward(scratch, at + SIDE * y, 1)


@inline
def synthesise(scratch: Array, at: int) -> None:
    """Turn the coefficients at `at` back into samples."""
    for y in range(SIDE):
        backward(scratch, at + SIDE * y, 1)
    for x in range(SIDE):
        backward(scratch, at + x, SIDE)


@inline
def spread(scratch: Array, at: int, weight: Lanes, lines: Array, line: int, start: int, across: int) -> None:
    """Add the samples at `at`, windowed and weighted, where `analyse` would take them from."""
    for x in range(SIDE):
        phase, first = (across + x) & 7, start + ((across + x) >> 3)
        for y in range(0, AREA, SIDE):
            share = weight * WINDOW[y + x] * load(scratch, at + y + x, 0)
            store(lines, line + y + phase, first, load(lines, line + y + phase, first) + share)


@inline
def four(scratch: Array, at: int, step: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    return (
        load(scratch, at, 0),
        load(scratch, at + step, 0),
        load(scratch, at + 2 * step, 0),
        load(scratch, at + 3 * step, 0),
    )


@inline
def odd_part(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The half of the transform that is antisymmetric about the middle. Its matrix is its own transpose."""
    return (
        C1 * a + C3 * b + C5 * c + C7 * d,
        C3 * a - C7 * b - C1 * c - C5 * d,
        C5 * a - C1 * b + C7 * c + C3 * d,
        C7 * a - C5 * b + C3 * c - C1 * d,
    )


@inline
def forward(scratch: Array, at: int, step: int) -> None:
    """The orthonormal DCT-II of eight lines, in place."""
    (a, b, c, d), (h, g, f, e) = four(scratch, at, step), four(scratch, at + 7 * step, -step)
    outer, inner, slope, bend = (a + h) + (d + e), (b + g) + (c + f), (a + h) - (d + e), (b + g) - (c + f)
    even = C4 * (outer + inner), C2 * slope + C6 * bend, C4 * (outer - inner), C6 * slope - C2 * bend
    odd = odd_part(a - h, b - g, c - f, d - e)
    for k in range(4):
        store(scratch, at + 2 * k * step, 0, even[k])
        store(scratch, at + (2 * k + 1) * step, 0, odd[k])


@inline
def backward(scratch: Array, at: int, step: int) -> None:
    """The transpose, and so the inverse, of `forward`."""
    (a, c, e, g), (b, d, f, h) = four(scratch, at, 2 * step), four(scratch, at + step, 2 * step)
    outer, inner, slope, bend = C4 * (a + e), C4 * (a - e), C2 * c + C6 * g, C6 * c - C2 * g
    even, odd = (outer + slope, inner + bend, inner - bend, outer - slope), odd_part(b, d, f, h)
    for k in range(4):
        store(scratch, at + k * step, 0, even[k] + odd[k])
        store(scratch, at + (7 - k) * step, 0, even[k] - odd[k])
