"""The few things about the bytes of Matroska and MP4 files that FFmpeg does not tell."""

import io
import struct
from itertools import count
from typing import BinaryIO, NamedTuple

_SEGMENT = bytes.fromhex("18538067")
_CLUSTER = bytes.fromhex("1f43b675")
_FRAGMENT = b"moof\0\0\0\x10mfhd"
_SIZE_BYTES = 4  # An MP4 box begins with its size.
_STEP_BYTES = 1 << 16


class Detour(NamedTuple):
    """At ``start``, a reader is shown ``shown`` in place of the file's next ``hidden`` bytes."""

    start: int = 0
    hidden: int = 0
    shown: bytes = b""


def is_cut_off_matroska(file: BinaryIO) -> bool:
    """Tell whether a Matroska file is shorter than its header says."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    length = file.read(256).partition(_SEGMENT)[2]
    if not length:
        return False
    width = 9 - length[0].bit_length()  # The number's leading zeros count its bytes.
    unknown = (1 << 7 * width) - 1
    return size < int.from_bytes(length[:width]) & unknown < unknown


def first_fragment(file: BinaryIO) -> int | None:
    """Return where the first fragment of an MP4 file begins; None if it is not fragmented."""
    position = file.seek(0)
    while len(header := file.read(16)) == 16:
        size, kind, long_size = struct.unpack(">I4sQ", header)
        if kind == b"moof":
            return position
        size = long_size if size == 1 else size
        if not (kind.isalnum() and 8 <= size < 1 << 48):
            break
        position = file.seek(position + size)
    return None


def detour_to(file: BinaryIO, format_name: str, first: int, wanted: int) -> Detour | None:
    """Return a way from the header straight to a packet, for formats in which FFmpeg cannot go by bytes.

    ``first`` and ``wanted`` are the positions of the file's first packet and of the one to be reached.
    """
    if format_name == "matroska":
        start = _last_before(file, _CLUSTER, first)
        return Detour(start, max(_last_before(file, _CLUSTER, wanted) - start, 0))
    if format_name == "mov":
        return detour_to_fragment(file, _last_before(file, _FRAGMENT, wanted) - _SIZE_BYTES)
    return None


def detour_to_fragment(file: BinaryIO, fragment: int) -> Detour:
    """Dress the fragments before one as padding. Nothing may move, as they can state their data's place."""
    start = first_fragment(file)
    if start is None or fragment <= start:
        return Detour()
    return Detour(start, 16, struct.pack(">I4sQ", 1, b"free", fragment - start))


def next_fragment(file: BinaryIO, after: int) -> int | None:
    """Return where the first MP4 fragment after a position begins, whatever lies between."""
    for start in count(after + _SIZE_BYTES + 1, _STEP_BYTES):
        file.seek(start)
        data = file.read(_STEP_BYTES + len(_FRAGMENT) - 1)
        if (found := data.find(_FRAGMENT)) >= 0:
            return start + found - _SIZE_BYTES
        if not data:
            break
    return None


def _last_before(file: BinaryIO, signature: bytes, position: int) -> int:
    for end in range(position, 0, -_STEP_BYTES):
        start = file.seek(max(end - _STEP_BYTES, 0))
        if (found := file.read(end - start + len(signature) - 1).rfind(signature)) >= 0:
            return start + found
    return 0
