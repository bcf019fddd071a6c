"""OpenCV's align-and-merge, as its users run it: python benchmarks/opencv.py OUT SCALE PHOTO..."""

import sys

import cv2
import numpy as np
from PIL import ExifTags, Image


def merged(frames: list[np.ndarray], seconds: list[float] | None, scale: int, *, cut: bool = True) -> np.ndarray:
    """Debevec's radiance, or without `seconds` Mertens's fusion."""
    cv2.createAlignMTB(cut=cut).process(frames, frames)
    if seconds is None:
        result = cv2.convertScaleAbs(cv2.createMergeMertens().process(frames), alpha=255)
    else:
        times = np.float32(seconds)
        result = cv2.createMergeDebevec().process(frames, times, cv2.createCalibrateDebevec().process(frames, times))
    return result if scale == 1 else cv2.resize(result, None, fx=scale, fy=scale, interpolation=cv2.INTER_LANCZOS4)


if __name__ == "__main__":
    out, scale, *paths = sys.argv[1:]
    tags = (Image.open(path).getexif().get_ifd(ExifTags.IFD.Exif) for path in paths)
    seconds = None if out.endswith(".jpg") else [float(tag[ExifTags.Base.ExposureTime]) for tag in tags]
    cv2.imwrite(out, merged([cv2.imread(path) for path in paths], seconds, int(scale)))
