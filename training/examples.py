"""What the network is shown and what it should answer, from pairs that random cameras take of random scenes."""

import io

import cv2
import numpy as np
from leaves import between, clouds, draw_leaves
from PIL import Image

from superbracket.colour import Array
from superbracket.demo.camera import Camera, draw_tremor, gather
from superbracket.demo.scene import draw_scene
from superbracket.frame import Frame
from superbracket.pair.fit import fit_pair
from superbracket.pair.polish import TONE_BLUR, features
from superbracket.pair.section import Section
from superbracket.pair.shot import shot_from
from superbracket.tiles import Box

SIDE = 352  # pixels
DRAWN_ROOMS, MOSAICS, JPEGS = 0.06, 0.25, 0.75  # shares of the examples
BLOWN = 0.4  # of the usual lift, for highlights that only some users keep


def example(seed: int) -> Array:
    """(SIDE, SIDE, 19): 6 fine and 7 broad features, the change in RGB that leads to the truth, and its weight."""
    rng = np.random.default_rng(seed)
    camera = Camera(
        between(rng, 0.05, 0.7), between(rng, 1000, 12000), between(rng, 1, 8), contrast=rng.uniform(0, 0.7)
    )
    if rng.random() < DRAWN_ROOMS:
        scene = draw_scene(2 * SIDE, 3 * SIDE, seed)[:, rng.integers(SIDE) :][:, : 2 * SIDE] * between(rng, 1, 4)
    else:
        scene = draw_leaves(rng, 2 * SIDE) * between(rng, 0.06, 0.5)
    light, exposure = flawed(rng, gather(np.ascontiguousarray(scene), camera, 2)), 2 ** -rng.uniform(2, 5.5)
    blurred = cv2.filter2D(light, -1, draw_tremor(rng, between(rng, 3, 28)))
    moved = clouds(rng, SIDE, 3)[..., None] > rng.uniform(0.7, 2)
    blurred, mosaic = np.where(moved, cv2.blur(blurred, (25, 25))[::-1], blurred), rng.random() < MOSAICS
    jpeg = {"quality": int(rng.integers(85, 99)), "subsampling": int(rng.integers(3))} if rng.random() < JPEGS else None
    dark, bright = (
        shot_from(filed(camera.respond(sensed(rng, camera, seen, mosaic)), jpeg))
        for seen in (light * exposure, blurred)
    )
    section = Section(fit_pair(dark, bright, np.eye(3), lambda _: None), Box(0, 0, SIDE, SIDE))
    draft, inner = section.draft(), np.s_[section.halo : -section.halo, section.halo : -section.halo]
    fine, broad, unit = (part[inner] for part in features(draft))
    error = error_in_detail(draft.clean[inner], camera.respond(light * exposure))
    light = np.minimum(cv2.blur(light, (3, 3)), 1.2)
    shown, taken = (camera.respond(gain * (light + 0.01)) - camera.respond(gain * light) for gain in (1, exposure))
    lift = np.maximum(shown / taken * exposure**0.5, BLOWN)
    return np.dstack([fine, broad, error / unit[..., None], lift**2]).astype(np.float16)


def flawed(rng: np.random.Generator, light: Array) -> Array:
    """With what a real lens and camera add to the right answer: colour fringes, sharpening and fine irregularities."""
    root, fringe = np.sqrt(light), between(rng, 0.02, 0.4)
    for channel in (0, 2):
        move = np.column_stack([np.eye(2), rng.normal(0, fringe, 2)])
        root[..., channel] = cv2.warpAffine(root[..., channel], move, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    detail = root - cv2.GaussianBlur(root, (0, 0), between(rng, 0.6, 2.5))
    irregular = rng.normal(0, between(rng, 0.03, 0.5), (SIDE, SIDE, 1)) + rng.normal(
        0, between(rng, 0.02, 0.3), light.shape
    )
    root += rng.uniform(-0.4, 0.6) * detail + irregular * np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 1))
    return np.maximum(root, 0.2 * np.sqrt(light)) ** 2


def error_in_detail(codes: Array, truth: Array) -> Array:
    """Less what a tone curve would mend, such as the lift of shadows whose noise is cut off at black."""
    error = truth - codes
    for wrong, true in zip(error.transpose(2, 0, 1), truth.transpose(2, 0, 1), strict=True):
        level, bias = (cv2.blur(plane, (7, 7)).ravel() for plane in (true, wrong))
        bins = np.array_split(np.argsort(level), 20)
        wrong -= np.interp(true, [level[part].mean() for part in bins], [np.median(bias[part]) for part in bins])
    return error - cv2.GaussianBlur(error, (0, 0), TONE_BLUR)


def sensed(rng: np.random.Generator, camera: Camera, light: Array, mosaic: bool) -> Array:
    electrons = rng.poisson(np.clip(light, 0, 2) * camera.full_well) + rng.normal(0, camera.read_noise, light.shape)
    noise = (electrons / camera.full_well - light).astype(np.float32)
    return light + (demosaiced(noise) if mosaic else noise)


def demosaiced(light: Array) -> Array:
    """One colour a pixel, filled in again from its neighbours and their differences from green."""
    rows, columns = np.indices(light.shape[:2])
    sites = (rows % 2 + columns % 2)[..., None] == np.arange(3)

    def filled(plane: Array, colour: int) -> Array:
        total, count = (cv2.GaussianBlur(np.float32(part * sites[..., colour]), (3, 3), 0) for part in (plane, 1))
        return np.where(sites[..., colour], plane, total / count)

    mosaic = (light * sites).sum(axis=2)
    bend = mosaic - cv2.filter2D(mosaic, -1, np.kron([[0, 1, 0], [1, 0, 1], [0, 1, 0]], [[1, 0], [0, 0]])[:5, :5] / 4)
    green = filled(mosaic, 1) + bend / 2 * ~sites[..., 1]
    return np.dstack([green + filled(mosaic - green, 0), green, green + filled(mosaic - green, 2)])


def filed(codes: Array, jpeg: dict[str, int] | None) -> Frame:
    pixels = np.rint(255 * codes).astype(np.uint8)
    if jpeg is None:
        return Frame("shot", pixels)
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", **jpeg)
    return Frame("shot", np.array(Image.open(file)), chroma_step=[(1, 1), (1, 2), (2, 2)][jpeg["subsampling"]])
