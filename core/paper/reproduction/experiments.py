"""The experiments of Besson et al., sections V-E and VI."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from lipline.core.errors import InvalidInputError
from lipline.core.optimisers.differential import evolve
from lipline.core.optimisers.genetic import breed
from lipline.core.optimisers.powell import descend
from lipline.core.optimisers.search import Optimum
from lipline.core.paper.criteria import Pairing, ecc
from lipline.core.paper.decision import normalised_difference, scored_frame, winners
from lipline.core.paper.options import Criterion, PaperOptions, ScoreAt
from lipline.core.paper.reproduction.footage import WINDOW_MS, Footage, TestSequence
from lipline.core.paper.scoring import score_window
from lipline.core.paper.weights import fit_weights

OPTIMISER_SEQUENCES = 5
"""On how many sequences the optimisers are compared. The paper used one."""


@dataclass(frozen=True, slots=True)
class OptimiserRuns:
    """Table I and figures 4 and 5: repeated searches for the ECC optimum of one speaking mouth."""

    sequence: str
    runs: dict[str, list[Optimum]]
    """By optimiser. Each of Powell's runs has one start, as in the paper."""


@dataclass(frozen=True, slots=True)
class MouthPair:
    """Eq. 24 or 25: the MI of the speaking and of the silent mouth with one audio feature."""

    speaking: float
    silent: float

    @property
    def difference(self) -> float:
        """The speaking mouth's normalised lead, from -1 to 1."""
        return normalised_difference({1: self.speaking, 2: self.silent}, 1) or 0.0


@dataclass(frozen=True, slots=True)
class CriterionResults:
    """Tables II to IV and figure 7, for one sequence, by the weights that were used."""

    sequence: str
    mic: MouthPair
    ecc: MouthPair
    """Like ``mic``, with weights that were fitted to the speaking mouth."""
    ecc_on_silent: MouthPair
    delta_ecc: MouthPair


@dataclass(slots=True)
class Accuracy:
    """Section VI-D: how many windows name the face that speaks at their scored frame."""

    criterion: Criterion
    score_at: ScoreAt
    windows: int = 0
    right: int = 0
    by_chance: float = 0.0
    """How many a random choice among the faces would get right."""


@dataclass(frozen=True, slots=True)
class Reproduction:
    """The outcome of all the experiments."""

    optimisers: list[OptimiserRuns]
    criteria: list[CriterionResults]
    accuracy: list[Accuracy]


def reproduce(
    footage: Sequence[Footage],
    *,
    runs: int = 10,
    sequences: int = 30,
    seed: int = 0,
    full_budget: bool = False,
    announce: Callable[[str], None] = lambda _: None,
) -> Reproduction:
    """Run every experiment. Tables I to IV use up to ``sequences`` sequences and the paper's whole budgets.

    The windows stop early, as in a run, unless ``full_budget`` is set.
    """
    if all((recording.speakers < 0).all() for recording in footage):
        raise InvalidInputError("the truth has no instant at which one face speaks beside a silent one")
    found = [sequence for recording in footage for sequence in recording.sequences]
    chosen = _spread(found, sequences)
    if chosen:
        announce(f"Comparing optimisers and criteria on {len(chosen)} of {len(found)} sequences")
    else:
        announce(f"No Tables I to IV: no face speaks beside a silent one for {WINDOW_MS // 1000} s on end")
    optimisers = [compare_optimisers(one, runs, seed) for one in _spread(chosen, OPTIMISER_SEQUENCES)]
    criteria = [compare_criteria(one, seed) for one in chosen]
    accuracy: list[Accuracy] = []
    for criterion in get_args(Criterion):
        announce(f"Scoring windows by {criterion}")
        options = PaperOptions(criterion=criterion, full_budget=full_budget)
        accuracy += windowed_accuracy(footage, options, seed)
    return Reproduction(optimisers, criteria, accuracy)


def compare_optimisers(sequence: TestSequence, runs: int, seed: int) -> OptimiserRuns:
    """Search the speaking mouth's ECC ``runs`` times with each optimiser."""
    cost, n_weights = ecc(sequence.speaking), sequence.speaking.n_weights
    seeds = range(seed * runs, (seed + 1) * runs)
    return OptimiserRuns(
        sequence.name,
        {
            "Powell": [descend(cost, n_weights, one, starts=1) for one in seeds],
            "GACS": [breed(cost, n_weights, one) for one in seeds],
            "DE": [evolve(cost, n_weights, one) for one in seeds],
        },
    )


def compare_criteria(sequence: TestSequence, seed: int) -> CriterionResults:
    """Measure both mouths under the weights that DE finds for each criterion."""
    speaking, silent = sequence.speaking, sequence.silent

    def measure(criterion: Criterion, *fitted: Pairing) -> MouthPair:
        weights = fit_weights(fitted, PaperOptions(criterion=criterion, full_budget=True), seed).weights
        return MouthPair(*(float(mouth.information(weights[np.newaxis])[0]) for mouth in (speaking, silent)))

    return CriterionResults(
        sequence.name,
        mic=measure("mic", speaking),
        ecc=measure("ecc", speaking),
        ecc_on_silent=measure("ecc", silent),
        delta_ecc=measure("delta-ecc", speaking, silent),
    )


def windowed_accuracy(footage: Sequence[Footage], options: PaperOptions, seed: int) -> list[Accuracy]:
    """Score each window at its centre and at its last frame, where one face speaks there and another not."""
    tallies = [Accuracy(options.criterion, score_at) for score_at in get_args(ScoreAt)]
    for recording in footage:
        for window, mouths in recording.windows.items():
            frames = [scored_frame(window, tally.score_at) for tally in tallies]
            if (recording.speakers[frames] < 0).all():
                continue
            named = winners(score_window(window, mouths, recording.soundtrack, options, seed))
            for tally, frame in zip(tallies, frames, strict=True):
                if (speaker := int(recording.speakers[frame])) >= 0:
                    shown = [track for track, face in enumerate(recording.faces) if frame in face.frames]
                    tally.windows += 1
                    tally.right += [track for track in named if track in shown] == [speaker]
                    tally.by_chance += 1 / len(shown)
    return tallies


def _spread(sequences: list[TestSequence], count: int) -> list[TestSequence]:
    count = min(count, len(sequences))
    return [sequences[index * len(sequences) // count] for index in range(count)]
