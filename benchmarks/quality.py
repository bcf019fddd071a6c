"""Merges of simulated brackets against the true scene, beside OpenCV's: python benchmarks/quality.py [SEED]

The score is PSNR in dB after μ-law compression, under the gain for each channel that suits a result best.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from opencv import merged

import superbracket
from superbracket.demo.camera import HAND_HELD, Camera, shoot_bracket
from superbracket.demo.scene import draw_scene
from superbracket.demo.score import compressed, psnr

BORDER = 16
CASES = {  # stops, camera, scale
    "5 frames": ((-4, -2, 0, 2, 4), HAND_HELD, 2),
    "3 noisy frames": ((-2, 0, 2), Camera(0.25, 900, 3, contrast=0.2), 1),
    "12 frames, a soft lens": ((-3, -1, 0, 1) * 3, Camera(0.5, 12000), 2),
    "9 frames, no lens blur": ((-3, 0, 3) * 3, Camera(0.0, 4000, contrast=0.7), 2),
}


def score(light: np.ndarray, truth: np.ndarray, ceiling: float) -> float:
    middle = ((truth > 0.02) & (truth < 0.8)).all(axis=2)
    light = np.nan_to_num(light) * np.median(truth[middle] / np.maximum(light[middle], 1e-9), axis=0)
    return psnr(*(compressed(each, ceiling)[BORDER:-BORDER, BORDER:-BORDER] for each in (light, truth)))


def main(seed: int) -> None:
    scene = draw_scene(1440, 1920, seed=seed)
    print(f"{'':26}{'ours':>8}{'--fast':>8}{'OpenCV':>8}")
    for name, (stops, camera, scale) in CASES.items():
        shoot = shoot_bracket(scene, stops, camera=camera, seed=seed)
        with tempfile.TemporaryDirectory() as folder:
            paths = shoot.save(Path(folder))
            results = [
                superbracket.merge(paths, scale=scale, reference=shoot.reference, fast=f).radiance for f in (0, 1)
            ]
            # OpenCV aligns to the middle of its list.
            order = np.roll(np.arange(len(paths)), len(paths) // 2 - shoot.reference)
            frames = [cv2.imread(str(paths[n])) for n in order]
        results.append(merged(frames, [shoot.shots[n].seconds for n in order], scale, cut=False)[..., ::-1])
        scores = (score(light, shoot.truth(scale), 2.0 ** -min(stops)) for light in results)
        print(f"{f'{name}, ×{scale}':26}" + "".join(f"{each:8.1f}" for each in scores), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
