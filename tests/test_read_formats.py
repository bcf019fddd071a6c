"""Every ordinary file is read by its content, at full depth, upright and in the right colours."""

import struct
import sys
import zlib
from datetime import datetime

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from photo_files import (
    P3_COLOURANTS,
    add_png_chunk,
    exif,
    matrix_icc,
    parametric,
    picture,
    read,
    save,
    table_icc,
)
from PIL import Image, ImageCms, ImageOps
from PIL.TiffImagePlugin import IFDRational

from superbracket.colour import ADOBE_RGB, DISPLAY_P3, REC2020, SRGB, decode_srgb, encode_srgb
from superbracket.errors import SuperbracketError
from superbracket.io.read import read_frames, read_header, read_preview, read_scene, reoriented


def light_at(frame, code):
    return np.interp(code, np.linspace(0, 1, len(frame.curve)), frame.curve)


def error_in_codes(frame, pixels):
    top = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    return np.abs(frame.pixels / frame.top_code - pixels / top).max() * 255


@pytest.mark.parametrize(
    ("name", "dtype", "channels", "options"),
    [
        ("a.png", np.uint8, 3, {}),
        ("a.png", np.uint8, 1, {}),
        ("a.png", np.uint16, 3, {}),
        ("a.png", np.uint16, 1, {}),
        ("png.jpg", np.uint8, 3, {"format": "PNG"}),
        ("tiff.dng", np.uint8, 3, {"format": "TIFF"}),
        ("Ärger 写真 [1].tif", np.uint8, 3, {"compression": "tiff_lzw"}),
        ("a.tif", np.uint16, 3, {"byteorder": ">", "tile": (16, 16), "compression": "zlib"}),
        ("a.tif", np.uint16, 1, {"bigtiff": True}),
        ("a.tif", np.float32, 3, {"compression": "zlib", "predictor": True}),
        ("a.webp", np.uint8, 3, {"lossless": True}),
        ("a.bmp", np.uint8, 3, {}),
        ("a.ppm", np.uint8, 3, {}),
        ("写真.exr", np.float32, 3, {}),
        ("a.exr", np.float32, 1, {}),
    ],
)
def test_lossless_files_give_their_pixels(tmp_path, name, dtype, channels, options):
    pixels = picture(dtype, (38, 50, channels))
    frame = read(save(tmp_path / name, pixels, **options))
    np.testing.assert_array_equal(frame.pixels, pixels, strict=True)
    assert frame.pixels.flags.c_contiguous and frame.pixels.flags.writeable
    assert (frame.name, frame.lossy, frame.alpha, frame.chroma_step) == (name, False, None, (1, 1))
    assert read_header(frame.path).frame_bytes == pixels.nbytes


@pytest.mark.parametrize(
    ("name", "dtype", "channels", "options", "step"),
    [
        ("a.jpg", np.uint8, 3, {"quality": 95, "subsampling": "4:2:0"}, (2, 2)),
        ("a.jpg", np.uint8, 3, {"quality": 95, "subsampling": "4:2:2", "progressive": True}, (1, 2)),
        ("a.jpg", np.uint8, 1, {"quality": 95}, (1, 1)),
        ("a.webp", np.uint8, 3, {"quality": 98}, (2, 2)),
        ("a.avif", np.uint8, 3, {"quality": 95, "speed": 10}, (2, 2)),
        ("a.avif", np.uint8, 1, {"quality": 95, "speed": 10}, (1, 1)),
        ("a.heic", np.uint8, 3, {}, (2, 2)),
        ("a.heic", np.uint16, 3, {"chroma": 444}, (1, 1)),
    ],
)
def test_lossy_files(tmp_path, name, dtype, channels, options, step):
    pixels = picture(dtype, (64, 80, channels))
    frame = read(save(tmp_path / name, pixels, **options))
    assert (frame.pixels.shape, frame.pixels.dtype) == (pixels.shape, dtype)
    assert (frame.lossy, frame.chroma_step) == (True, step)
    assert error_in_codes(frame, pixels) < 8


def test_planar_palette_inverted_and_12_bit_tiff(tmp_path):
    path, pixels = tmp_path / "a.tif", picture(np.uint16)
    tifffile.imwrite(path, np.moveaxis(pixels, 2, 0), photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(read(path).pixels, pixels)
    indices, palette = picture()[..., 0], np.random.default_rng(0).integers(0, 65536, (3, 256), np.uint16)
    tifffile.imwrite(path, indices, photometric="palette", colormap=palette)
    np.testing.assert_array_equal(read(path).pixels, palette.T[indices])
    tifffile.imwrite(path, indices, photometric="miniswhite")
    np.testing.assert_array_equal(read(path).pixels[..., 0], 255 - indices)
    tifffile.imwrite(path, np.array([[0, 1, 4095]], np.uint16), bitspersample=12)
    assert read(path).pixels.ravel().tolist() == [0, 16, 65535]


def test_a_stack_is_not_taken_for_its_first_picture(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([picture()] * 3), photometric="rgb")
    with pytest.raises(SuperbracketError, match="a.tif: it is a stack of 3"):
        read(tmp_path / "a.tif")


def test_palette_png(tmp_path):
    image = Image.fromarray(picture()).quantize(16)
    image.save(tmp_path / "a.png")
    np.testing.assert_array_equal(read(tmp_path / "a.png").pixels, image.convert("RGB"))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_8_bit_codes_in_a_16_bit_file_become_8_bit(tmp_path, name):
    wide = picture().astype(np.uint16) * 257
    np.testing.assert_array_equal(read(save(tmp_path / name, wide)).pixels, picture(), strict=True)
    wide[7, 9, 1] += 1
    np.testing.assert_array_equal(read(save(tmp_path / name, wide)).pixels, wide, strict=True)


def test_hlg_heic(tmp_path):
    frame = read(save(tmp_path / "a.heic", picture(np.uint16), color_primaries=9, transfer_characteristics=18))
    assert frame.primaries == REC2020 and light_at(frame, 0.5) == pytest.approx(1 / 12)


def test_10_bit_pq_avif(tmp_path):
    codes = picture(np.uint16) >> 6
    path = tmp_path / "a.avif"
    path.write_bytes(imagecodecs.avif_encode(codes, level=100, speed=10, bitspersample=10, primaries=9, transfer=16))
    frame = read(path)
    np.testing.assert_array_equal(frame.pixels >> 6, codes)
    assert frame.primaries == REC2020
    assert light_at(frame, [0.5081, 0.7518, 1]) == pytest.approx([0.01, 0.1, 1], rel=2e-3)  # 100, 1,000, 10,000 cd/m²


@pytest.mark.parametrize(
    ("name", "options"), [("a.png", {}), ("a.tif", {}), ("a.webp", {"lossless": True, "exact": True})]
)
def test_alpha_is_set_apart_and_colours_are_kept(tmp_path, name, options):
    pixels = picture(shape=(38, 50, 4))
    frame = read(save(tmp_path / name, pixels, **options))
    np.testing.assert_array_equal(np.dstack([frame.pixels, frame.alpha]), pixels)
    pixels[..., 3] = 255
    assert read(save(tmp_path / name, pixels, **options)).alpha is None


def test_premultiplied_alpha_is_divided_out(tmp_path):
    straight = picture(np.float32, (38, 50, 4))
    stored = np.dstack([straight[..., :3] * straight[..., 3:], straight[..., 3]])
    for path in save(tmp_path / "a.exr", stored), save(tmp_path / "a.tif", stored, extrasamples=["assocalpha"]):
        np.testing.assert_allclose(read(path).pixels, straight[..., :3], rtol=1e-6)


def test_a_saved_selection_is_not_alpha(tmp_path):
    assert read(save(tmp_path / "a.tif", picture(np.uint16, (9, 9, 4)), extrasamples=["unspecified"])).alpha is None


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_cmyk(tmp_path, name):
    inks = Image.new("CMYK", (16, 16), (255, 0, 0, 0))
    inks.save(tmp_path / name, quality=100)
    assert read(tmp_path / name).pixels[8, 8].tolist() == [0, 255, 255]
    lightness = np.zeros((2, 2, 2, 2))
    lightness[0, 0, 0, 0], lightness[1, 0, 0, 0] = 100, 50  # a cyan ink that prints mid grey
    inks.save(tmp_path / name, quality=100, icc_profile=table_icc(b"CMYK", lightness))
    np.testing.assert_allclose(read(tmp_path / name).pixels, 119, atol=2)


@pytest.mark.parametrize("flag", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.avif", "a.heic"])
def test_orientation_is_applied_once(tmp_path, name, flag):
    stored = Image.fromarray(picture(shape=(64, 80, 3)))
    stored.getexif()[0x0112] = flag
    upright = np.asarray(ImageOps.exif_transpose(stored))
    options = {"speed": 10, "quality": 95} if name == "a.avif" else {"quality": 95} if name[2] in "jw" else {}
    path = save(tmp_path / name, np.asarray(stored), exif=exif({0x0112: flag}).tobytes(), **options)
    frame = read(path)
    assert frame.size == read_header(path).size == upright.shape[:2]
    assert frame.tags.orientation == flag
    assert error_in_codes(frame, upright) < 12
    assert np.abs(read_preview(path, 80).astype(int) - upright).max() < 12


def test_reoriented_is_the_file_with_that_flag(tmp_path):
    options = {"subsampling": "4:2:2"}
    frames = [read(save(tmp_path / "a.jpg", picture(), exif=exif({0x0112: flag}), **options)) for flag in range(1, 9)]
    assert [frame.chroma_step for frame in frames] == [(1, 2)] * 4 + [(2, 1)] * 4
    for frame in frames:
        for other in frames:
            turned = reoriented(frame, other.tags.orientation)
            np.testing.assert_array_equal(turned.pixels, other.pixels)
            assert (turned.chroma_step, turned.tags.orientation) == (other.chroma_step, other.tags.orientation)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.avif", "a.heic"])
def test_tags_and_profile(tmp_path, name):
    frame = read(save(tmp_path / name, picture(), exif=exif().tobytes(), icc_profile=matrix_icc()))
    tags = frame.tags
    assert (tags.seconds, tags.aperture, tags.iso, tags.focal_length) == (0.004, 5.6, 400, 52)
    assert (tags.camera, tags.lens, tags.taken) == ("NIKON D750", "35mm f/2", datetime(2024, 4, 1, 18, 49, 58, 250000))
    kept = Image.Exif()
    kept.load(tags.exif)
    assert kept.get_ifd(0x8769)[0xA434] == "35mm f/2"
    assert frame.primaries == DISPLAY_P3
    assert light_at(frame, 0.5) == pytest.approx(0.21404, abs=1e-4)


def test_png_tags_after_the_pixels_or_in_text(tmp_path):
    block = exif().tobytes()
    late = add_png_chunk(save(tmp_path / "a.png", picture()), b"eXIf", block[6:], last=True)
    text = b"Raw profile type exif\0\0" + zlib.compress(f"\nexif\n{len(block)}\n{block.hex()}\n".encode())
    in_text = add_png_chunk(save(tmp_path / "b.png", picture()), b"zTXt", text)
    assert read_header(late).tags.seconds == read_header(in_text).tags.seconds == 0.004


@pytest.mark.filterwarnings("ignore::UserWarning")  # as the package does, outside pytest
def test_senseless_tags_are_absent(tmp_path):
    shot = {0x829A: IFDRational(0, 0), 0x829D: IFDRational(0), 0x8827: 0, 0x9003: "0000:00:00 00:00:00"}
    tags = read(save(tmp_path / "a.jpg", picture(), exif=exif({0x0112: 9}, shot))).tags
    assert (tags.seconds, tags.aperture, tags.iso, tags.taken, tags.orientation) == (None, None, None, None, 1)
    for block in b"Exif\0\0rubbish", exif().tobytes()[:60]:
        for name in "a.jpg", "a.png":
            frame = read(save(tmp_path / name, picture(), exif=block, icc_profile=b"rubbish" * 30))
            assert frame.tags.seconds is None and frame.curve is None


def test_iso_beyond_its_tag(tmp_path):
    assert read(save(tmp_path / "a.jpg", picture(), exif=exif(shot={0x8827: 65535, 0x8832: 102400}))).tags.iso == 102400


def test_adobe_rgb_by_the_exif_marker(tmp_path):
    frame = read(save(tmp_path / "a.jpg", picture(), exif=exif(shot={0xA001: 65535, 0xA005: {1: "R03"}})))
    assert frame.primaries == ADOBE_RGB
    assert light_at(frame, 0.5) == pytest.approx(0.5**2.2, abs=2e-4)


@pytest.mark.parametrize(
    ("kind", "body", "primaries", "middle"),
    [
        (b"gAMA", struct.pack(">I", 100000), SRGB, 0.5),
        (b"gAMA", struct.pack(">I", 45455), SRGB, 0.21404),
        (b"sRGB", b"\0", SRGB, 0.21404),
        (b"cICP", bytes([9, 18, 0, 1]), REC2020, 1 / 12),
        (b"cHRM", struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000), ADOBE_RGB, None),
        (b"tEXt", b"Title\0nothing about colour", SRGB, None),
    ],
)
def test_png_colour_chunks(tmp_path, kind, body, primaries, middle):
    frame = read(add_png_chunk(save(tmp_path / "a.png", picture()), kind, body))
    assert frame.primaries == primaries
    assert frame.curve is None if middle is None else light_at(frame, 0.5) == pytest.approx(middle, abs=1e-4)


@pytest.mark.parametrize(
    "curves",
    [
        [parametric(1.8)] * 3,
        [parametric(2.2, 1.1, -0.1)] * 3,
        [parametric(2.0, 1.0, -0.05, 0.05)] * 3,
        [parametric(2.2, 0.9, 0.08, 0.1, 0.1, 0.01, 0.005)] * 3,
        [b"curv" + struct.pack(">4xI3H", 3, 0, 10000, 65535)] * 3,
        [b"curv" + struct.pack(">4xIH", 1, gamma) for gamma in (460, 563, 620)],
    ],
)
def test_matrix_profiles_agree_with_little_cms(tmp_path, curves):
    red, green, blue = np.array(P3_COLOURANTS)
    profile = matrix_icc((0.7 * red + 0.1 * green, 0.9 * green + 0.3 * red, blue), curves)
    frame = read(save(tmp_path / "a.png", picture(), icc_profile=profile))
    (tmp_path / "a.icc").write_bytes(profile)
    shown = ImageCms.profileToProfile(
        Image.fromarray(picture()),
        str(tmp_path / "a.icc"),
        ImageCms.createProfile("sRGB"),
        ImageCms.Intent.RELATIVE_COLORIMETRIC,
    )
    assert frame.primaries.name == "custom"
    assert np.abs(read_preview(frame.path, 50).astype(int) - shown).mean() < 0.5


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("wide", [False, True])
def test_previews_are_in_srgb_to_the_nearest_code(tmp_path, dtype, wide):
    codes, srgb = picture(dtype, (300, 40, 3)), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, codes, photometric="rgb", iccprofile=matrix_icc() if wide else srgb)
    p3_to_srgb = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])
    light = decode_srgb(codes / (1 if dtype is np.float32 else np.iinfo(dtype).max))
    shown = 255 * encode_srgb(light @ p3_to_srgb.T if wide else light)
    assert np.abs(read_preview(path, 300) - shown).max() < 0.8


def test_a_table_profile_is_converted(tmp_path):
    lightness = np.zeros((2, 2, 2))
    lightness[1, 1, 1], lightness[1, 0, 0] = 100, 50
    red = np.full((8, 8, 3), (255, 0, 0), np.uint8)
    frame = read(save(tmp_path / "a.png", red, icc_profile=table_icc(b"RGB ", lightness)))
    np.testing.assert_allclose(frame.pixels, 119, atol=2)


def test_floats_with_a_curve_become_linear(tmp_path):
    codes = picture(np.float32)
    frame = read(save(tmp_path / "a.tif", codes, iccprofile=matrix_icc()))
    np.testing.assert_allclose(frame.pixels, decode_srgb(codes), atol=1e-5)
    assert light_at(frame, 0.5) == 0.5


def test_a_set_takes_the_primaries_of_most_of_its_files(tmp_path):
    red = np.full((8, 8, 3), (200, 0, 0), np.uint8)
    wide = [save(tmp_path / name, red, icc_profile=matrix_icc()) for name in ("a.png", "b.png")]
    grey = save(tmp_path / "grey.png", np.full((6, 6, 1), 90, np.uint8))
    frames = read_frames([save(tmp_path / "srgb.png", red), *wide, grey])
    assert {frame.primaries for frame in frames} == {DISPLAY_P3}
    in_p3 = 255 * encode_srgb(decode_srgb(np.array(200 / 255)) * np.array([0.8225, 0.0332, 0.0171]))
    np.testing.assert_allclose(frames[0].pixels[0, 0], in_p3, atol=0.6)
    np.testing.assert_array_equal(frames[1].pixels, red)
    np.testing.assert_array_equal(frames[3].pixels, np.full((6, 6, 3), 90))


def test_heic_without_the_extra_names_the_remedy(tmp_path, monkeypatch):
    path = save(tmp_path / "a.heic", picture())
    monkeypatch.setitem(sys.modules, pillow_heif.__name__, None)
    with pytest.raises(SuperbracketError, match=r"a.heic: .*\[heic\]"):
        read(path)


def test_exr_layers_tags_and_primaries(tmp_path):
    layers = 100 * picture(np.float32, (20, 30, 5))
    names, xy = ("variance.R", "R", "G", "B", "Z"), tuple(np.ravel(REC2020.chromaticities).tolist())
    path = save(tmp_path / "a.exr", layers, names=names, chromaticities=xy, ExposureTime=0.5, Software="superbracket 1")
    scene = read_scene(path)
    np.testing.assert_array_equal(scene.gathered().light, layers[..., 1:4])
    assert (scene.primaries, scene.tags.seconds, read_header(path).ours) == (REC2020, 0.5, True)


def test_scenes_come_from_radiance_alone(tmp_path):
    light = 50 * picture(np.float32, (30, 1500, 3))
    scene = read_scene(save(tmp_path / "a.hdr", light))
    np.testing.assert_allclose(scene.gathered().light, light, atol=0.3)
    assert scene.overview.shape == (20, 1024, 3)
    grey = read_scene(save(tmp_path / "a.tif", light[..., :1]))
    assert grey.grey and grey.gathered().light.shape == light.shape
    with pytest.raises(SuperbracketError, match="a.jpg: it is a photo and not radiance"):
        read_scene(save(tmp_path / "a.jpg", picture()))


@pytest.mark.parametrize("side", [1, 34, 100, 1000])
def test_preview_size(tmp_path, side):
    preview = read_preview(save(tmp_path / "a.jpg", np.full((300, 600, 1), 90, np.uint8)), side)
    width = min(side, 600)
    assert preview.shape == (max(1, round(width / 2)), width, 3) and (preview == 90).all()


def test_text_tags_keep_their_accents(tmp_path):
    owner = "© José 山"
    tiff = save(tmp_path / "a.tif", picture(np.uint16), extratags=[(33432, "s", 0, owner.encode())])
    exr = save(tmp_path / "a.exr", picture(np.float32), Copyright=owner)
    assert all(owner.encode() in read(path).tags.exif for path in (tiff, exr))
