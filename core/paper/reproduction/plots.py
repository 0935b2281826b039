"""The paper's figures 4, 5 and 7."""

import io
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from lipline.core.paper.reproduction.experiments import CriterionResults, OptimiserRuns, Reproduction


def draw_plots(results: Reproduction) -> Iterator[tuple[str, bytes]]:
    """Yield the names and contents of weights.png, convergence.png and information.png."""
    figures = {
        "weights": _weights(results.optimisers[0]),
        "convergence": _convergence(results.optimisers[0]),
        "information": _information(results.criteria),
    }
    for name, figure in figures.items():
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=130)
        yield f"{name}.png", image.getvalue()


def _figure(title: str, width: float = 8) -> Figure:
    figure = Figure(figsize=(width, 6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure


def _weights(sequence: OptimiserRuns) -> Figure:
    figure = _figure(f"Fig. 4: the weights that each run found, {sequence.sequence}")
    for axes, name in zip(figure.subplots(2, sharex=True, sharey=True), ("Powell", "DE"), strict=True):
        weights = np.array([run.weights for run in sequence.runs[name]])
        coefficients = np.arange(1, weights.shape[1] + 1)
        axes.plot(coefficients, weights.T, "o", color="C0", alpha=0.4)
        axes.plot(coefficients, weights.mean(axis=0), color="black", label="mean")
        axes.set(title=name, ylabel="weight", xticks=coefficients)
        axes.legend()
    figure.supxlabel("MFCC")
    return figure


def _convergence(sequence: OptimiserRuns) -> Figure:
    figure = _figure(f"Fig. 5: the best cost of each run, {sequence.sequence}")
    for axes, name in zip(figure.subplots(2, sharex=True, sharey=True), ("GACS", "DE"), strict=True):
        axes.plot(np.transpose([run.history for run in sequence.runs[name]]), linewidth=1)
        axes.set(title=name, ylabel="−ECC")
    figure.supxlabel("generation")
    return figure


def _information(criteria: list[CriterionResults]) -> Figure:
    figure = _figure("Fig. 7: each mouth's MI under ECC weights", width=min(max(8, 0.4 * len(criteria)), 100))
    axes, places = figure.subplots(), np.arange(len(criteria))
    bars = (
        ("speaking mouth, its own weights", "#08519c", [one.ecc.speaking for one in criteria]),
        ("speaking mouth, the other's", "#9ecae1", [one.ecc_on_silent.speaking for one in criteria]),
        ("silent mouth, its own weights", "#d94801", [one.ecc_on_silent.silent for one in criteria]),
        ("silent mouth, the other's", "#fdae6b", [one.ecc.silent for one in criteria]),
    )
    for index, (label, colour, bits) in enumerate(bars):
        axes.bar(places + 0.2 * index - 0.3, bits, width=0.2, color=colour, label=label)
    names = [one.sequence for one in criteria]
    axes.set_xticks(places, names, rotation=60, ha="right", rotation_mode="anchor", parse_math=False)
    axes.set_ylabel("mutual information (bits)")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
