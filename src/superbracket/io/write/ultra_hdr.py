"""Ultra HDR: the ordinary JPEG, followed by a grey one that says how much brighter an HDR screen may show it."""

import struct
from typing import BinaryIO

import numpy as np

from ...scene import Strip
from ...tone.headroom import HEADROOM, extra_stops
from .directory import LONG, UNDEFINED, tiff_block
from .jpeg import APP1, APP2, QUALITY, START, described, encode_band, joined, segment
from .sink import Job, PhotoSink

MAP_QUALITY = 90
LARGEST_COMMON_SIDE = 8192  # libultrahdr's limit
PRIMARY_IMAGE = 0x030000
MPF_VERSION, MPF_COUNT, MPF_ENTRIES = 0xB000, 0xB001, 0xB002

XMP = (
    'http://ns.adobe.com/xap/1.0/\0<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0" '
    '{}</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
)
CONTAINER = (
    'xmlns:Container="http://ns.google.com/photos/1.0/container/" '
    'xmlns:Item="http://ns.google.com/photos/1.0/container/item/"><Container:Directory><rdf:Seq>'
    '<rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="Primary" Item:Mime="image/jpeg"/></rdf:li>'
    '<rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="GainMap" Item:Mime="image/jpeg" '
    'Item:Length="{}"/></rdf:li></rdf:Seq></Container:Directory>'
)
GAINS = (
    f'hdrgm:GainMapMin="0" hdrgm:GainMapMax="{HEADROOM}" hdrgm:Gamma="1" hdrgm:OffsetSDR="0" hdrgm:OffsetHDR="0" '
    f'hdrgm:HDRCapacityMin="0" hdrgm:HDRCapacityMax="{HEADROOM}" hdrgm:BaseRenditionIsHDR="False">'
)


class UltraHdrSink(PhotoSink[tuple[bytes, bytes]]):
    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        self.bands: list[tuple[bytes, bytes]] = []
        if max(job.size) > LARGEST_COMMON_SIDE:
            job.notes.append(
                f"The JPEG is over {LARGEST_COMMON_SIDE:,} pixels a side, so some viewers will ignore its gain map "
                "and show only the ordinary photo."
            )

    def encode(self, band: Strip) -> tuple[bytes, bytes]:
        codes = self.photo(band)
        stops = extra_stops(self.toning.result(), band.light, codes, self.job.scene.primaries)
        return encode_band(codes, QUALITY), encode_band(np.rint(stops * (255 / HEADROOM)).astype(np.uint8), MAP_QUALITY)

    def write(self, encoded: tuple[bytes, bytes]) -> None:
        self.bands.append(encoded)

    def finish(self) -> None:
        photo, gains = (joined(list(bands), self.job.scene.height) for bands in zip(*self.bands, strict=True))
        gain_map = b"".join([START, _xmp(GAINS), *gains])
        head = described(self.job, _xmp(CONTAINER.format(len(gain_map))))
        length = len(head) + len(_index(0, 0, 0)) + sum(map(len, photo))
        # The index counts from its own TIFF header, which follows the marker, the length and "MPF\0".
        self.file.writelines([head, _index(length, len(gain_map), length - len(head) - 8), *photo, gain_map])


def _xmp(description: str) -> bytes:
    return segment(APP1, XMP.format(description).encode())


def _index(photo_length: int, map_length: int, map_offset: int) -> bytes:
    """The multi-picture index of CIPA DC-007."""
    entries = struct.pack("<III4xIII4x", PRIMARY_IMAGE, photo_length, 0, 0, map_length, map_offset)
    index = {MPF_VERSION: (UNDEFINED, b"0100"), MPF_COUNT: (LONG, 2), MPF_ENTRIES: (UNDEFINED, entries)}
    return segment(APP2, b"MPF\0" + tiff_block(index))
