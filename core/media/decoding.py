"""One pass over a part of a recording, giving its pictures and its sound."""

from collections.abc import Iterator
from typing import BinaryIO, Self, cast

import numpy as np
from av.audio.codeccontext import AudioCodecContext
from av.video.codeccontext import VideoCodecContext

from lipline.core.arrays import Floats
from lipline.core.media.info import MediaInfo, Track
from lipline.core.media.packets import INTERLEAVE_S, PacketReader, ticks_of
from lipline.core.media.picture import Picture
from lipline.core.media.sound import SoundCanvas, first_needed_s
from lipline.core.media.video import VideoGrid
from lipline.core.span import FRAME_RATE, SAMPLE_RATE, Span

# Lost stretches closer than this are reported as one.
_JOIN_MS = 200


class Decoding:
    """Decodes the pictures of one span and the sound of another. Use it as a context manager.

    Take ``pictures()`` first, then ``sound()``, then ``skipped``. What comes out for an instant does not
    depend on the spans asked for. Whatever ``file`` raises comes through unchanged, and it is left open.
    """

    def __init__(self, file: BinaryIO, info: MediaInfo, *, pictures: Span | None, sound: Span | None) -> None:
        self._file = file
        self._info = info
        self._picture_span = pictures
        self._sound_span = sound
        self._reader: PacketReader | None = None
        self._grid: VideoGrid | None = None
        self._canvas: SoundCanvas | None = None
        self._sound: Floats | None = None
        self._wants_pictures = True
        self._pass = self._run()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._reader:
            self._reader.close()
        self._pass = iter(())

    def pictures(self) -> Iterator[Picture]:
        """Yield, in order, a picture for each grid frame of the span that has one."""
        return self._pass

    def sound(self) -> Floats:
        """Return the span's sound as float32 mono at 16 kHz, silent where the file has none.

        Pictures that were not taken by now are not decoded.
        """
        if self._sound is None:
            self._wants_pictures = False
            for _ in self._pass:
                pass
            length_ms = self._sound_span.length_ms if self._sound_span else 0
            silence = np.zeros(length_ms * SAMPLE_RATE // 1000, np.float32)
            self._sound = self._canvas.finish() if self._canvas else silence
        return self._sound

    @property
    def skipped(self) -> list[Span]:
        """The parts of the two spans whose picture or sound was damaged or missing, in order."""
        cut_off_ms = self._info.cut_off_ms
        missing = [] if cut_off_ms is None else [(cut_off_ms / 1000, self._info.duration_ms / 1000)]
        bounds = sorted(
            (max(round(start_s * 1000), span.start_ms), min(round(end_s * 1000), span.end_ms))
            for span, decoder in ((self._picture_span, self._grid), (self._sound_span, self._canvas))
            if span
            for start_s, end_s in missing + (decoder.lost if decoder else [])
        )
        spans: list[Span] = []
        for start_ms, end_ms in bounds:
            if start_ms >= end_ms:
                continue
            if spans and start_ms <= spans[-1].end_ms + _JOIN_MS:
                spans[-1] = Span(spans[-1].start_ms, max(end_ms, spans[-1].end_ms))
            else:
                spans.append(Span(start_ms, end_ms))
        return spans

    def _run(self) -> Iterator[Picture]:
        info, picture_span, sound_span = self._info, self._picture_span, self._sound_span
        video = info.video if self._wants_pictures and _reaches(info.video, picture_span) else None
        audio = info.audio if _reaches(info.audio, sound_span) else None
        needs: dict[Track, float] = {}
        if video and picture_span:
            needs[video] = picture_span.frames.start / FRAME_RATE
        if audio and sound_span:
            needs[audio] = first_needed_s(sound_span)
        if not needs:
            return
        reader = self._reader = PacketReader(self._file, needs, leader=info.video or next(iter(needs)))
        streams = reader.container.av.streams
        if video and picture_span and info.geometry and info.frame_rate:
            decoder = cast(VideoCodecContext, streams[video.index].codec_context)
            self._grid = VideoGrid(decoder, video, info.geometry, float(1 / info.frame_rate), picture_span)
        if audio and sound_span:
            self._canvas = SoundCanvas(
                cast(AudioCodecContext, streams[audio.index].codec_context), audio, sound_span
            )
        yield from self._feed(reader, {track.index: track for track in needs})

    def _feed(self, reader: PacketReader, tracks: dict[int, Track]) -> Iterator[Picture]:
        grid, canvas = self._grid, self._canvas
        end_s = max(span.end_ms for span in (self._picture_span, self._sound_span) if span) / 1000
        for packet in reader.packets:
            track = tracks[packet.stream_index]
            if track is self._info.audio:
                if canvas and not canvas.is_done:
                    canvas.feed(packet)
            elif grid and self._wants_pictures and not grid.is_done:
                yield from grid.feed(packet)
            if grid and self._wants_pictures and not grid.is_done:
                continue
            # The picture tells when to stop waiting for sound that has a hole, or has ended.
            if not canvas or canvas.is_done or track.seconds(ticks_of(packet)) > end_s + INTERLEAVE_S:
                return
        if grid and self._wants_pictures:
            yield from grid.finish()


def _reaches(track: Track | None, span: Span | None) -> bool:
    """Tell whether a track has anything in or next to a span."""
    if track is None or span is None:
        return False
    return track.start_s - 0.1 < span.end_ms / 1000 and span.start_ms / 1000 < track.end_s + 0.1
