"""Ruderman's lαβ space, whose three axes are nearly independent in natural scenes."""

import cv2
import numpy as np

from ..colour import Array

TO_LMS = np.array([[0.3811, 0.5783, 0.0402], [0.1967, 0.7244, 0.0782], [0.0241, 0.1288, 0.8444]])
FROM_LOG_LMS = np.array([[1, 1, 1], [1, 1, -2], [1, -1, 0]]) / np.sqrt([[3], [6], [2]]) / np.log(10)
PEDESTAL = 2 / 255  # added before the logarithm, which would turn the noise of black pixels into wild colours


def to_lab(codes: Array) -> Array:
    """(h, w, 3) float32 RGB codes as l, α and β."""
    return cv2.transform(cv2.log(cv2.transform(codes, TO_LMS) + PEDESTAL), FROM_LOG_LMS)


def from_lab(lab: Array) -> Array:
    lms = np.exp(cv2.transform(lab, np.linalg.inv(FROM_LOG_LMS))) - PEDESTAL
    return cv2.transform(lms, np.linalg.inv(TO_LMS))
