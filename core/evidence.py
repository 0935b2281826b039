"""What a chunk leaves for the aggregator, and its stored form: versioned, quantised, compressed."""

import zlib
from collections.abc import Collection
from typing import Any

import msgspec
import numpy as np

from lipline.core.arrays import Floats
from lipline.core.errors import LiplineError

VERSION = 1


class TrackEvidence(msgspec.Struct):
    """One face's track, within the chunk's own frames. Arrays have a row a frame unless they say so."""

    number: int
    first: int
    from_before: bool
    """Whether the track comes in over the chunk's start."""
    goes_on: bool
    boxes: Floats
    """Corners from 0 to 1."""
    clarity: Floats
    mouth: Floats
    """The mouth's half of each fitted pair. No columns under the paper's method."""
    speaking: Floats
    """The log odds that the mouth looks like speech."""
    look: Floats | None
    template: Floats | None
    thumbnail: bytes | None


class Listening(msgspec.Struct):
    """What the speech model heard in ten seconds: a row a frame, a column a voice."""

    first: int
    voices: Floats


class ChunkEvidence(msgspec.Struct):
    """The evidence for frames ``first`` up to ``first + len(voice)``."""

    first: int
    picture_height: int
    sound: Floats
    """The sound's half of each fitted pair."""
    voice: Floats
    """See ``lipline.core.audio.voice``."""
    listenings: list[Listening]
    """Those whose middle lies in the chunk."""
    tracks: list[TrackEvidence]


def pack(evidence: ChunkEvidence) -> bytes:
    """Return the stored form. Half-precision arrays are kept exactly; others get 255 levels."""
    return bytes([VERSION]) + zlib.compress(msgspec.msgpack.encode(evidence, enc_hook=_pack_array), 4)


def unpack(stored: bytes) -> ChunkEvidence:
    if stored[0] != VERSION:
        raise LiplineError(f"this evidence has version {stored[0]}, from a newer lipline: upgrade this one")
    return msgspec.msgpack.decode(zlib.decompress(stored[1:]), type=ChunkEvidence, dec_hook=_unpack_array)


def without_templates(stored: bytes, tracks: Collection[int] | None = None) -> bytes:
    """Return the evidence without what could tell who these tracks (by default, all) show."""
    evidence = unpack(stored)
    for track in evidence.tracks:
        if tracks is None or track.number in tracks:
            track.look = track.template = track.thumbnail = None
    return pack(evidence)


def _pack_array(array: Floats) -> tuple[tuple[int, ...], float, bytes]:
    # Column by column, since neighbours in time are alike and so compress.
    if array.dtype == np.float16:
        return array.shape, 0.0, array.astype("<f2").tobytes("F")
    # A power of two, so that packing what was unpacked changes nothing.
    step = float(2 ** np.ceil(np.log2(max(float(np.abs(array).max(initial=0)), 1e-3) / 127)))
    return array.shape, step, np.round(array / step).astype(np.int8).tobytes("F")


def _unpack_array(_: type, packed: Any) -> Floats:
    shape, step, data = packed
    values = np.frombuffer(data, np.int8 if step else "<f2").reshape(shape, order="F")
    return np.ascontiguousarray(values * np.float32(step) if step else values)
