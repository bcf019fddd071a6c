"""From radiance to a finished photo.

toning = plan_toning(scene, "vivid", ev=0.5)              # once, from the overview
preview = toning.photo(scene.overview)                    # the whole view, at any size
crop = toning.photo(light, (top, left), (height, width))  # a window of a picture of that height and width

shared = plan_toning(scene, shared=True)                  # for a panorama or a time-lapse; it pickles
other_result.save(path, toning=shared)                    # or shared.moved_to(other_scene).photo(...)
"""

from .looks import plan_toning
from .toning import Toning

__all__ = ["Toning", "plan_toning"]
