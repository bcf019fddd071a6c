"""Raw files: counts stay counts, and the calibration turns them back into the light that made them."""

import io
import struct
from datetime import datetime

import numpy as np
import pytest
import tifffile
from photo_files import exif, picture, read, save
from PIL import Image
from raw_files import (
    BAYER_ORDERS,
    BLACK,
    GAINS,
    GRBG,
    RGGB,
    WHITE,
    X_TRANS,
    channel_map,
    gain_maps,
    ratios,
    sense,
    write_dng,
)

from superbracket.colour import encode_srgb
from superbracket.errors import SuperbracketError
from superbracket.io.read import read_frames, read_header, read_preview, read_scene, reoriented
from superbracket.io.read.formats import raw, tiff_tags

COLOUR = np.array([0.5, 0.3, 0.1])
LOSSLESS_JPEG = {"compression": "jpeg", "compressionargs": {"lossless": True, "bitspersample": 16}, "bitspersample": 16}


def flat(shape=(39, 50), colour=COLOUR):
    return np.full((*shape, 3), colour)


def developed(pixels, sensor):
    """The colour of an even frame, every sample of which must agree with the others of its channel."""
    light = (pixels - sensor.black) / (sensor.white - sensor.black)
    channels = np.arange(3) if sensor.pattern is None else channel_map(sensor.pattern, light.shape)[..., None]
    samples = [light[np.broadcast_to(channels == channel, light.shape)] for channel in range(3)]
    assert max(map(np.ptp, samples)) < 1e-4
    return sensor.matrix @ (sensor.balance * list(map(np.mean, samples)))


@pytest.mark.parametrize("pattern", [*BAYER_ORDERS, X_TRANS, None])
@pytest.mark.parametrize("black", [0, 512])
def test_every_pattern_and_orientation_gives_the_colour_back(tmp_path, pattern, black):
    counts = sense(flat(), pattern, black=black)
    frames = [read(write_dng(tmp_path / "a.dng", counts, pattern, black=black, orientation=n)) for n in range(1, 9)]
    np.testing.assert_array_equal(frames[0].pixels, np.atleast_3d(counts), strict=True)
    for frame in frames + [reoriented(frames[5], n) for n in range(1, 9)]:
        assert frame.size == ((50, 39) if frame.tags.orientation > 4 else (39, 50))
        np.testing.assert_allclose(developed(frame.pixels, frame.sensor), COLOUR, atol=1e-3)
    assert (frames[0].tags.seconds, frames[0].tags.iso, frames[0].tags.camera) == (0.01, 100, "Test camera")
    assert np.abs(read_preview(tmp_path / "a.dng", 4) - 255 * encode_srgb(COLOUR)).max() < 1


@pytest.mark.parametrize("pattern", [*BAYER_ORDERS, X_TRANS, None])
def test_the_route_of_makers_files_gives_the_colour_too(tmp_path, pattern):
    """LibRaw reads DNG as it does any raw file. It gives the fourth gain as 0."""
    counts = np.pad(sense(flat((48, 60)), pattern), [(2, 0), (4, 0)] + [(0, 0)] * (pattern is None))
    header = raw.header(write_dng(tmp_path / "a.dng", counts, pattern, orientation=6, tags=[active(2, 4, 50, 64)]))
    picture = header.decode()
    assert (header.tags.orientation, header.size) == (6, picture.samples.shape[1::-1])
    np.testing.assert_allclose(developed(picture.samples, picture.sensor), COLOUR, atol=1e-3)
    np.testing.assert_allclose(picture.sensor.balance, GAINS, rtol=1e-4)


def active(*area):
    return 50829, "H", 4, area


def test_a_makers_tiff_is_raw_whatever_its_name(tmp_path):
    counts = np.random.default_rng(0).integers(0, 4000, (60, 80), np.uint16)
    tags = [(271, "s", 0, "PENTAX"), (272, "s", 0, "K-5"), (33421, "H", 2, (2, 2)), (33422, "B", 4, RGGB.tobytes())]
    tifffile.imwrite(tmp_path / "a.tif", counts, photometric="cfa", extratags=tags, metadata=None)
    frame = read(tmp_path / "a.tif")
    assert frame.mosaic and frame.pixels.dtype == np.uint16 and frame.tags.camera == "PENTAX K-5"
    np.testing.assert_allclose(frame.sensor.matrix.sum(axis=1), 1)
    assert frame.sensor.matrix[0, 0] > 1.2  # from LibRaw's table


def test_margins_are_cut_and_the_pattern_starts_inside_them(tmp_path):
    counts = sense(flat(), GRBG)
    path = write_dng(tmp_path / "a.dng", np.pad(counts, ((3, 1), (5, 2))), GRBG, tags=[active(3, 5, 42, 55)])
    frame = read(path)
    assert read_header(path).size == frame.size == (39, 50)
    np.testing.assert_allclose(developed(frame.pixels, frame.sensor), COLOUR, atol=1e-3)


@pytest.mark.parametrize("pattern", [RGGB, None])
@pytest.mark.parametrize("options", [LOSSLESS_JPEG, {"compression": "zlib"}, {"compression": 52546}, {}])
def test_compressions_and_the_linearisation_table(tmp_path, pattern, options):
    codes = sense(picture(np.float32, (48, 64, 3)), pattern) // 16
    table = (np.arange(1024) ** 2 // 64).astype(np.uint16)
    if pattern is None and options is LOSSLESS_JPEG:
        options = {**options, "compressionargs": {**options["compressionargs"], "outcolorspace": "rgb"}}
    path = write_dng(tmp_path / "a.dng", codes, pattern, tags=[(50712, "H", 1024, table)], **options)
    np.testing.assert_array_equal(read(path).pixels, np.atleast_3d(table[codes]))


@pytest.mark.parametrize("black", [[[500, 512], [520, 507]], [[63.25, 64], [64.5, 63.75]]])
def test_uneven_black_is_evened_and_noise_below_it_is_kept(tmp_path, black):
    noise = np.random.default_rng(0).normal(0, 4, (200, 200))
    counts = np.rint(np.tile(black, (100, 100)) + noise).astype(np.uint16)
    frame = read(write_dng(tmp_path / "a.dng", counts, black=np.array(black), white=1023))
    step = (frame.sensor.white - frame.sensor.black) / (1023 - np.max(black))
    np.testing.assert_allclose((frame.pixels[..., 0] - frame.sensor.black) / step, counts - np.tile(black, (100, 100)))


def test_black_that_varies_by_row(tmp_path):
    deltas = np.arange(1200) % 7
    counts = sense(flat((1200, 30))) + deltas[:, None].astype(np.uint16)
    frame = read(write_dng(tmp_path / "a.dng", counts, tags=[(50716, "2i", *ratios(deltas))]))
    np.testing.assert_allclose(developed(frame.pixels, frame.sensor), COLOUR, atol=1e-3)


def test_monochrome(tmp_path):
    counts = sense(picture(np.float32), None)[..., 1].copy()
    frame = read(write_dng(tmp_path / "mono.dng", counts, None))
    np.testing.assert_array_equal(frame.pixels[..., 0], counts)
    assert frame.sensor.pattern is None and frame.pixels.shape[2] == 1 and (frame.sensor.balance == 1).all()
    assert np.ptp(read_preview(frame.path, 20), axis=2).max() == 0
    with pytest.raises(SuperbracketError, match="mono.dng is from a monochrome sensor and .*a.dng is not"):
        read_frames([write_dng(tmp_path / "a.dng", counts), frame.path])


def test_float_dng_keeps_twenty_stops(tmp_path):
    ramp = np.geomspace(2.0**-20, 1, 40 * 30, dtype=np.float32).reshape(40, 30, 1) / GAINS.astype(np.float32)
    options = {"compression": "zlib", "predictor": True, "tags": [(50730, "2i", *ratios(3))]}
    path = write_dng(tmp_path / "a.dng", ramp, None, black=0, white=1, **options)
    frame = read(path)
    np.testing.assert_array_equal(frame.pixels, ramp, strict=True)
    assert (frame.sensor.black, frame.sensor.white) == (0, 1)
    np.testing.assert_allclose(read_scene(path).gathered().light, 8 * ramp * GAINS, rtol=1e-3)


def test_lossy_dng_curves(tmp_path):
    parameters = struct.pack(">9I3d", 0, 0, 30, 40, 0, 3, 1, 1, 2, 0, 0, 1)
    block = struct.pack(">5I", 1, 8, 0x01030000, 0, len(parameters)) + parameters
    codes = picture(shape=(30, 40, 3))
    frame = read(write_dng(tmp_path / "a.dng", codes, None, black=0, white=255, tags=[(51009, 7, len(block), block)]))
    np.testing.assert_allclose(frame.pixels / frame.sensor.white, (codes / 255) ** 2, atol=1e-5)


def test_gain_maps_become_shading_and_turn_with_the_frame(tmp_path):
    slope = np.add.outer(np.linspace(0, 0.5, 13), np.linspace(0, 1, 17))
    maps = gain_maps((39, 50), [1 + slope * strength for strength in (1, 4, 3, 2)])  # G R / B G
    frame = read(write_dng(tmp_path / "a.dng", sense(flat(), GRBG), GRBG, orientation=6, tags=[maps]))
    corners = 1 + np.array([[0, 1], [0.5, 1.5]])[..., None] * [4, 1.5, 3]
    for shading, expected in (
        (frame.sensor.shading, np.rot90(corners, -1)),
        (reoriented(frame, 1).sensor.shading, corners),
    ):
        np.testing.assert_allclose(shading[[0, -1]][:, [0, -1]], expected, rtol=1e-6)


def bracket(folder, scene, stops, clip=WHITE, spread=0, iso=100):
    rng = np.random.default_rng(0)
    ceiling = clip + np.rint(rng.uniform(0, spread, scene.shape[:2])).astype(np.uint16)
    shots = [np.minimum(sense(scene * 2.0**stop, rng=rng), ceiling) for stop in stops]
    for counts in shots:
        counts[10, 10:50:10] = WHITE  # hot pixels pass the clip level
    return [write_dng(folder / f"{iso} {n}.dng", counts, iso=iso) for n, counts in enumerate(shots)]


@pytest.mark.parametrize("spread", [0, 40])
def test_the_true_clip_level_is_shared_by_frames_of_one_iso(tmp_path, spread):
    scene, clip = 2 * picture(np.float32, (200, 200, 3)), round(0.96 * WHITE)
    paths = bracket(tmp_path, scene, (-4, 0), clip, spread) + bracket(tmp_path, scene, (0,), iso=200)
    dark, bright, other = (frame.sensor.white for frame in read_frames(paths))
    assert dark == bright == pytest.approx(clip, abs=spread / 10) and other == WHITE


@pytest.mark.parametrize("level", [0.5, 0.8, 0.9])
def test_a_bright_even_wall_is_not_clipping(tmp_path, level):
    for scene in flat((200, 200), level), level * np.linspace(0, 1, 200)[:, None, None] * flat((200, 200), 1):
        assert read(bracket(tmp_path, scene, (0,))[0]).sensor.white == WHITE


def test_the_preview_is_the_embedded_one(tmp_path):
    path = write_dng(tmp_path / "a.dng", sense(flat((200, 300))), orientation=8)
    shown = np.full((100, 150, 3), 200, np.uint8)
    shown[:, :75] = 30
    tifffile.imwrite(path, shown, append="force", subfiletype=1, photometric="rgb", metadata=None)
    np.testing.assert_array_equal(read_preview(path, 150), np.rot90(shown))


def test_a_sensor_of_other_colours_is_refused(tmp_path):
    with pytest.raises(SuperbracketError, match="a.dng: .*filters.*convert"):
        read(write_dng(tmp_path / "a.dng", np.full((40, 40), BLACK, np.uint16), RGGB + 3))


def wrappings(tmp_path):
    tiff, jpeg = exif().tobytes()[6:], save(tmp_path / "a.jpg", picture(), exif=exif()).read_bytes()
    yield b"MMOR" + tiff[4:]
    yield b"FUJIFILMCCD-RAW ".ljust(84, b"\0") + struct.pack(">2I", 148, len(jpeg)).ljust(64, b"\0") + jpeg
    with io.BytesIO() as rw2:
        tifffile.imwrite(rw2, picture(), byteorder="<", extratags=[(0x2E, 7, len(jpeg), jpeg)])
        yield b"IIU\0" + rw2.getvalue()[4:]
    boxes = b""
    for name, values in (b"CMT1", {0x010F: "NIKON", 0x0110: "D750"}), (b"CMT2", exif()[0x8769]):
        directory = Image.Exif()
        directory.endian = "<"
        directory.update(values)
        boxes += struct.pack(">I4s", len(directory.tobytes()) + 2, name) + directory.tobytes()[6:]
    yield b"\0\0\0\x10ftypcrx \0\0\0\1" + boxes


def test_tags_inside_orf_raf_rw2_and_cr3(tmp_path):
    for data in wrappings(tmp_path):
        (tmp_path / "raw").write_bytes(data)
        tags = tiff_tags.described(tmp_path / "raw").tags
        assert (tags.camera, tags.seconds, tags.iso) == ("NIKON D750", 0.004, 400)
        assert tags.taken == datetime(2024, 4, 1, 18, 49, 58, 250000) and b"35mm f/2" in tags.exif
