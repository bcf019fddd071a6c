"""Folders, arrays, memory, and files that must be refused."""

import mmap
import os
import struct
import tempfile

import numpy as np
import pytest
import raw_files
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from photo_files import add_png_chunk, exif, picture, read, save

from superbracket.errors import Cancelled, SuperbracketError
from superbracket.frame import MAX_FRAMES
from superbracket.io.read import find_photos, read_frames, read_header

RGBE = b"FORMAT=32-bit_rle_rgbe\n\n"
KINDS = ["a.jpg", "a.png", "a.tif", "a.webp", "a.avif", "a.heic", "a.exr", "a.hdr", "a.bmp", "a.ppm", "a.dng"]


def dng(path, **options):
    return raw_files.write_dng(path, raw_files.sense(picture(np.float32)), **options)


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("intact")
    paths = [save(folder / name, picture(np.float32 if name[-1] == "r" else np.uint8)) for name in KINDS[:-1]]
    return {path.name: path for path in (*paths, dng(folder / "a.dng"))}


def names(folder):
    return [path.name for path in find_photos([folder])]


def test_a_folder_gives_its_photos_in_natural_order(tmp_path):
    for name in "IMG_10.JPG", "img_9.jpg", "IMG_100.png":
        save(tmp_path / name, picture())
    for name in ".hidden.jpg", "MVI_1.THM", "IMG_10.JPG_original", "no suffix":
        save(tmp_path / name, picture(), "JPEG")
    for name in "._IMG_10.JPG", "IMG_10.xmp", "IMG_10.JPG.pp3", "IMG_10.MOV", "Thumbs.db", "notes":
        (tmp_path / name).write_text("not a photo")
    (tmp_path / "album.jpg").mkdir()
    assert names(tmp_path) == ["img_9.jpg", "IMG_10.JPG", "IMG_100.png", "no suffix"]


def test_our_own_results_are_passed_over_unless_named(tmp_path):
    ours = "superbracket 0.1"
    for name in "out.jpg", "out.tif", "out.png", "out.avif":
        save(tmp_path / name, picture(), exif=exif({0x0131: ours}).tobytes())
    add_png_chunk(save(tmp_path / "text.png", picture()), b"tEXt", b"Software\0" + ours.encode())
    save(tmp_path / "out.exr", picture(np.float32), Software=ours)
    (tmp_path / "out.hdr").write_bytes(
        b"#?RADIANCE\nSOFTWARE=superbracket 0.1\n" + RGBE + b"-Y 1 +X 1\n\x80\x80\x80\x80"
    )
    dng(tmp_path / "a.dng", software=ours)
    with pytest.raises(SuperbracketError, match="no photos in .*only superbracket's own results"):
        names(tmp_path)
    save(tmp_path / "a.jpg", picture())
    assert names(tmp_path) == ["a.jpg"]
    assert find_photos(tmp_path / "out.jpg") == [tmp_path / "out.jpg"]


def test_twins_give_the_raw(tmp_path):
    for raw, developed in ("A1.DNG", "a1.jpg"), ("P.RAW-02.ORIGINAL.dng", "P.RAW-01.COVER.jpg"):
        dng(tmp_path / raw)
        save(tmp_path / developed, picture())
    assert names(tmp_path) == ["A1.DNG", "P.RAW-02.ORIGINAL.dng"]
    with pytest.raises(SuperbracketError, match="A1.DNG is raw and .*a1.jpg is not"):
        read_frames([tmp_path / "a1.jpg", tmp_path / "A1.DNG"])


def test_an_empty_folder_and_a_damaged_photo_in_one_are_errors(tmp_path):
    with pytest.raises(SuperbracketError, match="no photos in"):
        names(tmp_path)
    save(tmp_path / "a.jpg", picture())
    (tmp_path / "b.jpg").touch()
    with pytest.raises(SuperbracketError, match="b.jpg: the file is empty"):
        names(tmp_path)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("shopping list"), "not a photo"),
        (lambda path: path.mkdir(), "a folder"),
        (os.mkfifo, "not an ordinary file"),
    ],
)
def test_every_header_is_checked_before_any_decoding(tmp_path, intact, make, cause):
    make(tmp_path / "bad.jpg")
    shares = []
    with pytest.raises(SuperbracketError, match=f"bad.jpg: .*{cause}"):
        read_frames([intact["a.jpg"]] * 9 + [tmp_path / "bad.jpg"], advance=shares.append)
    assert not shares


@pytest.mark.parametrize("side", [15_000, 65_000])
def test_a_header_that_claims_too_much(tmp_path, intact, side):
    jpeg = intact["a.jpg"].read_bytes()
    at = jpeg.index(b"\xff\xc0") + 5
    (tmp_path / "a.jpg").write_bytes(jpeg[:at] + struct.pack(">2H", side, side) + jpeg[at + 4 :])
    png = intact["a.png"].read_bytes()
    (tmp_path / "a.png").write_bytes(png[:16] + struct.pack(">2I", side, side) + png[24:])
    (tmp_path / "a.hdr").write_bytes(b"#?RADIANCE\n" + RGBE + f"-Y {side} +X {side}\n".encode() + bytes(99))
    for path in save(tmp_path / "a.tif", picture(np.uint16), compression="zlib"), dng(tmp_path / "a.dng"):
        with tifffile.TiffFile(path, mode="r+b") as file:
            for tag in "ImageWidth", "ImageLength":
                file.pages.first.tags[tag].overwrite(side)
    for path in tmp_path.iterdir():
        with pytest.raises(SuperbracketError, match=f"{path.name}: .*(claims|limit)"):
            read_header(path)


def test_the_number_of_photos_is_limited():
    for count in 0, MAX_FRAMES + 1:
        with pytest.raises(SuperbracketError, match=f"{count} photos"):
            read_frames(["missing.jpg"] * count)


@pytest.mark.parametrize("name", KINDS)
def test_truncated_files_are_refused_quietly(tmp_path, intact, name, capfd):
    data = intact[name].read_bytes()
    for length in (*range(1, len(data) - 16, len(data) // 23), len(data) - 16):
        (tmp_path / name).write_bytes(data[:length])
        with pytest.raises(SuperbracketError, match=name):
            read(tmp_path / name)
    assert capfd.readouterr() == ("", "")


def test_a_heic_of_tiles_is_refused_if_truncated_but_not_for_a_trailer(tmp_path):
    path = save(tmp_path / "a.heic", np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8), tile_size=64)
    data, pixels = path.read_bytes(), read(path).pixels
    start = data.index(b"mdat") - 4
    for length in (start, start + 5, start + 8, len(data) // 2, len(data) - 16):
        path.write_bytes(data[:length])
        with pytest.raises(SuperbracketError, match="a.heic: .*truncated"):
            read(path)
    path.write_bytes(data + b"the maker's own notes")
    np.testing.assert_array_equal(read(path).pixels, pixels)


@pytest.mark.parametrize("name", ["a.heic", "a.avif", "a.webp", "a.jpg", "a.png"])
def test_a_copy_that_ends_in_zeros_is_refused_but_padding_is_not(tmp_path, name):
    path = save(tmp_path / name, np.random.default_rng(0).integers(0, 256, (512, 512, 3), np.uint8))
    data, pixels, lost = path.read_bytes(), read(path).pixels, 70_000
    path.write_bytes(data[:-lost] + bytes(lost))
    with pytest.raises(SuperbracketError, match=f"{name}: .*(zeros|truncated)"):
        read(path)
    path.write_bytes(data + bytes(lost))
    np.testing.assert_array_equal(read(path).pixels, pixels)


def test_a_jpeg_with_a_hole_is_refused_but_harmless_faults_are_not(tmp_path, capfd):
    path = save(tmp_path / "a.jpg", np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8))
    data, pixels = path.read_bytes(), read(path).pixels
    for damaged in data[:2000] + data[4000:], data[:2000] + data[1000:]:
        path.write_bytes(damaged)
        with pytest.raises(SuperbracketError, match="a.jpg: the file is damaged"):
            read(path)
    tables = data.index(b"\xff\xdb")
    for harmless in data + b"a motion clip", data[:tables] + b"\0\0" + data[tables:], data[:-2] + bytes(99) + data[-2:]:
        path.write_bytes(harmless)
        np.testing.assert_array_equal(read(path).pixels, pixels)
    assert capfd.readouterr() == ("", "")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(name=st.sampled_from(KINDS), at=st.integers(0, 700), byte=st.integers(0, 255))
def test_any_damage_gives_a_frame_or_a_named_error(intact, name, at, byte):
    data = bytearray(intact[name].read_bytes())
    data[at % len(data)] = byte
    path = intact[name].with_stem("damaged")
    path.write_bytes(data)
    try:
        assert np.isfinite(read(path).pixels).all()
    except SuperbracketError as error:
        assert path.name in str(error) and "\n" not in str(error)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    dtype=st.sampled_from(["u1", "<u2", ">u2", "f2", "f4", ">f8"]),
    channels=st.integers(0, 4),
    view=st.sampled_from([lambda a: a, np.asfortranarray, lambda a: a[::-2, ::3]]),
)
def test_arrays(dtype, channels, view):
    array = picture(np.dtype(dtype), (9, 12, channels or 1))
    array = view(array if channels else array[..., 0])
    array.flags.writeable = False
    frame = read(array)
    np.testing.assert_allclose(frame.pixels, np.atleast_3d(array)[..., : 3 if channels > 2 else 1], rtol=1e-6)
    assert frame.pixels.dtype in (np.uint8, np.uint16, np.float32) and frame.pixels.flags.carray
    assert (frame.alpha is not None, frame.name, frame.path) == (channels in (2, 4), "array 1", None)


@pytest.mark.parametrize("marks", [(np.nan, -np.inf, 1e300), (1e30, 9.97e36, 3.4e38), (-3.4e38,) * 3, (1e20,) * 3])
def test_pixels_that_are_not_numbers_are_transparent(marks):
    array = picture(np.float64)
    array[1, 2, 0], array[3, 4, 1], array[5, 6, 2] = marks
    before = array.copy()
    for source in array, np.ma.masked_where(~(np.abs(array) < 9), np.nan_to_num(array, posinf=0, neginf=0)):
        frame = read(source)
        assert np.argwhere(frame.alpha < 255).tolist() == [[1, 2], [3, 4], [5, 6]]
        assert frame.alpha.min() == 0 and np.isfinite(frame.pixels).all()
    np.testing.assert_array_equal(array, before)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((4, 4), int), "type is int64"),
        (np.zeros((3, 8, 8), np.uint8), "shape"),
        (np.zeros((0, 4), np.uint8), "no pixels"),
        (np.full((4, 4), np.nan), "every pixel"),
        (np.broadcast_to(np.uint8(0), (30_000, 30_000)), "limit"),
        ([[1, 2]], "not list"),
    ],
)
def test_unusable_arrays(source, cause):
    with pytest.raises(SuperbracketError, match=f"array 2: .*{cause}"):
        read_frames([picture(), source])


def test_one_array_or_a_stack_stands_for_a_list():
    assert len(read_frames(picture())) == len(read_frames(picture()[..., 0])) == 1
    assert len(read_frames(np.stack([picture()] * 5))) == len(read_frames(np.stack([picture()[..., 0]] * 5))) == 5


def test_frames_beyond_the_budget_go_to_a_nameless_file(tmp_path, monkeypatch):
    pictures = [picture(np.uint16, (37 + seed, 50, 3), seed) for seed in range(6)]
    paths = [save(tmp_path / f"{index}.png", pixels) for index, pixels in enumerate(pictures)]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    shares = []
    frames = read_frames(paths, memory=4 * pictures[0].nbytes, advance=shares.append)
    assert [isinstance(frame.pixels.base, mmap.mmap) for frame in frames] == [False] * 2 + [True] * 4
    for frame, pixels in zip(frames, pictures, strict=True):
        np.testing.assert_array_equal(frame.pixels, pixels, strict=True)
        assert frame.pixels.flags.carray
    assert sorted(tmp_path.iterdir()) == paths and shares == pytest.approx(np.arange(1, 7) / 6)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(SuperbracketError, match="TMPDIR"):
        read_frames(paths, memory=1)


def test_progress_can_cancel(intact):
    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        read_frames([intact["a.jpg"]] * 9, advance=cancel)
