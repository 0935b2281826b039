"""The paper's classifier: in each window, the mouth with the largest mutual information speaks."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from lipline.core.arrays import Flags
from lipline.core.paper.options import PaperOptions, ScoreAt
from lipline.core.results import WindowScore
from lipline.core.span import Span

# On the footage used for fitting, no mouth that an early stop left below this share of the lead caught up.
_CLOSE = 0.8


def normalised_difference(cross_mi: Mapping[int, float], track: int) -> float | None:
    """Eqs. 26 and 27, signed as in Table III: ``track``'s lead over the best other mouth, from -1 to 1.

    ``cross_mi`` is each mouth's MI with one audio feature. A lone mouth has no lead.
    """
    others = [bits for other, bits in cross_mi.items() if other != track]
    if not others:
        return None
    largest = max(cross_mi.values())
    return (cross_mi[track] - max(others)) / largest if largest else 0.0


def winners(scores: Sequence[WindowScore]) -> list[int]:
    """Return the tracks that speak in one window: those with the largest entry of eqs. 24 and 25.

    That is one track, or one on each side of a cut. Without information, nobody speaks.
    """
    return [track for track, field in _fields(scores).items() if next(iter(field)) == track and field[track]]


def contenders(scores: Sequence[WindowScore]) -> set[int]:
    """Return the tracks between which a longer search could still change the decision."""
    close: set[int] = set()
    for field in _fields(scores).values():
        near = [track for track, bits in field.items() if bits > _CLOSE * max(field.values())]
        if len(near) > 1:
            close.update(near)
    return close


def _fields(scores: Sequence[WindowScore]) -> dict[int, dict[int, float]]:
    """Return, for each track, the largest MI of each mouth that it competes with, in falling order."""
    rows = {score.track: score.cross_mi or {score.track: score.mi} for score in scores}
    best = {track: max(row.get(track, 0.0) for row in rows.values()) for track in rows}
    ranking = sorted(best, key=lambda track: (-best[track], track))
    return {track: {other: best[other] for other in ranking if other in row} for track, row in rows.items()}


def scored_frame(window: Span, score_at: ScoreAt) -> int:
    """Return the grid frame that a window's decision stands for."""
    return window.frames[len(window.frames) // 2 if score_at == "centre" else -1]


def speaking_frames(windows: Sequence[WindowScore], frames: range, options: PaperOptions) -> dict[int, Flags]:
    """Return, for each track of one chunk's ``windows``, in which of ``frames`` it speaks.

    Of the windows that cover a frame, the one whose scored frame is nearest decides it.
    """
    by_span: defaultdict[Span, list[WindowScore]] = defaultdict(list)
    for score in windows:
        by_span[score.span].append(score)
    spans = sorted(by_span)
    decider, nearest = np.full(len(frames), -1), np.full(len(frames), np.inf)
    for index, span in enumerate(spans):
        covered = np.arange(max(span.frames.start, frames.start), min(span.frames.stop, frames.stop))
        distance = np.abs(covered - scored_frame(span, options.score_at))
        nearer = distance < nearest[covered - frames.start]
        places = covered[nearer] - frames.start
        decider[places], nearest[places] = index, distance[nearer]
    won: dict[int, list[int]] = {score.track: [] for score in windows}
    for index, span in enumerate(spans):
        for track in winners(by_span[span]):
            won[track].append(index)
    return {track: np.isin(decider, indices) for track, indices in won.items()}
