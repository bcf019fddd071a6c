"""Figures and camera settings as photographers write them, for the report and the page."""

import math
from collections.abc import Mapping

from ..frame import Tags

FIGURES = {  # label, format, meaning
    "range_gained_stops": ("Range gained", "{:.1f} stops", "More light and shade than the reference holds."),
    "noise_gained_stops": ("Noise removed", "{:.1f} stops", "Against the reference. Each stop halves the noise."),
    "supported_scale": ("Supported scale", "{:.1f}×", "The resolution that these frames really support."),
    "blur_pixels": ("Lens blur", "{:.2f} px", "Its σ, as found in the photos."),
    "shake_pixels": ("Shake", "{:.0f} px", "The length of the smear in the bright shot."),
    "agreement": ("Agreement", "{:.0%}", "The share of the picture in which the bright shot is trusted."),
}


def word_figures(figures: Mapping[str, float]) -> list[dict[str, str]]:
    worded = []
    for name, value in figures.items():
        label, form, meaning = FIGURES.get(name, (name.replace("_", " ").capitalize(), "{:.3g}", ""))
        if math.isfinite(value):
            worded.append({"label": label, "value": form.format(value), "meaning": meaning})
    return worded


def word_settings(tags: Tags) -> str:
    """Such as "1/250 s · f/8 · ISO 100"."""
    parts = []
    if tags.seconds:
        parts.append(f"1/{1 / tags.seconds:.0f} s" if tags.seconds <= 0.25 else f"{round(tags.seconds, 1):g} s")
    if tags.aperture:
        parts.append(f"f/{round(tags.aperture, 1):g}")
    if tags.iso:
        parts.append(f"ISO {tags.iso:.0f}")
    return " · ".join(parts)


def word_stops(ratio: float | None) -> str:
    """An exposure ratio, such as "−2.0 EV"."""
    if not ratio:
        return ""
    stops = round(math.log2(ratio), 1)
    return f"{stops:+.1f} EV".replace("-", "−") if stops else "0 EV"
