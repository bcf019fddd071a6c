"""One pass of shrinkage over overlapping cosine blocks."""

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, least, load, splat, store
from .cosines import AREA, SIDE, analyse, spread, synthesise

# Lines of the scratch array, after three planes of coefficients.
PILOT, PRECISION, ONES, LEVEL = (n * AREA for n in range(3, 7))
SCRATCH_LINES = LEVEL + 1

WHITE = np.float32(SIDE * 3**0.5)  # luma's first coefficient in a block of code 1
NEAR = np.float32(0.15)  # of a neighbouring coefficient's energy counts as luma's own, which keeps faint texture
HUE_PRIOR = np.float32(15)  # the precision with which chroma is expected not to follow luma
_STEPS = np.array([[0, 1], [1, 0], [0, -1], [-1, 0]])
_NEIGHBOURS = np.clip(np.indices((SIDE, SIDE)).reshape(2, -1).T[:, None] + _STEPS, 0, SIDE - 1) @ [SIDE, 1]
NEIGHBOURS = np.where(_NEIGHBOURS > 0, _NEIGHBOURS, np.arange(AREA)[:, None])  # (64, 4); the mean is nobody's


@kernel
def shrink(
    noisy: Array,
    pilot: Array,
    grids: Array,
    by_pattern: Array,
    by_level: Array,
    strength: Array,
    passed: Array,
    recorded: Array,
    scratch: Array,
    out: Array,
) -> None:
    """Average, over block grids at the offsets `grids`, the shrunk blocks of combed planes that are stacked in lines.

    Coefficient k of plane c has the precision by_pattern[c, k] by_level[c, level] (1 + strength[block] passed[k]).
    Without a `pilot` it is kept if it stands out by that measure; with one it gets the Wiener gain of the pilot's.
    `out` starts at zero, and has one more plane, for the weights.
    """
    count = len(by_pattern)
    plane, guided, last = len(noisy) // count, len(pilot) > 0, by_level.shape[1] - 1
    for k in range(AREA):
        store(scratch, ONES + k, 0, splat(1))
    for band in range(plane // AREA - 1):
        for start in range(0, noisy.shape[1] - LANES, LANES):
            for grid in range(len(grids)):
                down, across = grids[grid, 0], grids[grid, 1]
                line, helped = band * AREA + down * SIDE, load(strength, band + (down >> 2), start + (across >> 2))
                weight = splat(1)
                for c in range(count):
                    analyse(noisy, c * plane + line, start, across, scratch, c * AREA)
                    if guided:
                        analyse(pilot, c * plane + line, start, across, scratch, PILOT)
                    elif c == 0:
                        for k in range(AREA):
                            store(scratch, PILOT + k, 0, load(scratch, k, 0))
                    for n in range(LANES):
                        scratch[LEVEL, n] = by_level[c, min(max(round(scratch[0, n] * (last / WHITE)), 0), last)]
                    level = load(scratch, LEVEL, 0)
                    for k in range(1, AREA):
                        store(scratch, PRECISION + k, 0, (1 + helped * passed[k]) * level * by_pattern[c, k])
                    if c == 0:
                        weight = shrink_luma(scratch, guided)
                    else:
                        shrink_chroma(scratch, c * AREA, recorded, guided)
                for c in range(count + 1):
                    if c < count:
                        synthesise(scratch, c * AREA)
                    spread(scratch, c * AREA if c < count else ONES, weight, out, c * plane + line, start, across)
    for line in range(plane):
        for start in range(0, out.shape[1], LANES):
            share = 1 / (load(out, count * plane + line, start) + 1e-15)
            for c in range(count):
                store(out, c * plane + line, start, load(out, c * plane + line, start) * share)


@inline
def gain_of(ratio: Lanes, guided: bool) -> Lanes:
    """Wiener's gain for a ratio of signal to noise; without a guide, a threshold at 1 with a soft edge."""
    if not guided:
        ratio = least(ratio * ratio, 1e6)
        ratio *= ratio
    return ratio / (ratio + 1)


@inline
def shrink_luma(scratch: Array, guided: bool) -> Lanes:
    """Returns the blocks' weights: those that keep few coefficients keep little noise."""
    kept = splat(0.4)
    for k in range(1, AREA):
        guide = load(scratch, PILOT + k, 0)
        energy = guide * guide
        for n in range(4):
            guide = load(scratch, PILOT + NEIGHBOURS[k, n], 0)
            energy += NEAR * guide * guide
        gain = gain_of(energy * load(scratch, PRECISION + k, 0), guided)
        store(scratch, k, 0, gain * load(scratch, k, 0))
        kept += gain * gain
    return 1 / kept if guided else 1 / (kept * kept)


@inline
def shrink_chroma(scratch: Array, at: int, recorded: Array, guided: bool) -> None:
    """Within a block, chroma mostly follows luma along a line. Only what departs from it is shrunk.

    The line also gives back the colour detail that the file's subsampling did not keep, which is 1 − `recorded`.
    """
    together, alone = splat(0), splat(HUE_PRIOR)
    for k in range(1, AREA):
        luma = load(scratch, k, 0) * recorded[k]
        weighted = luma * load(scratch, PRECISION + k, 0)
        together += weighted * load(scratch, at + k, 0)
        alone += weighted * luma
    slope = together / alone
    for k in range(1, AREA):
        expected = slope * load(scratch, k, 0)
        rest = load(scratch, at + k, 0) - expected * recorded[k]
        guide = load(scratch, PILOT + k, 0) - expected if guided else rest
        store(scratch, at + k, 0, expected + rest * gain_of(guide * guide * load(scratch, PRECISION + k, 0), guided))
