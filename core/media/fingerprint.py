"""Knowing a recording by its content, without reading all of a large one."""

import hashlib
import io
from typing import BinaryIO

_WHOLE_BYTES = 16 << 20
_END_BYTES = 2 << 20
_SAMPLES = 16
_SAMPLE_BYTES = 256 << 10


def fingerprint(file: BinaryIO) -> str:
    """Return 32 hexadecimal digits that stand for a file's content.

    They cover all of a file of up to 16 MiB. Of a larger one they cover its exact size, its first and last
    2 MiB, where containers keep their headers and indexes, and 16 evenly spaced pieces of 256 KiB.
    """
    size = file.seek(0, io.SEEK_END)
    pieces = [(0, size)]
    if size > _WHOLE_BYTES:
        step = (size - 2 * _END_BYTES) // (_SAMPLES + 1)
        samples = [(_END_BYTES + step * (number + 1), _SAMPLE_BYTES) for number in range(_SAMPLES)]
        pieces = [(0, _END_BYTES), *samples, (size - _END_BYTES, _END_BYTES)]
    digest = hashlib.sha256(size.to_bytes(8))
    for start, length in pieces:
        file.seek(start)
        while length and (data := file.read(length)):
            digest.update(data)
            length -= len(data)
    return digest.hexdigest()[:32]
