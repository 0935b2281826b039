"""Learning what a recording holds, once, so that any part of it can then be decoded alone."""

import math
from contextlib import closing
from itertools import chain, islice
from typing import BinaryIO, cast

import av
import numpy as np
from av.stream import Stream
from msgspec.structs import replace

from lipline.core.errors import UnreadableMediaError
from lipline.core.media import limits, streams
from lipline.core.media.container import INDEXED_FORMATS, Container, stated_picture_size
from lipline.core.media.decoding import Decoding
from lipline.core.media.info import MediaInfo, Track
from lipline.core.media.layout import first_fragment
from lipline.core.media.mixing import is_steady
from lipline.core.media.packets import stamped_packets, ticks_of
from lipline.core.media.survey import survey
from lipline.core.media.tail import measure_ends
from lipline.core.media.video import prepare_decoder
from lipline.core.span import SAMPLE_RATE, Span

_MOST_PACKETS_TO_FIRST_FRAME = 3000
_NOTHING_DECODABLE = "the file holds no picture or sound that can be decoded"
_CUT_OFF_S = 0.5
_LISTENING_PLACES = (0.5, 0.25, 0.75, 0.1, 0.9)
_LISTENING_MS = 3000
_AUDIBLE = 10 ** (-70 / 20)


def probe(file: BinaryIO, *, audio_track: int | None = None) -> MediaInfo:
    """Describe a recording. ``audio_track`` counts from 1; by default it is the first that holds sound.

    Of a file with an index, only the two ends are read. Any other is read through once, without decoding.
    """
    is_fragmented = first_fragment(file) is not None
    with closing(Container(file, trusts_index=not is_fragmented)) as container:
        video = streams.choose_video(container)
        audios = streams.rank_audio(container, audio_track)
        chosen: list[Stream] = [video, *audios] if video else [*audios]
        if not chosen:
            raise UnreadableMediaError(_NOTHING_DECODABLE)
        declared_s = streams.declared_end_s(container, chosen)
        promised_s = streams.promised_end_s(file, container, chosen)
        limits.check_duration(promised_s)
        for audio in audios:
            limits.check_sound(audio.codec_context.layout.nb_channels, audio.codec_context.sample_rate)
        numbers = {stream.index: number for number, stream in enumerate(container.av.streams.audio, 1)}
        info = MediaInfo(
            0, timecode=streams.timecode(container), audio_tracks=len(numbers), container=container.format
        )
        tracks = [_track(container, stream) for stream in chosen]
        if video:
            info = _with_picture(info, file, container, tracks[0])
        is_indexed = container.format in INDEXED_FORMATS and declared_s > 0 and not is_fragmented
        measured = measure_ends(container, tracks, declared_s, promised_s) if is_indexed else None
    if not measured:
        if video and info.container == "mxf":  # Without its index, its frames are timed in another way.
            with closing(Container(file, trusts_index=False)) as container:
                info = _with_picture(info, file, container, tracks[0])
        with closing(Container(file, trusts_index=False)) as container:
            measured = survey(container, tracks)
    if info.video:
        info = replace(info, video=replace(measured[0], delay_s=info.video.delay_s))
    sounds = [track for track in measured if track.index in numbers and track.end_s > 0]
    info = _with_duration(info, sounds, promised_s)
    options = [replace(info, audio=track, audio_track=numbers[track.index]) for track in sounds] or [info]
    return options[0] if len(options) == 1 else next((o for o in options if _is_alive(file, o)), options[0])


def _track(container: Container, stream: Stream) -> Track:
    track = Track(stream.index, float(stream.time_base or 1), streams.origin_s(container))
    return track if stream.start_time is None else replace(track, start_s=track.seconds(stream.start_time))


def _with_picture(info: MediaInfo, file: BinaryIO, container: Container, track: Track) -> MediaInfo:
    """Add what the first frame tells, since only a frame has the true size and orientation."""
    stream = cast(av.VideoStream, container.av.streams[track.index])
    decoder = prepare_decoder(stream.codec_context)
    # A decoder that refuses a size also forgets it.
    size = (decoder.width, decoder.height) if decoder.width else stated_picture_size(file, track.index)
    limits.check_picture(*size)
    key_ticks = None
    for packet in chain(
        islice(stamped_packets(container, [track.index]), _MOST_PACKETS_TO_FIRST_FRAME), [None]
    ):
        if key_ticks is None and packet is not None and packet.is_keyframe:
            key_ticks = ticks_of(packet)
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            continue
        for frame in frames:
            if frame.pts is None and frame.dts is not None and key_ticks is not None:
                track = replace(track, delay_s=(frame.dts - key_ticks) * track.tick_s)
            geometry = streams.geometry(stream, frame)
            width, height = geometry.upright_size
            rate = streams.frame_rate(container, stream).as_integer_ratio()
            return replace(info, width=width, height=height, rate=rate, video=track, geometry=geometry)
    return info


def _with_duration(info: MediaInfo, sounds: list[Track], promised_s: float) -> MediaInfo:
    end_s = max((track.end_s for track in (info.video, *sounds) if track), default=0.0)
    if end_s <= 0:
        raise UnreadableMediaError(_NOTHING_DECODABLE)
    limits.check_duration(end_s)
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
