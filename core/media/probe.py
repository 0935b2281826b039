"""Learning what a recording holds, once, so that any part of it can then be decoded alone."""

import math
from contextlib import closing
from itertools import chain, islice
from typing import BinaryIO

import av
import numpy as np
from av.stream import Stream
from msgspec.structs import replace

from lipline.core.errors import UnreadableMediaError
from lipline.core.media import limits, streams
from lipline.core.media.container import INDEXED_FORMATS, Container
from lipline.core.media.decoding import Decoding
from lipline.core.media.info import Geometry, MediaInfo, Track
from lipline.core.media.mixing import is_steady
from lipline.core.media.packets import stamped_packets, ticks_of
from lipline.core.media.survey import measure_ends, survey
from lipline.core.media.video import frame_ticks, prepare_decoder
from lipline.core.span import SAMPLE_RATE, Span

_MOST_PACKETS_TO_FIRST_FRAME = 3000
_CUT_OFF_S = 0.5
_LISTENING_PLACES = (0.5, 0.25, 0.75, 0.1, 0.9)
_LISTENING_MS = 3000
_AUDIBLE = 10 ** (-70 / 20)


def probe(file: BinaryIO, *, audio_track: int | None = None) -> MediaInfo:
    """Describe a recording. ``audio_track`` counts from 1; by default it is the first that holds sound.

    Of a file with an index, only the two ends are read. Any other is read through once, without decoding.
    """
    with closing(Container(file)) as container:
        video = streams.choose_video(container)
        audios = streams.rank_audio(container, audio_track)
        chosen: list[Stream] = [video, *audios] if video else [*audios]
        if not chosen:
            raise UnreadableMediaError("the file holds no picture or sound that can be decoded")
        declared_s = streams.declared_end_s(container, chosen)
        _check_limits(container, video, audios, declared_s)
        tracks = [_track(container, stream) for stream in chosen]
        audio_indexes = [stream.index for stream in container.av.streams.audio]
        info = MediaInfo(
            0,
            timecode=streams.timecode(container),
            audio_tracks=len(audio_indexes),
            container=container.format,
        )
        if video:
            tracks[0], geometry = _first_frame(container, video, tracks[0])
            if geometry:
                width, height = geometry.upright_size
                rate = streams.frame_rate(container, video).as_integer_ratio()
                info = replace(info, width=width, height=height, rate=rate, geometry=geometry)
        promised_s = streams.promised_end_s(file, container, chosen)
        is_indexed = container.format in INDEXED_FORMATS and declared_s > 0
        measured = measure_ends(container, tracks, declared_s) if is_indexed else None
    if not measured:
        with closing(Container(file)) as container:
            measured = survey(container, tracks)
    if video:
        picture, *measured = measured
        info = replace(info, video=picture if info.geometry else None)
    sounds = [track for track in measured if track.end_s > 0]
    info = _with_duration(info, sounds, promised_s)
    if not sounds:
        return info
    options = [
        replace(info, audio=track, audio_track=audio_indexes.index(track.index) + 1) for track in sounds
    ]
    return options[0] if len(options) == 1 else next((o for o in options if _is_alive(file, o)), options[0])


def _check_limits(
    container: Container, video: av.VideoStream | None, audios: list[av.AudioStream], declared_s: float
) -> None:
    if container.format in ("mov", "matroska", "mxf"):  # Elsewhere the stated length may be a wild guess.
        limits.check_duration(declared_s)
    if video:
        limits.check_picture(video.width, video.height)
    for audio in audios:
        limits.check_sound(audio.layout.nb_channels, audio.sample_rate)


def _track(container: Container, stream: Stream) -> Track:
    track = Track(stream.index, float(stream.time_base or 1), streams.origin_s(container))
    return track if stream.start_time is None else replace(track, start_s=track.seconds(stream.start_time))


def _first_frame(container: Container, stream: av.VideoStream, track: Track) -> tuple[Track, Geometry | None]:
    """Decode a frame, which alone tells the picture's true size and orientation."""
    decoder = prepare_decoder(stream.codec_context)
    packets = islice(stamped_packets(container, [stream.index]), _MOST_PACKETS_TO_FIRST_FRAME)
    key_ticks = None
    for packet in chain(packets, [None]):
        if key_ticks is None and packet is not None and packet.is_keyframe:
            key_ticks = ticks_of(packet)
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            continue
        for frame in frames:
            if frame.pts is None and key_ticks is not None and packet is not None:
                # Where only decoding times are stored, every frame leaves the decoder this late.
                delay_s = ((frame_ticks(frame) or 0) - key_ticks) * track.tick_s
                track = replace(track, delay_s=delay_s)
            return track, streams.geometry(stream, frame)
    return track, None


def _with_duration(info: MediaInfo, sounds: list[Track], promised_s: float) -> MediaInfo:
    end_s = max((track.end_s for track in (info.video, *sounds) if track), default=0.0)
    if end_s <= 0:
        raise UnreadableMediaError("the file holds no picture or sound that can be decoded")
    limits.check_duration(max(end_s, promised_s))
    end_ms = math.ceil(round(end_s * 1000, 3))
    if promised_s > end_s + _CUT_OFF_S:
        return replace(info, duration_ms=round(promised_s * 1000), cut_off_ms=end_ms)
    if info.container == "mov" and end_s - _CUT_OFF_S < promised_s:  # An edit may end inside the last packet.
        end_ms = min(end_ms, math.ceil(round(promised_s * 1000, 3))) or end_ms
    return replace(info, duration_ms=end_ms)


def _is_alive(file: BinaryIO, info: MediaInfo) -> bool:
    """Tell whether the track holds more than silence, a tone or timecode, by listening in a few places."""
    for share in _LISTENING_PLACES:
        start_ms = int(max(info.duration_ms - _LISTENING_MS, 0) * share)
        span = Span(start_ms, min(start_ms + _LISTENING_MS, info.duration_ms))
        with Decoding(file, info, pictures=None, sound=span) as decoding:
            sound = decoding.sound()
        if np.abs(sound).max() > _AUDIBLE and not is_steady(sound[None], SAMPLE_RATE)[0]:
            return True
    return False
