"""The motion, tone curves and shake that turn the dark shot into the bright one, fitted in turns on patches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..colour import Array
from ..solve.denoise import denoise, measure_scales
from ..solve.grain import T, Grain, measure_grain
from ..tiles import Box, threaded
from . import shake as shakes
from . import tones as toning
from .align import zooming
from .compare import GREY, SCALES, Comparison, Model, compare, place_of, trust
from .shake import STILL, spatial
from .shot import Shot

T.update(r0=4, r1=3, patches=48, pre=0.9, shade=1, fs=0.0, lk=1)
FIRST_SIDE = 400  # pixels; the shake is first looked for at this size
FIRST_RADIUS = 14
WIDEST = 24  # pixels of radius; a longer shake is fitted and undone at half the size
LARGE = 4e6  # pixels
SLIGHT = 1.0
CORE = 96  # pixels, at least, of a patch's valid side
SAMPLES, TAPS = 3000, 16


@dataclass(frozen=True, eq=False)
class Patch:
    box: Box
    noisy: Array
    clean: Array
    inside: Array  # bool: what this patch answers for


def fit_pair(dark: Shot, bright: Shot, homography: Array) -> Model:
    """Start small, and double the size for as long as the shake stays short enough to be worth undoing."""
    level = dark.level_within(FIRST_SIDE)
    seen, covered = bright.seen_from(homography, Box(0, 0, *dark.size(level)), level)
    small = cv2.GaussianBlur(dark.whole(level), (0, 0), 1.5)
    tones = toning.matched_tones(
        small[covered][::5], cv2.GaussianBlur(seen, (0, 0), 1)[covered][::5], dark.curve, bright.curve
    )
    model = Model(
        level, homography, tones, STILL.resized(3, FIRST_RADIUS), np.ones(2), np.ones(2), np.ones(len(SCALES))
    )
    model = fit_level(model, dark, bright, T["r0"], True)
    while model.level > 0:
        level = model.level
        # A coarse fit knows the reach only to a pixel, so sizes are skipped only while that matters little.
        while level > 0 and worth_fitting(model, level - 1, dark) and model.level - level < 2:
            level -= 1
        if level == model.level:
            break
        zoom = 2 ** (model.level - level)
        model = replace(model, level=level, shake=model.shake.resized(zoom, zoom * model.shake.reach + zoom + 2))
        model = fit_level(model, dark, bright, T["r1"], False)
    return model


def worth_fitting(model: Model, level: int, dark: Shot) -> bool:
    zoom = 2 ** (model.level - level)
    return zoom * model.shake.reach <= WIDEST and (
        np.prod(dark.size(level)) <= LARGE or zoom * model.shake.spread <= 2 * SLIGHT
    )


def fit_level(model: Model, dark: Shot, bright: Shot, rounds: int, whole: bool) -> Model:
    level, size, margin = model.level, dark.size(model.level), model.shake.margin
    side = cv2.getOptimalDFTSize((CORE + 2 * margin + 15) // 16) * 16
    cores = spread_boxes(size, side - 2 * margin, T["patches"])
    boxes = [Box(core.top - margin, core.left - margin, side, side) for core in cores]
    noisy = [dark.window(box, level) for box in boxes]
    grains = measure_scales(
        [codes[margin:, margin:][: core.height, : core.width] for codes, core in zip(noisy, cores)], 2
    )
    clean = np.hsplit(denoise(np.hstack(noisy), grains, 4), len(noisy))
    patches = []
    for box, core, codes, smooth in zip(boxes, cores, noisy, clean, strict=True):
        inside = np.zeros((side, side), bool)
        inside[margin:, margin:][: core.height, : core.width] = True
        patches.append(Patch(box, codes, np.ascontiguousarray(smooth), inside))
    bright_grain = measure_grain([bright.window(core, level) for core in spread_boxes(bright.size(level), CORE, 24)])
    model = replace(model, dark_variance=pixel_variance(grains[0]), bright_variance=pixel_variance(bright_grain))
    for turn in range(rounds):
        model = improved(
            model,
            patches,
            bright,
            size,
            whole and turn == rounds - 1,
            T.get("len0", 0.9) if whole and turn < 2 else T.get("len1", 0.75),
        )
    return model


def pixel_variance(grain: Grain) -> Array:
    return np.asarray(grain.by_level[0] * grain.spectrum[0].mean())


def spread_boxes(size: tuple[int, int], side: int, most: int) -> list[Box]:
    """Boxes that tile a picture or, if that takes more than `most`, are spread evenly over it."""
    counts = -(-np.array(size) // side)
    if counts.prod() > most:
        counts = np.maximum(counts * np.sqrt(most / counts.prod()), 1).astype(int)
        counts = np.minimum(counts, most)
    spans = []
    for length, count in zip(size, counts, strict=True):
        edges = np.linspace(0, length, count + 1).astype(int)
        spans.append(
            [
                (int(start + max(cell - side, 0) // 2), int(min(cell, side)))
                for start, cell in zip(edges, np.diff(edges))
            ]
        )
    return [Box(top, left, height, width) for top, height in spans[0] for left, width in spans[1]]


def improved(
    model: Model, patches: Sequence[Patch], bright: Shot, size: tuple[int, int], shade: bool, lenience: float
) -> Model:
    places = [place_of(patch.box, size) for patch in patches]

    def look(pair: tuple[Patch, Array]) -> Comparison:
        patch, kernel = pair
        seen, covered = bright.seen_from(model.homography, patch.box, model.level)
        return compare(model, kernel, patch.noisy, patch.clean, seen, covered, model.tones.shading_in(patch.box, size))

    views = list(threaded(look, zip(patches, model.shake.kernels(places), strict=True)))
    valid = [patch.inside & view.usable.all(axis=2) for patch, view in zip(patches, views, strict=True)]
    misfits = np.hstack([view.misfit[:, ::3, ::3][:, mask[::3, ::3]] for view, mask in zip(views, valid, strict=True)])
    if misfits.shape[1] < 20:
        return model
    usual = np.maximum(np.quantile(misfits, 0.5, axis=1), T.get("umin", 0.7))
    loose = np.maximum(np.quantile(misfits, lenience, axis=1), T.get("umin", 0.7))
    trusts = [trust(view.misfit, loose * T.get("loose", 1.0)) for view in views]

    # motion and shake
    half = np.hypot(*size) / 2
    normal, right, parts = np.zeros((8, 8)), np.zeros(8), []
    for patch, view, mask, trusted in zip(patches, views, valid, trusts, strict=True):
        variance = cv2.transform(view.bright_variance + np.float32(T.get("fv", 0.1)) * view.blurred_variance, GREY)
        blurred = cv2.transform(view.blurred, GREY)
        light = cv2.transform(view.light, GREY)
        wide = (int(model.shake.radius * T.get("ww", 2)) | 1,) * 2
        variance = cv2.blur(variance + T.get("fe", 0.02) ** 2 * cv2.Laplacian(light, -1) ** 2, wide)
        weight = cv2.erode(mask * trusted / variance, np.ones((3, 3), np.uint8))
        error = cv2.transform(toning.look_up(view.bright, model.tones.bright), GREY) - blurred
        fine, wrong = (plane - cv2.GaussianBlur(plane, (0, 0), T.get("hp", 3)) for plane in (blurred, error))
        gx, gy = (cv2.Sobel(fine, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
        y, x = place_of(patch.box, size)
        y = (y + (np.arange(len(mask), dtype=np.float32)[:, None] - len(mask) / 2 + 0.5) / half).astype(np.float32)
        x = (x + (np.arange(len(mask), dtype=np.float32) - len(mask) / 2 + 0.5) / half).astype(np.float32)
        radial = gx * x + gy * y
        rows = np.stack([gx * x, gx * y, gx, gy * x, gy * y, gy, -radial * x, -radial * y]).reshape(8, -1)
        weighted = rows * weight.ravel()
        normal += weighted @ rows.T
        right -= weighted @ wrong.ravel()
        parts.append((weight, error, rows))
    step = np.linalg.solve(normal + (1e-4 * np.trace(normal) / 8 + 1) * np.eye(8), right) * T["lk"]
    step /= max(1, np.abs(step).max() / 3)
    lags = min(cv2.getOptimalDFTSize(2 * model.shake.radius + model.shake.margin // 4 + 2) * 2, len(valid[0]))
    curvatures, slopes = [], []
    for view, (weight, error, rows) in zip(views, parts, strict=True):
        error = error + (step.astype(np.float32) @ rows).reshape(error.shape)
        light = cv2.transform(view.light, GREY)
        spread = np.sqrt(np.maximum(cv2.blur(weight, (model.shake.radius | 1,) * 2), 0))
        power, slope = 0, 0
        for axis in (0, 1):
            edges, wrong = (plane - np.roll(plane, 1, axis) for plane in (light, error))
            faded = cv2.dft(edges * spread)
            power += cv2.mulSpectrums(faded, faded, 0, conjB=True)
            slope += cv2.mulSpectrums(cv2.dft(wrong * np.sqrt(weight)), faded, 0, conjB=True)
        near = np.ix_(*2 * [np.r_[: lags // 2, -lags // 2 : 0]])
        curvatures.append(spatial(power)[near])
        slopes.append(spatial(slope)[near])
    shake = shakes.refitted(model.shake, places, np.array(curvatures), np.array(slopes))
    centred = np.array([[1 / half, 0, (1 - size[1]) / 2 / half], [0, 1 / half, (1 - size[0]) / 2 / half], [0, 0, 1]])
    centred = centred @ zooming(2**-model.level, 2**-model.level)
    homography = (
        model.homography @ np.linalg.inv(centred) @ (np.eye(3) + np.append(step, 0).reshape(3, 3) / half) @ centred
    )

    # tones
    rng, samples = np.random.default_rng(0), []
    for patch, view, trusted in zip(patches, views, trusts, strict=True):
        where = np.flatnonzero(patch.inside & view.covered)
        if not len(where):
            continue
        ys, xs = np.unravel_index(rng.choice(where, SAMPLES // len(patches)), trusted.shape)
        kernel = np.maximum(view.blur.kernel, 0)
        taps = np.searchsorted(np.cumsum(kernel), (np.arange(TAPS) + 0.5) / TAPS * kernel.sum())
        dy, dx = np.array(np.unravel_index(taps, kernel.shape)) - len(kernel) // 2
        samples.append(
            (
                patch.clean[ys[:, None] - dy, xs[:, None] - dx],
                view.blurred[ys, xs],
                view.bright[ys, xs],
                np.sqrt(trusted[ys, xs]),
            )
        )
    tones = toning.refitted(model.tones, *map(np.concatenate, zip(*samples, strict=True)), known=bright.linear)
    if shade and T["shade"]:
        sums = np.zeros((2, *size, 3), np.float32)
        for patch, view, trusted in zip(patches, views, trusts, strict=True):
            ys, xs = np.nonzero(patch.inside)
            weight = (
                view.usable
                * trusted[..., None]
                / (view.bright_variance + view.blurred_variance + (0.02 * view.blurred) ** 2)
            )
            sums[:, ys + patch.box.top, xs + patch.box.left] = np.array(
                [weight * view.blurred * view.residual, weight * view.blurred**2]
            )[:, ys, xs]
        grid = [max(round(side * 32 / max(size)), 1) for side in size[::-1]]
        excess, weight = (
            cv2.GaussianBlur(cv2.resize(total, grid, interpolation=cv2.INTER_AREA), (0, 0), T.get("ss", 1.5))
            for total in sums
        )
        tones = replace(tones, shading=np.clip(1 + excess / (weight + T.get("sp", 10)), 0.5, 2))
    if "log" in T:
        T["log"](shake, tones, step, usual)
    return replace(model, homography=homography, shake=shake, tones=tones, usual=usual)
