"""AVIF. Its encoder takes a whole picture, so the 8-bit photo is held."""

from typing import BinaryIO

from PIL import Image
from PIL.ExifTags import Base

from ...colour import Array
from ...scene import Strip
from ...tiles import cores
from .metadata import exif_block
from .profile import icc_profile
from .sink import Job, PhotoSink

QUALITY = 85
SPEED = 9  # of 10; slower settings save little at this quality


class AvifSink(PhotoSink[tuple[int, Array]]):
    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        self.picture = Image.new("RGB", job.size[::-1])

    def encode(self, band: Strip) -> tuple[int, Array]:
        return band.top, self.photo(band)

    def write(self, encoded: tuple[int, Array]) -> None:
        top, codes = encoded
        self.picture.paste(Image.fromarray(codes), (0, top))

    def finish(self) -> None:
        # AVIF is upright without the tag. Pillow would take it out, and spoil other tags in doing so.
        tags = {tag: value for tag, value in self.job.tags.items() if tag != Base.Orientation}
        exif = exif_block(tags, self.job.size, self.job.scene.primaries)
        described = {"exif": exif, "icc_profile": icc_profile(self.job.scene.primaries)}
        try:
            self.picture.save(
                self.file, "AVIF", quality=QUALITY, speed=SPEED, subsampling="4:4:4", max_threads=cores(), **described
            )
        except RuntimeError as error:
            raise OSError(f"the AVIF encoder failed ({error})") from error
