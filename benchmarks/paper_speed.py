"""Time the paper's full DE budget on 2 s windows, against SciPy's DE over a NumPy objective.

    python benchmarks/paper_speed.py VIDEO_OR_FOLDER... [--windows 8]

Each video needs its STEM.faces.csv beside it. Both searches start from the same 125 points, run 500
generations of rand/1/bin with F 0.5 and CR 1, and are given each frame's video density ready-made.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

from lipline.core.threads import use_one_thread

use_one_thread()

import numpy as np  # noqa: E402
from scipy.optimize import differential_evolution  # noqa: E402
from scipy.special import entr, ndtr  # noqa: E402

from lipline.core.arrays import Floats  # noqa: E402
from lipline.core.media.discovery import find_recordings  # noqa: E402
from lipline.core.optimisers.differential import evolve  # noqa: E402
from lipline.core.optimisers.population import quantised_start  # noqa: E402
from lipline.core.paper.criteria import Pairing, ecc  # noqa: E402
from lipline.core.paper.decision import scored_frame  # noqa: E402
from lipline.core.paper.information import CELLS  # noqa: E402
from lipline.core.paper.reproduction.footage import load_footage  # noqa: E402


def numpy_objective(pairing: Pairing) -> Callable[[Floats], float]:
    cepstra = pairing.cepstra.astype(float)
    video = pairing.densities[:, pairing.densities.max(axis=0) > 1e-7] / len(cepstra)
    video_nats = entr(video.sum(axis=0)).sum()
    factor = (4 / (3 * len(cepstra))) ** 0.2 / 0.6745
    shares = np.linspace(0, 1, CELLS + 1)
    shares[[0, -1]] = -np.inf, np.inf

    def objective(weights: Floats) -> float:
        # ECC does not depend on the weights' scale, so they need no normalising here.
        feature = cepstra @ weights
        sigma = factor * np.median(np.abs(feature - np.median(feature)))
        edges = feature.min() + shares * np.ptp(feature)
        joint = np.diff(ndtr((edges - feature[:, np.newaxis]) / sigma)).T @ video
        audio_nats = entr(joint.sum(axis=1)).sum()
        return float(-(audio_nats + video_nats - entr(joint).sum()) / audio_nats)

    return objective


def speaking_windows(paths: list[Path]) -> list[Pairing]:
    return [
        footage.soundtrack.pair(mouths[speaker])
        for footage in map(load_footage, find_recordings(paths))
        for window, mouths in footage.windows.items()
        if (speaker := int(footage.speakers[scored_frame(window, "centre")])) in mouths
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--windows", type=int, default=8)
    arguments = parser.parse_args()
    found = speaking_windows(arguments.paths)
    evolve(ecc(found[0]), found[0].n_weights, generations=1)

    print("window  lipline s  SciPy s  lipline ECC  SciPy ECC")
    rows = []
    for seed, pairing in enumerate(found[:: max(len(found) // arguments.windows, 1)][: arguments.windows]):
        objective, genes = numpy_objective(pairing), pairing.n_weights
        started = time.process_time()
        ours = evolve(ecc(pairing), genes, seed)
        between = time.process_time()
        theirs = differential_evolution(
            objective,
            [(0, 1)] * genes,
            strategy="rand1bin",
            init=quantised_start(genes, genes),
            maxiter=500,
            mutation=0.5,
            recombination=1,
            tol=0,
            atol=-1,
            polish=False,
            updating="deferred",
            vectorized=False,
            seed=seed,
        )
        assert theirs.nfev == ours.evaluations, "the budgets differ"
        rows.append((between - started, time.process_time() - between, -objective(ours.weights), -theirs.fun))
        print("{:6}  {:9.3f}  {:7.2f}  {:11.4f}  {:9.4f}".format(seed + 1, *rows[-1]), flush=True)
    our_s, their_s, our_ecc, their_ecc = np.mean(rows, axis=0)
    print(f"{1e6 * our_s / ours.evaluations:.2f} µs an evaluation, {their_s / our_s:.0f} times SciPy's speed")
    print(f"mean ECC {our_ecc:.4f}, {our_ecc / their_ecc:.1%} of SciPy's")


if __name__ == "__main__":
    main()
