"""DNG (Adobe's specification 1.7). The calibration is read from the tags, which LibRaw rounds or passes over."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, DATATYPE, PHOTOMETRIC

from ....colour import D65, Array
from ..header import Header, Picture, Unreadable
from ..profiles import xyz
from ..sensors import TOP_COUNT, camera_matrix, sensor_picture
from . import opcodes, raw
from .tiff_pages import check_complete, samples_of, sensor_page
from .tiff_tags import described

CFA_REPEAT, CFA_PATTERN, CFA_LAYOUT = 33421, 33422, 50711
LINEARISATION, BLACK_REPEAT, BLACK, BLACK_BY_COLUMN, BLACK_BY_ROW, WHITE = 50712, 50713, 50714, 50715, 50716, 50717
ANALOG_BALANCE, NEUTRAL, WHITE_XY, BASELINE_EXPOSURE, ACTIVE_AREA = 50727, 50728, 50729, 50730, 50829
CALIBRATIONS = ((50721, 50723, 50778), (50722, 50724, 50779))  # colour matrix, camera calibration, illuminant
OPCODES_ON_MOSAIC, OPCODES_ON_COLOUR = 51009, 51022
ROW_INTERLEAVE, COLUMN_INTERLEAVE = 50975, 52547
# Of EXIF's light sources, in order of their nearness to D65, the white of sRGB.
DAYLIGHTS = (21, 10, 12, 22, 20, 1, 9, 4, 11, 23)
LOSSY_JPEG = 34892


@dataclass(frozen=True)
class Directory:
    """A TIFF directory's tags as arrays of numbers."""

    page: Any

    def get(self, code: int, default: Any = ()) -> Array:
        tag = self.page.tags.get(code)
        if tag is None:
            return np.array(default, float)
        if tag.dtype not in (DATATYPE.RATIONAL, DATATYPE.SRATIONAL):
            return np.array(list(tag.value) if isinstance(tag.value, bytes) else tag.value, float).ravel()
        # Read here, because tifffile gives only half of a long list of ratios.
        file = self.page.parent
        file.filehandle.seek(tag.valueoffset)
        kind = "u4" if tag.dtype == DATATYPE.RATIONAL else "i4"
        above, below = np.frombuffer(file.filehandle.read(8 * tag.count), file.byteorder + kind).reshape(-1, 2).T
        return np.asarray(np.divide(above, below, out=np.zeros(len(above)), where=below != 0))

    def area(self) -> tuple[slice, slice]:
        height, width = self.page.imagelength, self.page.imagewidth
        top, left, bottom, right = map(int, self.get(ACTIVE_AREA, (0, 0, height, width)))
        return slice(top, min(bottom, height)), slice(left, min(right, width))


def header(path: Path, first: Any, page: Any) -> Header:
    check_complete(page)
    main, sensor = Directory(first), Directory(page)
    if page.samplesperpixel not in (1, 3) or len(main.get(CALIBRATIONS[0][0])) > 9:
        raise Unreadable("its sensor has more than three colours; convert it to 16-bit TIFF")
    if sensor.get(CFA_LAYOUT, [1])[0] != 1:
        raise Unreadable("its sensor's pixels do not lie on a square grid; convert it to 16-bit TIFF")
    tags, software, _ = described(path)
    rows, columns = sensor.area()
    return Header(
        path,
        (rows.stop - rows.start, columns.stop - columns.start),
        tags,
        software,
        lambda: _decode(path),
        thumbnail=lambda side: raw.thumbnail(path, side),
        raw=True,
        channels=page.samplesperpixel,
        sample_bytes=4 if page.dtype.kind == "f" else 2,
        lossy=page.compression == LOSSY_JPEG,
        gain=float(2 ** np.clip(main.get(BASELINE_EXPOSURE, [0])[0], -64, 64)),
    )


def _decode(path: Path) -> Picture:
    with tifffile.TiffFile(path) as file:
        main, sensor = Directory(file.pages.first), Directory(sensor_page(file))
        counts = _counts(path, sensor)[sensor.area()]
        floating, size = counts.dtype.kind == "f", (counts.shape[0], counts.shape[1])
        black, pattern = _black(sensor, size), _pattern(sensor)
        whites = sensor.get(WHITE, [1 if floating else 2**sensor.page.bitspersample - 1])
        steps = [
            step
            for code in (OPCODES_ON_MOSAIC, OPCODES_ON_COLOUR)
            for step in opcodes.parsed(sensor.page.tags.valueof(code, b""))
        ]
        if not floating and (curves := opcodes.polynomials(steps, counts.shape[2])):
            # Lossy DNG stores a root of the light.
            codes = np.clip((np.arange(TOP_COUNT + 1) - black.mean()) / (whites.min() - black.mean()), 0, 1)
            tables = [np.rint(np.clip(curve(codes), 0, 1) * TOP_COUNT).astype(np.uint16) for curve in curves]
            counts = np.dstack([table[counts[..., plane]] for plane, table in enumerate(tables)])
            black, whites = np.zeros((1, 1, 1)), np.array([TOP_COUNT])
        # Floats do not clip at the white level, which only sets their scale.
        white = max(whites.min(), np.max(counts, where=np.isfinite(counts), initial=0)) if floating else whites.min()
        balance, matrix = _colour(main)
        shading = opcodes.shading(steps, pattern, counts.shape[2])
        return sensor_picture(counts, pattern, black, float(white), balance, matrix, shading)


def _counts(path: Path, sensor: Directory) -> Array:
    """(h, w, samples) with the margins, linearised. LibRaw would cut floats to 14 bits, and lacks JPEG XL."""
    page = sensor.page
    if page.dtype.kind == "u" and page.compression == COMPRESSION.JPEG:
        with raw.opened(path) as file:
            return np.atleast_3d(file.raw_image)[..., : page.samplesperpixel].copy()
    counts = samples_of(page)
    for axis, code in enumerate((ROW_INTERLEAVE, COLUMN_INTERLEAVE)):
        if (fields := int(sensor.get(code, [1])[0])) > 1:
            stored_order = np.argsort(np.arange(counts.shape[axis]) % fields, kind="stable")
            counts = counts.take(np.argsort(stored_order), axis)
    if counts.dtype.kind == "u" and len(table := sensor.get(LINEARISATION)):
        return np.asarray(np.pad(table, (0, max(TOP_COUNT + 1 - len(table), 0)), "edge").astype(np.uint16)[counts])
    return counts.astype(np.float32) if counts.itemsize > 2 else counts


def _pattern(sensor: Directory) -> Array | None:
    if sensor.page.photometric != PHOTOMETRIC.CFA:
        return None
    rows, columns = map(int, sensor.get(CFA_REPEAT, (2, 2)))
    pattern = sensor.get(CFA_PATTERN).astype(np.uint8).reshape(rows, columns)
    if set(pattern.flat) != {0, 1, 2}:
        raise Unreadable("its sensor's filters are not red, green and blue; convert it to 16-bit TIFF")
    period = math.lcm(rows, columns)
    return np.tile(pattern, (period // rows, period // columns))


def _black(sensor: Directory, size: tuple[int, int]) -> Array:
    """(rows, columns, samples), to be repeated over the active area."""
    rows, columns = map(int, sensor.get(BLACK_REPEAT, (1, 1)))
    levels = sensor.get(BLACK, [0])
    black = levels.reshape(rows, columns, -1) if len(levels) >= rows * columns else levels.reshape(1, 1, -1)
    for axis, code in enumerate((BLACK_BY_ROW, BLACK_BY_COLUMN)):
        if len(deltas := sensor.get(code)) == size[axis]:
            along = np.expand_dims(deltas, (1 - axis, 2))
            black = (black.take(np.arange(size[axis]), axis, mode="wrap") + along).astype(np.float32)
    return black


def _colour(main: Directory) -> tuple[Array, Array]:
    """The gains as shot, and the matrix of the calibration that is nearest to daylight."""

    def distance(codes: tuple[int, int, int]) -> int:
        illuminant = main.get(codes[2], [0])[0]
        return DAYLIGHTS.index(int(illuminant)) if illuminant in DAYLIGHTS else len(DAYLIGHTS)

    from_xyz = np.zeros((3, 3))
    if calibrated := [codes for codes in CALIBRATIONS if len(main.get(codes[0])) == 9]:
        matrix, calibration = (main.get(code, np.eye(3)).reshape(3, 3) for code in min(calibrated, key=distance)[:2])
        from_xyz = main.get(ANALOG_BALANCE, (1, 1, 1))[:, None] * (calibration @ matrix)
    neutral = main.get(NEUTRAL)
    if len(neutral) != 3 or neutral.min() <= 0:
        x, y = main.get(WHITE_XY, D65)
        neutral = from_xyz @ xyz((x, y) if y > 0 else D65)
    return 1 / neutral if neutral.min() > 0 else np.ones(3), camera_matrix(from_xyz)
