"""What the user knows about the photos, checked and applied before anything is estimated."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import SuperbracketError
from ..estimate.noise import Noise
from ..frame import Frame, Source
from ..io.read import find_photos
from ..options import MergeOptions
from .dark_and_flat import corrected
from .luminance import check_tags
from .response_file import NAMED, read_response, under_response


def check_settings(photos: Sequence[Source], options: MergeOptions) -> list[Path]:
    """Refuse what can be before a photo is read. Returns the files that the options name, which are inputs too."""
    if options.exposures is not None:
        for photo in photos:
            if isinstance(photo, str | os.PathLike) and Path(photo).is_dir():
                raise SuperbracketError(
                    f"--exposures go by the order of the photos, so name those one by one, not as the folder {photo}"
                )
        if len(options.exposures) != len(photos):
            raise SuperbracketError(
                f"--exposures needs one time for each photo, and has {len(options.exposures)} for {len(photos)}"
            )
    files = [Path(str(path)) for paths in (options.dark, options.flat) for path in find_photos(paths)]
    if options.response is not None and str(options.response).lower() not in NAMED:
        read_response(options.response)
        files.append(Path(options.response))
    return files


def prepared(frames: Sequence[Frame], options: MergeOptions, notes: list[str]) -> tuple[Sequence[Frame], Noise | None]:
    """The frames under the given response, dark and flat frames; and the first one's noise, if that is given too."""
    noise = None
    if options.absolute:
        check_tags(frames, options)
    if options.response is not None:
        response = read_response(options.response)
        frames, noise = under_response(frames, response, notes), response.noise_of(frames[0])
    return corrected(frames, options, notes) if options.dark or options.flat else frames, noise
