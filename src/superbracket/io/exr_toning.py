"""What an EXR of ours holds so that it can be toned again as the merge would have toned it."""

import struct
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from ..options import Look
from ..scene import Scene

# Ours alone. A different layout would get a new version in the name.
CURVE, WHITE = "superbracket1.curve", "superbracket1.white"
LOOK, EXPOSED = "superbracket1.look", "superbracket1.exposed"
ABSOLUTE = "whiteLuminance"  # OpenEXR's: the cd/m² of RGB 1, 1, 1
CURVE_CODES = np.linspace(0, 1, 256)


def toning_attributes(scene: Scene) -> dict[str, tuple[str, bytes]]:
    """Each attribute's type and stored value."""
    attributes = {LOOK: ("string", scene.look.encode()), EXPOSED: ("int", struct.pack("<i", scene.exposed))}
    if scene.curve is not None:
        codes = np.linspace(0, 1, len(scene.curve))
        curve = np.array([np.interp(CURVE_CODES, codes, light) for light in scene.curve.T], "<f4")
        attributes[CURVE] = "floatvector", curve.tobytes()
    if scene.absolute:
        attributes |= {
            name: ("float", struct.pack("<f", value)) for name, value in ((WHITE, scene.white), (ABSOLUTE, 1))
        }
    return attributes


def with_stored_toning(scene: Scene, path: Path) -> Scene:
    """A scene that was read from `path`, with its look and the reference's curve and white if the file holds them."""
    with path.open("rb") as file:
        if file.read(4) != b"v/1\x01":
            return scene
    import OpenImageIO

    spec = OpenImageIO.ImageBuf(str(path)).nativespec()
    if (look := spec.getattribute(LOOK)) in get_args(Look):
        scene = replace(scene, look=look, exposed=spec.getattribute(EXPOSED) == 1)
    curve, white = spec.getattribute(CURVE), spec.getattribute(WHITE)
    if np.size(curve) == 3 * len(CURVE_CODES) and np.isfinite(curve).all():
        scene = replace(scene, curve=np.reshape(curve, (3, -1)).T.astype(np.float32))
    return replace(scene, white=white, absolute=True) if isinstance(white, float) and 0 < white < np.inf else scene
