"""The windows' mutual information, gathered into a curve for each speaker."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Curve:
    """Consecutive windows of one speaker's face."""

    speaker_number: int
    times_ms: list[int]
    """The middle of each window."""
    bits: list[float]


def evidence_curves(windows: Iterable[tuple[int, int, int, float]]) -> list[Curve]:
    """Join windows, given by time as speaker number, start, end and MI. A curve ends where they stop."""
    curves: dict[int, list[Curve]] = defaultdict(list)
    reached_ms: dict[int, int] = {}
    for number, start_ms, end_ms, mi in windows:
        if start_ms > reached_ms.get(number, -1):
            curves[number].append(Curve(number, [], []))
        reached_ms[number] = end_ms
        curve, middle_ms, bits = curves[number][-1], (start_ms + end_ms) // 2, round(mi, 3)
        if curve.times_ms[-1:] == [middle_ms]:  # A cut inside a window gives the face two tracks.
            curve.bits[-1] = max(curve.bits[-1], bits)
        else:
            curve.times_ms.append(middle_ms)
            curve.bits.append(bits)
    return [curve for number in sorted(curves) for curve in curves[number]]
