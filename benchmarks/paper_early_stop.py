"""Count the decisions that the default early stop changes, against the paper's full budgets.

    python benchmarks/paper_early_stop.py VIDEO_OR_FOLDER... [--optimizer de] [--criterion ecc]

Each video needs its STEM.faces.csv beside it. A full search with another seed is the yardstick: what that
changes is the search's own chance, not the stop's doing.
"""

import argparse
from pathlib import Path

from lipline.core.media.discovery import find_recordings
from lipline.core.paper.decision import scored_frame, winners
from lipline.core.paper.options import PaperOptions
from lipline.core.paper.reproduction.footage import load_footage
from lipline.core.paper.scoring import score_window


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--optimizer", default="de")
    parser.add_argument("--criterion", default="ecc")
    arguments = parser.parse_args()
    searches = {"full budget": (True, 0), "early stop": (False, 0), "full budget, another seed": (True, 1)}
    decisions: dict[str, list[list[int]]] = {name: [] for name in searches}
    evaluations = dict.fromkeys(searches, 0)
    truth = []
    for footage in map(load_footage, find_recordings(arguments.paths)):
        for window, mouths in footage.windows.items():
            truth.append([int(footage.speakers[scored_frame(window, "centre")])])
            for name, (full, seed) in searches.items():
                options = PaperOptions(
                    criterion=arguments.criterion, optimizer=arguments.optimizer, full_budget=full
                )
                scores = score_window(window, mouths, footage.soundtrack, options, seed)
                decisions[name].append(winners(scores))
                evaluations[name] += sum(score.evaluations for score in scores)
    print(f"{len(truth)} windows, {sum(speaker != [-1] for speaker in truth)} with one known speaker")
    for name, decided in decisions.items():
        changed = sum(ours != full for ours, full in zip(decided, decisions["full budget"], strict=True))
        right = sum(ours == speaker for ours, speaker in zip(decided, truth, strict=True))
        share = evaluations[name] / evaluations["full budget"]
        print(f"{name}: {share:.0%} of the evaluations, {changed} decisions changed, {right} right")


if __name__ == "__main__":
    main()
