"""The demonstration: shoot a known scene, process the files as a user would, and measure what was gained."""

from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from ..colour import Array
from ..correcting import correct
from ..errors import SuperbracketError
from ..io.read import read_header, read_preview
from ..io.write.targets import atomic, blamed_on, check_target
from ..merging import merge
from ..report import write_report
from ..tiles import Progress, Stages
from ..version import SOFTWARE
from .camera import FINENESS, MODEL, Camera, Shoot, gather, shoot_bracket, shoot_pair
from .poster import BOOKS, PRINT, STAR, SUN, Column, draw_poster
from .scene import draw_scene
from .score import compressed, psnr

SIZE = (500, 750)  # of a shot
STOPS = tuple(range(-4, 5))
SCALE = 2
PAIR_STOPS = 4
PAIR_LIGHT = 3.0  # the bright shot is metered for the room
SMALL_SENSOR = Camera(full_well=3000, read_noise=3)
WELL_EXPOSED = (16, 235)  # codes
POSTER_QUALITY = 84


def demonstrate(folder: Path, progress: Progress | None, size: tuple[int, int] = SIZE) -> list[str]:
    stages = Stages(progress)
    with blamed_on(folder):
        for part in ("bracket", "pair"):
            (folder / part).mkdir(parents=True, exist_ok=True)
    with stages.stage("drawing a scene", 0, 0.15):
        scene = draw_scene(size[0] * FINENESS, size[1] * FINENESS)
    with stages.stage("shooting it", 0.15, 0.4):
        bracket = shoot_bracket(scene, STOPS)
        pair = shoot_pair(scene * PAIR_LIGHT, PAIR_STOPS, camera=SMALL_SENSOR)
    with stages.stage("merging the bracket", 0.4, 0.75) as advance:
        lines = show_merge(bracket, folder, lambda _, share: advance(share))
    with stages.stage("correcting the pair", 0.75, 1) as advance:
        lines += show_correction(pair, folder, lambda _, share: advance(share))
    return [
        *lines,
        f"Look at {folder / 'merge.jpg'} and {folder / 'correct.jpg'}. The shots and results are beside them.",
    ]


def show_merge(shoot: Shoot, folder: Path, progress: Progress) -> list[str]:
    paths = save_shots(shoot, folder / "bracket")
    result = merge(paths, scale=SCALE, reference=paths[shoot.reference], progress=progress).solved()
    result.save(folder / "merged.jpg", folder / "merged.exr")
    write_report(result, folder / "report.html")

    truth = shoot.truth(SCALE)
    single = cv2.resize(as_stored(paths[shoot.reference]), truth.shape[1::-1], interpolation=cv2.INTER_LANCZOS4)
    exposed = (single.max(axis=2) <= WELL_EXPOSED[1]) & (single.max(axis=2) >= WELL_EXPOSED[0])
    lights = truth, shoot.camera.light_at(single / 255), result.radiance
    wanted, *estimates = (compressed(light, 2.0 ** -min(STOPS)) for light in lights)
    before, after = (psnr(estimate, wanted) for estimate in estimates)
    detail = psnr(estimates[1][exposed], wanted[exposed]) - psnr(estimates[0][exposed], wanted[exposed])

    columns = [
        Column("One shot, enlarged", before, single),
        Column(f"{len(paths)} hand-held shots, merged at {SCALE}x", after, result.photo(), is_ours=True),
    ]
    footnote = "A simulated camera. The figures are PSNR against the true scene, after mu-law compression."
    save_poster(folder / "merge.jpg", draw_poster(columns, [SUN, STAR, PRINT], footnote))
    return [
        f"Merged {len(paths)} hand-held shots at {SCALE}×: {after:.1f} dB against the true scene, and one shot has "
        f"{before:.1f} dB. Where that shot is well exposed, the gain is {detail:+.1f} dB."
    ]


def show_correction(shoot: Shoot, folder: Path, progress: Progress) -> list[str]:
    paths, camera = save_shots(shoot, folder / "pair"), shoot.camera
    result = correct(*paths, progress=progress).solved()
    result.save(folder / "corrected.jpg")

    on_tripod = camera.respond(gather(shoot.scene, camera, FINENESS))
    dark, bright = map(as_stored, paths)
    lifted = np.round(255 * camera.respond(camera.light_at(dark / 255) * 2**PAIR_STOPS)).astype(np.uint8)
    aligned = cv2.warpPerspective(
        bright, shoot.shots[1].homography, bright.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
    )
    photo = result.photo()
    noisy, blurred, ours = (psnr(codes / 255, on_tripod) for codes in (lifted, aligned, photo))

    columns = [
        Column("The dark shot, brightened", noisy, lifted),
        Column("The bright shot", blurred, aligned),
        Column("Both, corrected", ours, photo, is_ours=True),
    ]
    footnote = "A simulated camera. The figures are PSNR against a noiseless shot from a tripod."
    save_poster(folder / "correct.jpg", draw_poster(columns, [BOOKS, STAR, PRINT], footnote))
    return [
        f"Corrected a pair: {ours:.1f} dB against a shot from a tripod. The dark shot, brightened, has {noisy:.1f} dB, "
        f"and the blurred one {blurred:.1f} dB."
    ]


def as_stored(path: Path) -> Array:
    return read_preview(path, max(read_header(path).size))


def save_shots(shoot: Shoot, folder: Path) -> list[Path]:
    """Shots are not marked as our results, or no one could merge their folder; so they are known by their camera."""
    paths = shoot.paths(folder)
    for shot, path in zip(shoot.shots, paths, strict=True):
        if path.exists() and MODEL not in (read_header(path).tags.camera or ""):
            raise SuperbracketError(f"Cannot write {path}: it exists, and is not the demo's. Choose another folder")
        with atomic(path) as temporary:
            shot.save(temporary)
    return paths


def save_poster(path: Path, poster: Image.Image) -> None:
    check_target(path)
    with atomic(path) as temporary:
        exif = Image.Exif()
        exif[ExifTags.Base.Software] = SOFTWARE
        poster.save(temporary, exif=exif, quality=POSTER_QUALITY, subsampling="4:4:4", optimize=True)
