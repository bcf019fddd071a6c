"""Each format, opened by a reader that did not write it."""

import json
import shutil
import subprocess
from io import BytesIO

import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
import rawpy
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational
from scenes import CORNER, WALL, WINDOW, result_of, room

import superbracket
from superbracket.colour import ADOBE_RGB, DISPLAY_P3, SRGB, decode_srgb, encode_srgb
from superbracket.frame import Tags
from superbracket.io.read import read_header
from superbracket.io.read.profiles import PROPHOTO, conversion
from superbracket.io.write import SUFFIXES, tiff, write_tiff16, written_by_us
from superbracket.version import SOFTWARE

WITH_EXIF = (".jpg", ".png", ".avif", ".tif", ".dng")
OWNER = "© Café <Ünï>"
PATCHES = np.float32([[(0.6, 0.1, 0.1), (0.1, 0.5, 0.1), (0.1, 0.1, 0.6)], [(0.4,) * 3, (0.5, 0.3, 0.2), (0.9,) * 3]])


def needs(program):
    return pytest.mark.skipif(shutil.which(program) is None, reason=f"{program} is not installed")


def opened(path):
    picture = oiio.ImageBuf(str(path))
    pixels = picture.get_pixels(oiio.FLOAT)
    assert not picture.has_error, picture.geterror()
    return pixels


def relative_error(read, light):
    return (np.abs(read - light).max(axis=2) / np.abs(light).max(axis=2)).max()


def camera_tags(**shot):
    exif = Image.Exif()
    exif.update({Base.Make: "Canon", Base.Model: "Canon EOS R5", Base.Orientation: 6, Base.Software: "Firmware 1"})
    exif[Base.Copyright] = OWNER.encode()
    exif[IFD.Exif] = {
        Base.LensModel: "RF35mm",
        Base.DateTimeOriginal: "2024:05:06 07:08:09",
        Base.ExposureTime: IFDRational(1, 250),
        Base.ExposureBiasValue: IFDRational(-2, 3),
        Base.ExifImageWidth: 99,
        Base.SubjectLocation: (5, 5),
        Base.BodySerialNumber: "SERIAL77",
        Base.MakerNote: b"MAKERNOTE",
    } | {Base[name]: value for name, value in shot.items()}
    exif[IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "S",
        GPS.GPSLatitude: (33.0, 51.0, 36.0),
        GPS.GPSAltitudeRef: b"\0",
    }
    return Tags(exif=exif.tobytes())


def exiftool(*paths):
    command = ["exiftool", "-json", "-n", "-validate", "-all", *map(str, paths)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def saved_as(folder, suffixes, result, **options):
    paths = [folder / f"out{suffix}" for suffix in suffixes]
    result.save(*paths, **options)
    return paths


@pytest.mark.parametrize(("suffix", "tolerance"), [(".exr", 2**-11), (".hdr", 2**-8 * 1.01), (".tif", 0)])
@settings(max_examples=8, deadline=None, derandomize=True)
@given(height=st.integers(1, 140), width=st.integers(1, 70), rows=st.integers(1, 150))
def test_radiance_comes_back_at_any_size(tmp_path_factory, suffix, tolerance, height, width, rows):
    light = np.exp2(np.random.default_rng(height).uniform(-8, 8, (height, width, 3))).astype(np.float32)
    (path,) = saved_as(tmp_path_factory.mktemp("out"), [suffix], result_of(light, rows=rows), linear=True)
    assert relative_error(opened(path), light) <= tolerance


@pytest.mark.parametrize("size", [(151, 203), (1, 1), (64, 8), (129, 9)])
@pytest.mark.parametrize(("suffix", "tolerance"), [(".jpg", 2), (".avif", 2), (".png", 0.3), (".tif", 0.3)])
def test_photos_come_back(tmp_path, suffix, tolerance, size):
    result = result_of(room(*size))
    (path,) = saved_as(tmp_path, [suffix], result)
    read = np.asarray(Image.open(path)) if suffix == ".avif" else opened(path) * 255.0
    assert read.shape == (*size, 3)
    assert np.abs(read - result.photo().astype(float)).mean() < tolerance + 0.2 * (size == (1, 1))


def test_png_and_tiff_hold_16_bits(tmp_path):
    codes = np.arange(3 * 150 * 140).reshape(150, 140, 3)
    for path in saved_as(tmp_path, [".png", ".tif"], result_of(decode_srgb(codes / 65535)), look="reference"):
        assert (cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1] == codes).all()


def test_the_joined_jpeg_is_the_one_that_a_single_pass_gives(tmp_path):
    result, whole = result_of(room()), BytesIO()
    Image.fromarray(result.photo()).save(whole, "JPEG", quality=95, subsampling="4:4:4")
    (path,) = saved_as(tmp_path, [".jpg"], result)
    assert (np.asarray(Image.open(path)) == np.asarray(Image.open(whole))).all()


def test_hdr_rounds_without_bias_and_drops_negatives(tmp_path):
    light = np.random.default_rng(0).uniform(0.5, 1, (64, 64, 3))
    light[0, :3] = (-1, 0.5, 0.25), (0, 0, 0), (0.9999, 0.9999, 0.9999)
    (path,) = saved_as(tmp_path, [".hdr"], result_of(light))
    read = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1]
    assert read[0, :3].tolist() == [[0, 0.5, 0.25], [0, 0, 0], [1, 1, 1]]
    assert abs((read - light)[1:].mean()) < 1e-4


@pytest.mark.parametrize(("darkest", "kind"), [(-14, "half"), (-22, "float"), (0, "float")])
def test_a_20_stop_ramp_neither_bands_nor_overflows(tmp_path, darkest, kind):
    light = np.tile(np.exp2(np.linspace(darkest, darkest + 20, 2000))[:, None], (4, 1, 3))
    (path,) = saved_as(tmp_path, [".exr"], result_of(light))
    assert str(oiio.ImageBuf(str(path)).nativespec().format) == kind
    assert relative_error(opened(path), light) < 5e-4


def test_a_lone_glint_past_half_floats_is_kept(tmp_path):
    light = np.full((8, 8192, 3), 0.1)
    light[3, 99] = 200_000
    assert opened(saved_as(tmp_path, [".exr"], result_of(light))[0]).max() == 200_000


def test_a_glint_that_the_overview_missed_is_finite_and_reported(tmp_path):
    light = room()
    result = result_of(light)
    light[3, 99] = 200_000
    assert opened(saved_as(tmp_path, [".exr"], result)[0]).max() == 65_504
    assert "65,504" in result.report.notes[0]


def test_an_option_that_no_output_takes_is_reported(tmp_path):
    saved_as(tmp_path, [".png"], result := result_of(room()), gain_map=True, linear=True)
    assert [note.split()[0] for note in result.report.notes] == ["--gain-map", "--linear"]


def test_exr_holds_absolute_light_negatives_and_uncertainty(tmp_path):
    light = room() * 1000 - 20
    variance, clipped = (light * 1e-3) ** 2, light[..., 0] > 5000
    result = result_of(light, variance=variance, clipped=clipped, absolute=True, white=1000.0, primaries=DISPLAY_P3)
    (path,) = saved_as(tmp_path, [".exr"], result)
    spec = oiio.ImageBuf(str(path)).nativespec()
    channels = dict(zip(spec.channelnames, np.moveaxis(opened(path), 2, 0), strict=True))
    assert (np.dstack([channels[name] for name in "RGB"]) == light).all()
    assert (np.dstack([channels[f"variance.{name}"] for name in "RGB"]) == variance).all()
    assert (channels["clipped.Y"] == clipped).all()
    assert spec.getattribute("chromaticities") == pytest.approx(np.ravel(DISPLAY_P3.chromaticities))
    assert spec.getattribute("Software") == SOFTWARE


def test_a_grey_float_tiff_has_one_channel(tmp_path):
    light = room()[..., [1, 1, 1]]
    (path,) = saved_as(tmp_path, [".tif"], result_of(light, grey=True), linear=True)
    assert (tifffile.imread(path) == light[..., 0]).all()


def test_a_tiff_past_4_gb_is_a_bigtiff(tmp_path, monkeypatch):
    monkeypatch.setattr(tiff, "CLASSIC_BYTES", 1000)
    (path,) = saved_as(tmp_path, [".tif"], result_of(room(), tags=camera_tags()), linear=True)
    with tifffile.TiffFile(path) as file:
        assert file.is_bigtiff and file.pages.first.tags["ExifTag"].value["LensModel"] == "RF35mm"
    assert (opened(path) == room()).all() and written_by_us(path)


@pytest.mark.parametrize("shape", [(70, 9), (70, 9, 3)])
def test_aligned_frames_are_written_as_16_bits(tmp_path, shape):
    codes = np.random.default_rng(0).integers(0, 256, shape)
    for pixels in (codes.astype(np.uint8), (codes * 257).astype(np.uint16), np.float32(codes / 255)):
        write_tiff16(tmp_path / "frame.tif", pixels)
        assert (tifffile.imread(tmp_path / "frame.tif") == codes * 257).all()
    assert written_by_us(tmp_path / "frame.tif")


@pytest.mark.parametrize("primaries", [SRGB, DISPLAY_P3, ADOBE_RGB, PROPHOTO], ids=lambda primaries: primaries.name)
def test_a_colour_managed_viewer_shows_the_right_colours(tmp_path, primaries):
    light = np.kron(PATCHES @ conversion(SRGB, primaries).T, np.ones((16, 16, 1)))
    paths = saved_as(
        tmp_path, [".jpg", ".png", ".avif", ".tif"], result_of(light, primaries=primaries), look="reference"
    )
    for path in paths:
        with Image.open(path) as photo:
            shown = ImageCms.profileToProfile(photo, BytesIO(photo.info["icc_profile"]), ImageCms.createProfile("sRGB"))
        assert np.abs(np.asarray(shown)[8::16, 8::16] - 255 * encode_srgb(PATCHES)).max() < (
            7 if primaries == PROPHOTO else 4
        )
        assert read_header(path).profile.primaries == primaries


def patches_dng(folder, primaries, gain):
    light = np.kron(PATCHES @ conversion(SRGB, primaries).T * gain, np.ones((150, 100, 1)))
    return saved_as(folder, [".dng"], result_of(light, primaries=primaries, tags=camera_tags()))[0]


@pytest.mark.parametrize("primaries", [SRGB, DISPLAY_P3, PROPHOTO], ids=lambda primaries: primaries.name)
def test_libraw_develops_the_dng(tmp_path, primaries):
    path = patches_dng(tmp_path, primaries, gain=40)
    with rawpy.imread(str(path)) as raw:
        settings = {"use_camera_wb": True, "no_auto_bright": True, "adjust_maximum_thr": 0}
        developed = raw.postprocess(gamma=(1, 1), output_bps=16, **settings)[75::150, 50::100] / 65535
        assert Image.open(BytesIO(raw.extract_thumb().data)).size == (300, 300)
    with tifffile.TiffFile(path) as file:
        stops = np.divide(*file.pages.first.tags["BaselineExposure"].value)
    np.testing.assert_allclose(developed * 2**stops, PATCHES * 40, rtol=0.01)


@needs("darktable-cli")
def test_darktable_develops_the_dng(tmp_path):
    path, out = patches_dng(tmp_path, SRGB, gain=1), tmp_path / "developed.tif"
    folders = ["--configdir", tmp_path / "config", "--cachedir", tmp_path / "cache"]
    plain = ["--conf", "plugins/darkroom/workflow=none", "--disable-opencl"]
    subprocess.run(
        ["darktable-cli", path, out, "--core", *folders, *plain], check=True, capture_output=True, timeout=90
    )
    assert np.abs(opened(out)[75::150, 50::100, :3] - encode_srgb(PATCHES)).max() < 0.015


def test_libultrahdr_recovers_the_highlights(tmp_path):
    light = room()
    light[WINDOW] /= 4
    result = result_of(light)
    result.save(tmp_path / "plain.jpg")
    result.save(tmp_path / "glowing.jpg", gain_map=True)
    plain, glowing = opened(tmp_path / "plain.jpg"), opened(tmp_path / "glowing.jpg")[..., :3]

    def window_over_wall(picture):
        return picture[WINDOW][..., 1].mean() / picture[WALL][..., 1].mean()

    assert window_over_wall(glowing) == pytest.approx(window_over_wall(light), rel=0.15)
    assert window_over_wall(decode_srgb(plain)) < window_over_wall(light) / 3
    assert glowing[CORNER].mean() == pytest.approx(decode_srgb(plain[CORNER]).mean(), rel=0.05)
    with Image.open(tmp_path / "glowing.jpg") as ordinary:
        assert (np.asarray(ordinary) == np.asarray(Image.open(tmp_path / "plain.jpg"))).all()
    assert not result.report.notes


def test_a_gain_map_past_8192_pixels_is_written_with_a_note(tmp_path):
    result = result_of(room(9, 8200))
    (path,) = saved_as(tmp_path, [".jpg"], result, gain_map=True)
    assert "8,192" in result.report.notes[0]
    assert Image.open(path).size == (8200, 9) and b"hdrgm:GainMapMax" in path.read_bytes()


@needs("exiftool")
def test_exiftool_finds_the_kept_tags_and_no_errors(tmp_path):
    paths = saved_as(tmp_path, WITH_EXIF, result_of(room(), tags=camera_tags()), gain_map=True)
    for found in exiftool(*paths):
        kept = [found[name] for name in ("Model", "LensModel", "DateTimeOriginal", "Copyright", "Software")]
        assert kept == ["Canon EOS R5", "RF35mm", "2024:05:06 07:08:09", OWNER, SOFTWARE]
        bias = -found["BaselineExposure"] if found["FileType"] == "DNG" else -2 / 3
        assert (found["ExposureTime"], found["ExposureCompensation"]) == pytest.approx((1 / 250, bias))
        assert (found.get("Orientation", 1), found.get("ExifImageWidth", 203), found["ImageWidth"]) == (1, 203, 203)
        assert not {"GPSLatitude", "SerialNumber", "SubjectLocation"} & set(found)
        # Its one warning about TIFF is that deflate is not baseline.
        assert found["Validate"] == ("0 1 0" if found["FileType"] == "TIFF" else "0 0 0"), found.get("Warning")


@needs("exiftool")
def test_location_and_serial_numbers_come_when_asked(tmp_path):
    *paths, exr = saved_as(tmp_path, [*WITH_EXIF, ".exr"], result_of(room(), tags=camera_tags()), keep_location=True)
    for found in exiftool(*paths):
        assert (abs(found["GPSLatitude"]), found["GPSLatitudeRef"]) == (pytest.approx(33.86), "S")
        assert found["SerialNumber"] == "SERIAL77"
    assert oiio.ImageBuf(str(exr)).spec().getattribute("latitude") == pytest.approx(-33.86)


@pytest.mark.parametrize("strip", [False, True])
def test_what_each_file_gives_away(tmp_path, strip):
    for path in saved_as(tmp_path, SUFFIXES, result_of(room(), tags=camera_tags()), strip_metadata=strip):
        stored = path.read_bytes()
        assert SOFTWARE.encode() in stored and written_by_us(path) and read_header(path).ours
        assert not any(private in stored for private in (b"SERIAL77", b"MAKERNOTE", b"Firmware", b"latitude"))
        assert {kept in stored for kept in (b"EOS R5", b"RF35mm", b"2024:05:06", OWNER.encode())} == {not strip}


@pytest.mark.parametrize("damage", ["unknown", "long", "lines", "cut", "noise"])
def test_damaged_tags_do_not_spoil_a_result(tmp_path, damage):
    tags = {
        "unknown": camera_tags(FNumber=IFDRational(0, 0), ISOSpeedRatings=(100, 200)),
        "long": camera_tags(LensModel="x" * 70_000),
        "lines": camera_tags(LensModel="one\n\n-Y 1 +X 1\n"),
        "cut": Tags(exif=camera_tags().exif[:90]),
        "noise": Tags(exif=b"Exif\0\0" + bytes(range(200))),
    }[damage]
    for path in saved_as(tmp_path, SUFFIXES, result_of(room(20, 30), tags=tags)):
        assert written_by_us(path)
        assert path.suffix == ".dng" or read_header(path).size == (20, 30)


@pytest.mark.parametrize("suffix", [".exr", ".hdr", ".tif", ".dng"])
def test_render_tones_a_radiance_file_as_the_merge_did(tmp_path, suffix):
    result = result_of(room())
    (radiance,) = saved_as(tmp_path, [suffix], result, linear=True)
    superbracket.render(radiance, outputs=[tmp_path / "again.png"])
    assert np.abs(opened(tmp_path / "again.png") * 255 - result.photo()).mean() < 0.6


@pytest.mark.parametrize("look", ["natural", "reference"])
def test_an_exr_remembers_how_a_pair_was_toned(tmp_path, look):
    result = result_of(room() / 8, look=look, exposed=True)
    (path,) = saved_as(tmp_path, [".exr"], result)
    assert np.abs(superbracket.render(path).photo() - result.photo().astype(int)).max() <= 1


@pytest.mark.parametrize("look", ["natural", "reference"])
def test_an_exr_remembers_the_cameras_curve_and_its_white(tmp_path, look):
    curve = np.linspace(0, 1, 256)[:, None] ** [1.5, 1.6, 1.7]
    result = result_of(room() * 500, curve=curve, white=500.0, absolute=True)
    (path,) = saved_as(tmp_path, [".exr"], result)
    assert np.abs(superbracket.render(path).photo(look) - result.photo(look).astype(int)).max() <= 1
