"""Scoring, for each labelled face and instant, whether it was called speaking."""

from collections.abc import Iterable, Sequence

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.evaluation.tally import Tally
from lipline.core.formats.truth import FaceLabel
from lipline.core.span import FRAME_MS


def score_faces(labels: Sequence[FaceLabel], found: Iterable[tuple[range, Floats, Floats]]) -> Tally:
    """``found`` has each appearance's frames, boxes and chances of speaking.

    A labelled face gets the highest chance of the boxes whose centre it holds, in the nearest frame, and 0
    if there is none. Labels that were left blank are not scored.
    """
    known = sorted((label for label in labels if label.speaking is not None), key=lambda label: label.time_ms)
    at = np.array([round(label.time_ms / FRAME_MS) for label in known], int)
    corners, chances = np.reshape([label.box for label in known], (-1, 2, 2)), np.zeros(len(known))
    for frames, boxes, own in found:
        near = slice(*np.searchsorted(at, [frames.start, frames.stop]))
        rows = at[near] - frames.start
        centres = boxes[rows].reshape(-1, 2, 2).mean(axis=1)
        inside = ((corners[near, 0] <= centres) & (centres <= corners[near, 1])).all(axis=1)
        chances[near] = np.maximum(chances[near], inside * own[rows])
    return Tally(faces=[(p, bool(label.speaking)) for p, label in zip(chances.tolist(), known, strict=True)])
