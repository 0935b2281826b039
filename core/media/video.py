"""Decoding video packets onto the grid of 25 pictures a second."""

import math
from bisect import bisect_left, insort
from collections import deque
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
# Packets wait until their neighbours in time are known, which tells whether the grid has a use for them.
_PACKETS_AHEAD = 4
# A gap between frames is lost time if it comes this soon after an error, and a still picture otherwise.
_DAMAGE_REACH_S = 1.0
_LONGEST_FREEZE_S = 0.1


def prepare_decoder(decoder: VideoCodecContext) -> VideoCodecContext:
    decoder.thread_count = 1
    # Frames that no other is predicted from go without deblocking: a tenth less work, and no error builds up.
    decoder.options = {"max_pixels": str(MAX_PIXELS), "skip_loop_filter": "noref"}
    return decoder


def _takeover_s(before_s: float, time_s: float) -> float:
    """Return the instant from which a frame is taken in place of the one before it."""
    return time_s - min((time_s - before_s) / 2, _LOOKAHEAD_S) + _TIE_S


class VideoGrid:
    """Takes a track's packets in file order, and yields the pictures of one span."""

    def __init__(
        self, decoder: VideoCodecContext, track: Track, geometry: Geometry, interval_s: float, span: Span
    ) -> None:
        self._decoder = prepare_decoder(decoder)
        self._track = track
        self._shaper = Shaper(geometry)
        self._interval_s = interval_s
        self._frames = span.frames
        self._next = span.frames.start
        self._start_s = span.frames.start / FRAME_RATE
        self._has_begun = False
        self._waiting: deque[Packet] = deque()
        self._times_s: list[float] = []
        self._may_skip = decoder.name == "h264" and not geometry.interlaced
        self._held: av.VideoFrame | None = None
        self._aspects: dict[tuple[int, int], float] = {}
        self._held_s = self._damaged_s = -math.inf
        self.lost: list[tuple[float, float]] = []
        """Stretches, in seconds, whose pictures could not be decoded."""

    @property
    def is_done(self) -> bool:
        return self._next >= self._frames.stop

    def feed(self, packet: Packet) -> Iterator[Picture]:
        time_s = self._track.seconds(ticks_of(packet))
        if not self._has_begun:
            # Nothing is decoded until it is known which key frame is the last before the span.
            if packet.is_keyframe and latest_showing_s(packet, self._track) <= self._start_s:
                self._waiting.clear()
            self._has_begun = time_s > self._start_s
        self._waiting.append(packet)
        self._may_skip &= packet.pts is not None
        if not packet.is_discard:
            insort(self._times_s, time_s)
        while self._has_begun and len(self._waiting) > _PACKETS_AHEAD and not self.is_done:
            yield from self._decode(self._waiting.popleft())

    def finish(self) -> Iterator[Picture]:
        """Yield what is left when there are no more packets."""
        for packet in (*self._waiting, None):
            yield from self._decode(packet)
        end_s = max(self._track.end_s, self._held_s + self._interval_s)
        yield from self._show_held(_takeover_s(end_s - self._interval_s, end_s))

    def _is_shown(self, time_s: float) -> bool:
        """Tell whether a frame may be taken for the grid, going by the neighbours that are known so far."""
        times_s = self._times_s
        place = bisect_left(times_s, time_s)
        if not 0 < place < len(times_s) - 1:
            return True
        first = math.ceil(_takeover_s(times_s[place - 1], time_s) * FRAME_RATE)
        stop = math.ceil(_takeover_s(time_s, times_s[place + 1]) * FRAME_RATE)
        return max(first, self._frames.start) < stop or times_s[place + 1] == time_s

    def _decode(self, packet: "Packet | None") -> Iterator[Picture]:
        if packet is not None:
            packet_s = self._track.seconds(ticks_of(packet))
            is_spare = self._may_skip and not self._is_shown(packet_s)
            # A spare frame is still decoded if others are predicted from it.
            self._decoder.skip_frame = "NONREF" if is_spare else "DEFAULT"
            if packet.is_corrupt:
                self._damaged_s = packet_s
        try:
            frames = self._decoder.decode(packet)
        except av.FFmpegError:
            self._damaged_s = self._held_s if packet is None else packet_s
            return
        # Frames leave the decoder late, perhaps after it has moved on to another shape.
        decoder = self._decoder
        self._aspects[decoder.width, decoder.height] = float(decoder.sample_aspect_ratio or 1)
        for frame in frames:
            ticks = frame.dts if frame.pts is None else frame.pts  # Else, when it left the decoder.
            time_s = self._held_s + self._interval_s
            if ticks is not None:
                time_s = self._track.seconds(ticks) - self._track.delay_s
            if time_s > self._held_s:
                yield from self._show_held(_takeover_s(self._held_s, time_s))
                self._held, self._held_s = frame, time_s

    def _show_held(self, until_s: float) -> Iterator[Picture]:
        stop = min(math.ceil(until_s * FRAME_RATE), self._frames.stop)
        shown = stop if self._held else self._next
        lost_s = max(self._held_s + self._interval_s, self._track.start_s)
        if self._damaged_s > self._held_s - _DAMAGE_REACH_S and until_s - lost_s > _LONGEST_FREEZE_S:
            # A frozen picture would pass for a face that keeps still.
            self.lost.append((lost_s, until_s))
            shown = min(shown, math.ceil(lost_s * FRAME_RATE))
        if self._held and shown > self._next:
            planes = self._shaper.planes(
                self._held, self._aspects.get((self._held.width, self._held.height), 1)
            )
            for frame in range(self._next, shown):
                yield Picture(frame, *planes)
        self._next = max(self._next, stop)
