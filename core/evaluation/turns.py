"""The diarization error rate.

The tests hold it equal to that of pyannote.metrics, which needs minutes for a recording of hours.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from lipline.core.archive.cover import Cover
from lipline.core.evaluation.tally import Tally
from lipline.core.formats.truth import TrueTurn
from lipline.core.span import Span

COLLAR_MS = 250


def score_turns(
    truth: Sequence[TrueTurn],
    found: Sequence[tuple[Span, int | None, float]],
    regions: Sequence[Span],
    collar_ms: int = COLLAR_MS,
) -> Tally:
    """``found`` has each turn's span, speaker and confidence. Unattributed speech counts as one speaker.

    Overlap is scored; ``collar_ms`` on each side of a true boundary is not.
    """
    bounds_ms = [time_ms for turn in truth for time_ms in (turn.span.start_ms, turn.span.end_ms)]
    collars = Cover(Span(max(at - collar_ms, 0), at + collar_ms) for at in bounds_ms if collar_ms)
    scored = [part for region in Cover(regions).spans for part in collars.outside(region)]

    # Between two neighbouring edges nothing changes, so each such piece of time is scored whole.
    spans = [*regions, *scored, *(turn.span for turn in truth), *(span for span, _, _ in found)]
    edges = np.unique([(span.start_ms, span.end_ms) for span in spans])
    true_names, reference = _presence([(turn.span, turn.speaker) for turn in truth], edges)
    found_names, hypothesis = _presence([(span, str(speaker)) for span, speaker, _ in found], edges)

    def seconds_in(parts: Sequence[Span]) -> NDArray[np.float64]:
        covered: NDArray[np.bool] = _presence([(part, "") for part in parts], edges)[1].sum(axis=0) > 0
        return covered * np.diff(edges) / 1000

    def best_pairs(seconds: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        shared = (reference.multiply(seconds) @ hypothesis.T).toarray()
        rows, columns = linear_sum_assignment(shared, maximize=True)
        return rows[shared[rows, columns] > 0], columns[shared[rows, columns] > 0]

    seconds, due, given = seconds_in(scored), reference.sum(axis=0), hypothesis.sum(axis=0)
    rows, columns = best_pairs(seconds)
    matched = reference[rows].minimum(hypothesis[columns]).sum(axis=0)
    counts = (due, np.maximum(due - given, 0), np.maximum(given - due, 0), np.minimum(due, given) - matched)
    speech, missed, false_alarm, confused = (float(seconds @ count) for count in counts)
    tally = Tally(speech, missed, false_alarm, confused)

    pairs = zip(*best_pairs(seconds_in(regions)), strict=True)
    names = {found_names[column]: true_names[row] for row, column in pairs}
    spans_of = defaultdict(list)
    for turn in truth:
        spans_of[turn.speaker].append(turn.span)
    own = {speaker: Cover(spans_of[name]) for speaker, name in names.items()}
    anybody, inside = Cover([turn.span for turn in truth]), Cover(regions)
    for span, speaker, confidence in found:
        # Confidence is about who speaks, so it is held against the time in which somebody does.
        heard = [part for region in inside.inside(span) for part in anybody.inside(region)]
        right = [part for region in heard for part in own.get(str(speaker), Cover([])).inside(region)]
        if speaker is not None and heard:
            tally.turns.append((confidence, _seconds(heard), _seconds(right)))
    return tally


def _presence(turns: Sequence[tuple[Span, str]], edges: NDArray[np.int64]) -> tuple[list[str], csr_array]:
    """Return the speakers and, in a row for each, how many of their turns cover each piece between edges."""
    names, rows = np.unique([name for _, name in turns], return_inverse=True)
    bounds = np.searchsorted(edges, [(span.start_ms, span.end_ms) for span, _ in turns]).reshape(-1, 2)
    pieces = [piece for first, stop in bounds.tolist() for piece in range(first, stop)]
    places = (rows.repeat(bounds[:, 1] - bounds[:, 0]), np.array(pieces, int))
    return names.tolist(), csr_array((np.ones(len(pieces)), places), shape=(len(names), len(edges) - 1))


def _seconds(spans: list[Span]) -> float:
    return sum(span.length_ms for span in spans) / 1000
