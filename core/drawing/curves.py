"""The windows' mutual information, gathered into a curve for each speaker."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from lipline.core.archive.records import TimelineRecord


class ScoredWindow(Protocol):
    @property
    def start_ms(self) -> int: ...
    @property
    def end_ms(self) -> int: ...
    @property
    def speaker(self) -> str | None: ...
    @property
    def mi(self) -> float: ...


@dataclass(frozen=True, slots=True)
class Curve:
    """Consecutive windows of one speaker's face."""

    speaker_number: int
    times_ms: list[int]
    """The middle of each window."""
    bits: list[float]


def evidence_curves(timeline: TimelineRecord, windows: Iterable[ScoredWindow]) -> list[Curve]:
    """Join windows, which come by time. A curve ends where its face was not scored."""
    numbers = {speaker.speaker: speaker.number for speaker in timeline.speakers}
    curves: dict[int, list[Curve]] = defaultdict(list)
    reached_ms: dict[int, int] = {}
    for window in windows:
        if window.speaker is None:
            continue
        number, middle_ms = numbers[window.speaker], (window.start_ms + window.end_ms) // 2
        if window.start_ms > reached_ms.get(number, -1):
            curves[number].append(Curve(number, [], []))
        reached_ms[number] = window.end_ms
        curve, bits = curves[number][-1], round(window.mi, 3)
        if curve.times_ms[-1:] == [middle_ms]:  # A cut inside a window gives the face two tracks.
            curve.bits[-1] = max(curve.bits[-1], bits)
        else:
            curve.times_ms.append(middle_ms)
            curve.bits.append(bits)
    return [curve for number in sorted(curves) for curve in curves[number]]
