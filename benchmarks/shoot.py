"""Write a large simulated bracket quickly: python benchmarks/shoot.py FOLDER MEGAPIXELS FRAMES SUFFIX"""

import sys
from pathlib import Path

import cv2
import numpy as np

from superbracket.demo.camera import HAND_HELD, Shot, draw_pose, draw_tremor
from superbracket.demo.scene import draw_scene

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from raw_files import sense, write_dng

DRAWN = (900, 1200)


def mosaic_of_scenes(height: int, width: int) -> np.ndarray:
    """Detail at every scale: drawn scenes side by side, under an uneven light that keeps them from repeating."""
    rng = np.random.default_rng(1)
    scene = cv2.GaussianBlur(draw_scene(*DRAWN, seed=7), (0, 0), 0.6)
    scene = np.tile(scene, (-(-height // DRAWN[0]), -(-width // DRAWN[1]), 1))[:height, :width]
    light = np.exp(rng.normal(0, 0.5, (30, 40))).astype(np.float32)
    return scene * cv2.resize(light, (width, height))[..., None]


def main(folder: Path, megapixels: float, frames: int, suffix: str) -> None:
    rng, height = np.random.default_rng(0), round((megapixels * 1e6 * 3 / 4) ** 0.5 / 2) * 2
    scene = mosaic_of_scenes(height, height * 2 // 3 * 2)
    grain = rng.standard_normal((height + 64, scene.shape[1] + 64, 3), np.float32)
    curve = np.round(255 * HAND_HELD.respond(np.linspace(0, 1, 4096) ** 2)).astype(np.uint8)
    folder.mkdir(parents=True)
    for number, stop in enumerate(np.resize([0, -2, 2, -4, 4], frames) if frames else (-4, 0)):
        pose = draw_pose(rng, HAND_HELD, scene, 1)
        light = cv2.warpPerspective(scene, pose, scene.shape[1::-1], borderMode=cv2.BORDER_REFLECT) * 2.0 ** float(stop)
        if not frames and number:
            light = cv2.filter2D(light, -1, draw_tremor(rng, 15))
        top, left = rng.integers(64, size=2)
        deviation = np.sqrt(light / HAND_HELD.full_well + (HAND_HELD.read_noise / HAND_HELD.full_well) ** 2)
        light += deviation * grain[top : top + height, left : left + scene.shape[1]]
        path = folder / f"{number:03}.{suffix}"
        if suffix == "dng":
            write_dng(path, sense(light), seconds=0.01 * 2.0 ** float(stop))
        else:
            Shot(curve[(np.sqrt(light.clip(0, 1)) * 4095).astype(np.uint16)], 2.0 ** float(stop), pose).save(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
