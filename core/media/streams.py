"""Choosing a container's picture and sound, and reading what its header says of them."""

import re
import struct
from fractions import Fraction
from typing import BinaryIO

import av
from av.stream import Disposition, Stream

from lipline.core.errors import InvalidInputError, UnreadableMediaError
from lipline.core.media.container import BARE_FORMATS, Container
from lipline.core.media.info import Geometry
from lipline.core.media.layout import is_cut_off_matroska
from lipline.core.span import FRAME_RATE

_NOT_MOVING = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_NOT_THE_PROGRAMME = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions
_TIMECODE = re.compile(r"\d\d:\d\d:\d\d[:;]\d{2,3}", re.ASCII)
# Codecs state their start-up delay as sound before zero; players do not move their clock for it.
_PRIMING_S = 0.2
_UNKNOWN_AVI_FRAMES = 1 << 30


def choose_video(container: Container) -> av.VideoStream | None:
    """Return the default video stream, or the widest. Cover art is not video."""
    streams = [
        stream
        for stream in container.av.streams.video
        if stream.codec_context is not None and not stream.disposition & _NOT_MOVING
    ]
    return max(
        streams,
        key=lambda stream: (bool(stream.disposition & Disposition.default), stream.codec_context.width),
        default=None,
    )


def rank_audio(container: Container, wanted: int | None) -> list[av.AudioStream]:
    """Return the sound tracks worth trying, the likeliest first; only the wanted one, if one is."""
    streams = list(container.av.streams.audio)
    if wanted is not None:
        if not 1 <= wanted <= len(streams):
            raise InvalidInputError(
                f"there is no audio track {wanted}: the file has {len(streams) or 'none'}"
            )
        streams = [streams[wanted - 1]]
    usable = [stream for stream in streams if stream.codec_context is not None]
    if streams and not usable:
        raise UnreadableMediaError("the sound is in a codec that cannot be decoded")
    return sorted(
        usable,
        key=lambda stream: (
            bool(stream.disposition & _NOT_THE_PROGRAMME),
            not stream.disposition & Disposition.default,
        ),
    )


def origin_s(container: Container) -> float:
    """Return the container's time at which a player's clock starts."""
    start_s = (container.av.start_time or 0) / av.time_base
    is_priming = -_PRIMING_S < start_s < 0 and container.format not in ("mpegts", "mpeg")
    return 0.0 if is_priming else start_s


def declared_end_s(container: Container, streams: list[Stream]) -> float:
    """Return where the header says that the streams end, on the recording's clock; 0 if it does not."""
    ends = [
        float(((stream.start_time or 0) + stream.duration) * stream.time_base)
        for stream in streams
        if stream.duration and stream.time_base
    ]
    return max(max(ends, default=(container.av.duration or 0) / av.time_base) - origin_s(container), 0.0)


def promised_end_s(file: BinaryIO, container: Container, streams: list[Stream]) -> float:
    """Return the declared end if it is so sure that data which stops earlier was cut off; else 0."""
    if container.format == "avi":  # FFmpeg shortens the duration to suit the file's size, but not this count.
        first = streams[0]
        return float(first.frames * (first.time_base or 0)) if first.frames < _UNKNOWN_AVI_FRAMES else 0.0
    # Matroska's stated length may be that of its subtitles, or a guess from the bit rate.
    if container.format in ("mov", "mxf") or (container.format == "matroska" and is_cut_off_matroska(file)):
        return declared_end_s(container, streams)
    return 0.0


def frame_rate(container: Container, stream: av.VideoStream) -> Fraction:
    """Return the nominal frame rate if the frames keep to it, and their average otherwise."""
    nominal, average = stream.guessed_rate, stream.average_rate
    if container.format in BARE_FORMATS:
        average = stream.codec_context.framerate or average
    if nominal and average and abs(nominal / average - 1) < 0.01:
        average = nominal
    rates = (
        Fraction(rate.numerator, rate.denominator) for rate in (average, nominal) if rate and rate < 1000
    )
    rate = next(rates, Fraction(FRAME_RATE))
    ntsc = Fraction(round(rate) * 1000, 1001)  # Some containers can only come close to these.
    return ntsc if abs(ntsc / rate - 1) < 1e-4 else rate


def timecode(container: Container) -> str | None:
    tags = (part.get("timecode", part.get("TIMECODE", "")) for part in _all_metadata(container))
    return next((tag for tag in tags if _TIMECODE.fullmatch(tag)), None)


def _all_metadata(container: Container) -> list[dict[str, str]]:
    return [container.av.metadata, *(stream.metadata for stream in container.av.streams)]


def geometry(stream: av.VideoStream, frame: av.VideoFrame) -> Geometry:
    """Return how a stream is to be shown, given its first frame."""
    aspect = float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)
    if abs(aspect - 1) < 0.01 or not 1 / 8 <= aspect <= 8:
        aspect = 1.0
    matrix = frame.side_data.get("DISPLAYMATRIX")
    # The stored point (x, y) is shown at (ax + cy, bx + dy).
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else struct.unpack_from("5i", matrix)
    is_turned = abs(b) > abs(a)
    return Geometry(
        frame.width,
        frame.height,
        aspect,
        codec_aspect=float(stream.codec_context.sample_aspect_ratio or 1),
        transposed=is_turned,
        mirrored=(c if is_turned else a) < 0,
        upside_down=(b if is_turned else d) < 0,
        interlaced=frame.interlaced_frame,
    )
