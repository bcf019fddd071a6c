"""Small photos in many formats, with the tags and profiles that the readers must understand."""

import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import OpenImageIO as oiio
import pillow_heif
import tifffile
from PIL import Image
from PIL.TiffImagePlugin import IFDRational

from superbracket.io.read import read_frames

D50 = (0.9642, 1.0, 0.8249)
# The columns of the published profiles, adapted to D50.
P3_COLOURANTS = ((0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407))
SRGB_PARAMETERS = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def read(source):
    return read_frames([source])[0]


def picture(dtype=np.uint8, shape=(38, 50, 3), seed=0):
    """Smooth, so that lossy formats keep it, and without symmetry."""
    coarse = np.random.default_rng(seed).uniform(0.2, 0.8, (3, 4, shape[2]))
    codes = np.atleast_3d(cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_LINEAR))
    return codes.astype(dtype) if np.dtype(dtype).kind == "f" else np.rint(codes * np.iinfo(dtype).max).astype(dtype)


def exif(main=(), shot=()):
    block = Image.Exif()
    block.update({0x010F: "NIKON CORPORATION", 0x0110: "NIKON D750", **dict(main)})
    block[0x8769] = {
        0x829A: IFDRational(1, 250), 0x829D: IFDRational(28, 5), 0x8827: 400, 0x920A: IFDRational(35), 0xA405: 52,
        0x9003: "2024:04:01 18:49:58", 0x9291: "25", 0xA434: "35mm f/2", **dict(shot),
    }  # fmt: skip
    return block


def save(path, pixels, format=None, **options):
    """By Pillow, or by another library where Pillow lacks the depth or the format."""
    if path.suffix in (".exr", ".hdr"):
        save_radiance(path, pixels, **options)
    elif path.suffix == ".heic":
        mode = {1: "L", 3: "RGB", 4: "RGBA"}[pixels.shape[2]] + (";16" if pixels.dtype == np.uint16 else "")
        pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes()).save(path, quality=95, **options)
    elif pixels.dtype == np.uint8:
        Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(path, format, **options)
    elif path.suffix == ".png":
        path.write_bytes(imagecodecs.png_encode(pixels))
    else:
        tifffile.imwrite(path, pixels.squeeze(), photometric="rgb" if pixels.shape[2] > 2 else "minisblack", **options)
    return path


def save_radiance(path, pixels, names=None, **attributes):
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], pixels.shape[2], "float")
    spec.channelnames = names or spec.channelnames
    for name, value in attributes.items():
        spec.attribute(name, *([f"float[{len(value)}]", value] if isinstance(value, tuple) else [value]))
    file = oiio.ImageOutput.create(str(path))
    assert file.open(str(path), spec) and file.write_image(pixels) and file.close()


def add_png_chunk(path, kind, body, last=False):
    data = path.read_bytes()
    at = len(data) - 12 if last else 33
    chunk = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
    path.write_bytes(data[:at] + chunk + data[at:])
    return path


def fixed(values):
    return np.rint(np.multiply(values, 65536)).astype(">i4").tobytes()


def parametric(*parameters):
    return b"para" + struct.pack(">4xH2x", (1, 3, 4, 5, 7).index(len(parameters))) + fixed(parameters)


def icc(tags, space=b"RGB ", connection=b"XYZ "):
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(D50), **tags}
    table, data, start = b"", b"", 132 + 12 * len(tags)
    for name, body in tags.items():
        table += struct.pack(">4sII", name, start + len(data), len(body))
        data += body + bytes(-len(body) % 4)
    head = struct.pack(">I4xI4s4s4s12x4s28x", start + len(data), 0x02400000, b"scnr", space, connection, b"acsp")
    return (head + fixed(D50)).ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data


def matrix_icc(colourants=P3_COLOURANTS, curves=None):
    curves = curves or [parametric(*SRGB_PARAMETERS)] * 3
    tags = {}
    for letter, colourant, curve in zip((b"r", b"g", b"b"), colourants, curves, strict=True):
        tags |= {letter + b"XYZ": b"XYZ \0\0\0\0" + fixed(colourant), letter + b"TRC": curve}
    return icc(tags)


def table_icc(space, lightness):
    """A profile of one look-up table, which maps the corners of its cube to greys of these L*."""
    inputs, ramp = np.ndim(lightness), bytes(range(256))
    corners = b"".join(bytes([round(value * 2.55), 128, 128]) for value in np.ravel(lightness))
    table = b"mft1" + struct.pack("4x3Bx", inputs, 3, 2) + fixed(np.eye(3).ravel()) + ramp * inputs + corners + ramp * 3
    return icc({b"A2B0": table}, space, b"Lab ")
