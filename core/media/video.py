"""Decoding video packets onto the grid of 25 pictures a second."""

import math
from collections.abc import Iterator

import av
from av.video.codeccontext import VideoCodecContext

from lipline.core.media.container import Packet
from lipline.core.media.info import Geometry, Track
from lipline.core.media.limits import MAX_PIXELS
from lipline.core.media.packets import latest_showing_s, ticks_of
from lipline.core.media.picture import Picture
from lipline.core.media.shaping import Shaper
from lipline.core.span import FRAME_RATE, Span

# A grid instant takes the nearest frame, but none that comes on later than this. Always taking the frame
# before would put lips half a frame behind their sound, and make rounded timestamps repeat and drop frames.
_LOOKAHEAD_S = 0.025
# Breaks ties between two equally near frames the same way whatever the rounding of their timestamps.
_TIE_S = 0.0011


def prepare_decoder(decoder: VideoCodecContext) -> VideoCodecContext:
    decoder.thread_count = 1
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    return decoder


def frame_ticks(frame: av.VideoFrame) -> int | None:
    """Return when a frame is shown. Without a time of its own, that is when it left the decoder."""
    return frame.dts if frame.pts is None else frame.pts


class VideoGrid:
    """Takes a track's packets in file order, and yields the pictures of one span."""

    def __init__(
        self, decoder: VideoCodecContext, track: Track, geometry: Geometry, interval_s: float, span: Span
    ) -> None:
        self._decoder = prepare_decoder(decoder)
        self._track = track
        self._shaper = Shaper(geometry)
        self._interval_s = interval_s
        self._next, self._stop = span.frames.start, span.frames.stop
        self._start_s = self._next / FRAME_RATE
        self._run_up: list[Packet] | None = []
        self._held: tuple[av.VideoFrame, float] | None = None
        self._held_s = -math.inf
        self._is_damaged = False
        self.lost: list[tuple[float, float]] = []
        """Stretches, in seconds, whose pictures could not be decoded."""

    @property
    def is_done(self) -> bool:
        return self._next >= self._stop

    def feed(self, packet: Packet) -> Iterator[Picture]:
        if self._run_up is None:
            yield from self._decode(packet)
            return
        # Nothing is decoded until it is known which key frame is the last before the span.
        if packet.is_keyframe and latest_showing_s(packet, self._track) <= self._start_s:
            self._run_up.clear()
        self._run_up.append(packet)
        if self._track.seconds(ticks_of(packet)) > self._start_s:
            yield from self._decode_run_up()

    def finish(self) -> Iterator[Picture]:
        """Yield what is left when there are no more packets."""
        yield from self._decode_run_up()
        if not self.is_done:
            yield from self._decode(None)
        last_s = max(self._track.end_s, self._held_s + self._interval_s)
        yield from self._show_held(until_s=last_s - min(self._interval_s / 2, _LOOKAHEAD_S) + _TIE_S)

    def _decode_run_up(self) -> Iterator[Picture]:
        packets, self._run_up = self._run_up or [], None
        for packet in packets:
            yield from self._decode(packet)

    def _decode(self, packet: "Packet | None") -> Iterator[Picture]:
        try:
            frames = self._decoder.decode(packet)
        except av.FFmpegError:
            self._is_damaged = True
            return
        for frame in frames:
            ticks = frame_ticks(frame)
            time_s = self._held_s + self._interval_s if ticks is None else self._track.seconds(ticks)
            if time_s <= self._held_s:
                continue
            lookahead_s = min((time_s - self._held_s) / 2, _LOOKAHEAD_S)
            yield from self._show_held(until_s=time_s - lookahead_s + _TIE_S)
            self._held, self._held_s = (frame, float(self._decoder.sample_aspect_ratio or 1)), time_s
        if packet is not None and packet.is_corrupt:
            self._is_damaged = True

    def _show_held(self, until_s: float) -> Iterator[Picture]:
        stop = min(math.ceil(until_s * FRAME_RATE), self._stop)
        shown = stop if self._held else self._next
        if self._is_damaged and until_s - self._held_s > 2 * self._interval_s:
            # A frozen picture would pass for a face that keeps still.
            lost_s = max(self._held_s + self._interval_s, self._track.start_s)
            self.lost.append((lost_s, until_s))
            shown = min(shown, math.ceil(lost_s * FRAME_RATE))
        self._is_damaged = False
        if self._held and shown > self._next:
            planes = self._shaper.planes(*self._held)
            for frame in range(self._next, shown):
                yield Picture(frame, *planes)
        self._next = max(self._next, stop)
