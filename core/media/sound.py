"""Decoding audio packets and placing their samples by timestamp, as 16 kHz mono."""

import math

import av
import numpy as np
import soxr
from av.audio.codeccontext import AudioCodecContext

from lipline.core.arrays import Floats
from lipline.core.media.container import Packet
from lipline.core.media.info import Track
from lipline.core.media.limits import check_sound
from lipline.core.media.mixing import mix_down
from lipline.core.media.packets import end_of
from lipline.core.span import SAMPLE_RATE, Span

# Frames are laid end to end, because timestamps are rounded or jitter. The first frame in each cell of a
# fixed grid goes where its timestamp says, so nothing drifts, and nothing depends on where decoding began.
_CELL_S = 2
_MOST_SLIP_S = 0.03
# Decoders need a few packets to settle, and the resampler looks a little each way.
_RUN_UP_S = 0.5
_MARGIN_S = 0.05
# Shorter gaps are left by ordinary editing and by codecs that send nothing in silence.
_HOLE_S = 0.5


def first_needed_s(span: Span) -> float:
    """Return the time from which packets are needed for a span's sound."""
    return _first_cell_s(span) - _RUN_UP_S


def _first_cell_s(span: Span) -> int:
    return math.floor((span.start_ms / 1000 - 4 * _MARGIN_S) / _CELL_S) * _CELL_S


class SoundCanvas:
    """Takes a track's packets in file order, and gives the sound of one span. Holes are silent."""

    def __init__(self, decoder: AudioCodecContext, track: Track, span: Span) -> None:
        decoder.thread_count = 1
        # Left to itself, a decoder cuts its start-up off whatever it gets first. By timestamp, that part
        # falls before zero anyway.
        decoder.options = {"flags2": "+skip_manual"}
        self._decoder = decoder
        self._track = track
        self._span = span
        self._start_s = _first_cell_s(span)
        self._end_s = span.end_ms / 1000 + _MARGIN_S
        self._stop_s = math.ceil(self._end_s / _CELL_S) * _CELL_S  # A cell is mixed down as a whole.
        self._by_rate: dict[int, Floats] = {}
        self._run = av.AudioFifo()
        self._run_s = 0.0
        self._run_kind: tuple[float, int, str, str] | None = None
        self._heard_s = track.start_s
        self._is_damaged = False
        self.is_done = False
        self.lost: list[tuple[float, float]] = []
        """Stretches, in seconds, whose sound is missing or could not be decoded."""

    def feed(self, packet: Packet) -> None:
        if end_of(packet, self._track) >= self._start_s - _RUN_UP_S:
            self._decode(packet)

    def finish(self) -> Floats:
        """Return the span's samples."""
        if not self.is_done:
            self._decode(None)
            self._note_gap(self._track.end_s)
        self._lay_run()
        first = (self._span.start_ms - self._start_s * 1000) * SAMPLE_RATE // 1000
        sound = np.zeros(self._span.length_ms * SAMPLE_RATE // 1000, np.float32)
        for rate, samples in self._by_rate.items():
            resampled = samples if rate == SAMPLE_RATE else soxr.resample(samples, rate, SAMPLE_RATE)
            sound += resampled[first : first + len(sound)]
        return sound

    def _decode(self, packet: "Packet | None") -> None:
        try:
            frames = self._decoder.decode(packet)
        except av.FFmpegError:
            self._is_damaged = True
            return
        if packet is None or not packet.is_discard:  # An edit list may hide sound that decoders still need.
            for frame in frames:
                self._place(frame)

    def _place(self, frame: av.AudioFrame) -> None:
        rate, ticks = frame.sample_rate, frame.pts
        time_s = self._heard_s if ticks is None else self._track.seconds(ticks)
        self._note_gap(time_s)
        self._heard_s = time_s + frame.samples / rate
        if time_s >= self._stop_s:
            self.is_done = True
            return
        kind = (time_s // _CELL_S, rate, frame.format.name, frame.layout.name)
        if kind != self._run_kind or abs(self._run_s + self._run.samples / rate - time_s) > _MOST_SLIP_S:
            check_sound(frame.layout.nb_channels, rate)
            self._lay_run()
            self._run_kind, self._run_s = kind, self._unrounded(time_s, frame)
        frame.pts = None
        self._run.write(frame)

    def _unrounded(self, time_s: float, frame: av.AudioFrame) -> float:
        """Undo the rounding of a timestamp, if it is that of a frame in an unbroken row of equal ones."""
        length_s = frame.samples / frame.sample_rate
        slip_s = math.remainder(time_s - self._track.start_s, length_s)
        return time_s - slip_s if abs(slip_s) <= min(self._track.tick_s, 0.001) else time_s

    def _note_gap(self, until_s: float) -> None:
        if until_s - self._heard_s > (_MOST_SLIP_S if self._is_damaged else _HOLE_S):
            self.lost.append((self._heard_s, until_s))
        self._is_damaged = False

    def _lay_run(self) -> None:
        run, self._run = self._run.read(), av.AudioFifo()
        if run is None:
            return
        rate = run.sample_rate
        if rate not in self._by_rate:
            self._by_rate[rate] = np.zeros(math.ceil((self._end_s - self._start_s) * rate), np.float32)
        first = round(self._run_s * rate) - self._start_s * rate
        samples = mix_down(run)[max(-first, 0) :]
        place = self._by_rate[rate][max(first, 0) :][: len(samples)]
        place[:] = samples[: len(place)]
