"""The paper's tables, filled with our results beside the published ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.paper.reproduction.experiments import (
    Accuracy,
    CriterionResults,
    OptimiserRuns,
    Reproduction,
)

# Table I: best, mean and standard deviation.
_PUBLISHED_COSTS = {
    "Powell": (-0.0213, -0.0183, 0.0047),
    "GACS": (-0.0695, -0.0619, 0.0052),
    "DE": (-0.0788, -0.0774, 0.0017),
}
# Tables II to IV, in percent, for the paper's five sequences.
_PUBLISHED_DIFFERENCES = {
    "mic": (73.54, 76.18, 91.67, 69.64, 52.13),
    "ecc": (76.00, 76.73, 90.93, 76.29, 69.72),
    "ecc_on_silent": (36.09, -11.66, 71.65, -0.66, -17.28),
    "delta_ecc": (84.23, 86.27, 95.55, 80.9, 76.15),
}
_PUBLISHED_ACCURACY = {("delta-ecc", "centre"): "85.7% (18 of 21)", ("delta-ecc", "last"): "95.2% (20 of 21)"}
_CRITERIA = {"mic": "MIC", "ecc": "ECC", "delta-ecc": "ΔECC"}
# Values that differ by less than this are printed alike, and count as a tie.
_TIE = 5e-5


@dataclass(frozen=True, slots=True)
class Table:
    """Text, ready to print."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def make_tables(results: Reproduction) -> list[Table]:
    """Return Tables I to IV, the windowed accuracy, and how often each of the paper's claims holds."""
    criteria = results.criteria
    if not criteria:
        return [_accuracy(results.accuracy)]
    return [
        _optimisers(results.optimisers),
        _differences("Table II: weights fitted to the speaking mouth", criteria, mic="ΔI MIC", ecc="ΔI ECC"),
        _differences(
            "Table III: ECC weights fitted to the speaking mouth, M1, and to the silent one, M2",
            criteria,
            ecc="ΔI M1",
            ecc_on_silent="ΔI M2",
        ),
        _differences("Table IV: ΔECC weights", criteria, delta_ecc="ΔI"),
        _accuracy(results.accuracy),
        _claims(results),
    ]


def _statistics(sequences: list[OptimiserRuns], optimiser: str) -> Floats:
    """Return the best cost, the mean and the standard deviation, each for every sequence."""
    costs = np.array([[run.cost for run in sequence.runs[optimiser]] for sequence in sequences])
    return np.array([costs.min(axis=1), costs.mean(axis=1), costs.std(axis=1, ddof=1)])


def _optimisers(sequences: list[OptimiserRuns]) -> Table:
    rows = [
        [name, *(f"{value:.4f}" for value in (*_statistics(sequences, name).mean(axis=1), *published))]
        for name, published in _PUBLISHED_COSTS.items()
    ]
    runs = len(sequences[0].runs["DE"])
    return Table(
        f"Table I: −ECC over {runs} runs, averaged over sequences ({len(sequences)})",
        ["Optimiser", "Best", "Mean", "Std", "Paper: best", "mean", "std"],
        rows,
    )


def _leads(criteria: list[CriterionResults], weights: str) -> Floats:
    return np.array([getattr(result, weights).difference for result in criteria])


def _differences(title: str, criteria: list[CriterionResults], **columns: str) -> Table:
    ours = 100 * np.column_stack([_leads(criteria, weights) for weights in columns])
    published = np.column_stack([_PUBLISHED_DIFFERENCES[weights] for weights in columns])
    names = [
        *(result.sequence for result in criteria),
        "Mean",
        *(f"Paper: sequence {number + 1}" for number in range(len(published))),
        "Paper: mean",
    ]
    values = np.vstack([ours, ours.mean(axis=0), published, published.mean(axis=0)])
    rows = [[name, *(f"{value:.2f}%" for value in row)] for name, row in zip(names, values, strict=True)]
    return Table(title, ["Sequence", *columns.values()], rows)


def _accuracy(tallies: list[Accuracy]) -> Table:
    rows = [
        [
            _CRITERIA[tally.criterion],
            tally.score_at,
            f"{tally.right / tally.windows:.1%} ({tally.right} of {tally.windows})" if tally.windows else "",
            f"{tally.by_chance / tally.windows:.1%}" if tally.windows else "",
            _PUBLISHED_ACCURACY.get((tally.criterion, tally.score_at), ""),
        ]
        for tally in tallies
    ]
    header = ["Criterion", "Frame", "Right", "Chance", "Paper (CUAVE)"]
    return Table("Windowed accuracy: 2 s windows, one a second", header, rows)


def _claims(results: Reproduction) -> Table:
    powell, gacs, de = (_statistics(results.optimisers, name) for name in _PUBLISHED_COSTS)
    mic, ecc, on_silent, delta = (_leads(results.criteria, weights) for weights in _PUBLISHED_DIFFERENCES)
    detection = [
        max(one.ecc.speaking, one.ecc_on_silent.speaking) - max(one.ecc.silent, one.ecc_on_silent.silent)
        for one in results.criteria
    ]
    margins = (
        ("DE beats GACS on average", gacs[1] - de[1], "1 of 1"),
        ("GACS beats Powell on average", powell[1] - gacs[1], "1 of 1"),
        ("DE varies least", np.minimum(powell[2], gacs[2]) - de[2], "1 of 1"),
        ("The largest MI is the speaker's", np.array(detection), "5 of 5"),
        ("ECC separates better than MIC", ecc - mic, "4 of 5"),
        ("ΔI M1 exceeds ΔI M2", ecc - on_silent, "5 of 5"),
        ("ΔECC separates best", delta - np.maximum(mic, ecc), "5 of 5"),
    )
    rows = [
        [claim, *(str(kind.sum()) for kind in (margin > _TIE, abs(margin) <= _TIE, margin < -_TIE)), paper]
        for claim, margin, paper in margins
    ]
    return Table(
        "The paper's claims, counted in sequences", ["Claim", "Holds", "Tie", "Fails", "Paper"], rows
    )
