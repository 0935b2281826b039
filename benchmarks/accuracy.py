"""The accuracy table, through the commands that users call.

    python benchmarks/accuracy.py DATA [--fit FOLDER]

DATA/scenes holds videos named KIND_N with their truth, and DATA/conversations real footage with face labels.
The shipped models were fitted on those conversations, so that row needs --fit: the output of `lipline fit`,
whose held-out models are each run on the files that they never saw. LIPLINE_SETUP chooses the set-up.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from unittest.mock import patch

from commands import lipline, lipline_json


def print_row(name: str, truth: Iterable[Path]) -> None:
    figures = lipline_json("evaluate", *truth)[-1]
    cells = [figures[key] for key in ("f1", "false", "average_precision", "der")]
    print(
        "| " + " | ".join([name, *("" if cell is None else str(cell) for cell in cells)]) + " |", flush=True
    )


def run_held_out(conversations: Path, fit: Path, scratch: Path) -> None:
    others = list(Path(folder).glob("face_*")) if (folder := os.environ.get("LIPLINE_MODELS")) else []
    for fold, names in enumerate(json.loads((fit / "lipline-fit.json").read_text())["held_out"]):
        (models := scratch / f"models-{fold}").mkdir()
        for file in [*(fit / "held-out" / str(fold)).iterdir(), *others]:
            (models / file.name).symlink_to(file.absolute())
        with patch.dict(os.environ, LIPLINE_MODELS=str(models)):
            lipline("run", *(conversations / name for name in names))


def print_accuracy(data: Path, fit: Path | None) -> None:
    scenes, conversations = data / "scenes", data / "conversations"
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, LIPLINE_DB=f"{scratch}/lipline.db"):
        lipline("run", scenes)
        print("| Footage | F1 | False | Average precision | DER |\n|---|--:|--:|--:|--:|")
        for kind in sorted({file.name.partition("_")[0] for file in scenes.glob("*.rttm")}):
            print_row(kind, [*scenes.glob(f"{kind}_*.rttm"), *scenes.glob(f"{kind}_*.faces.csv")])
        print_row("all scenes", [scenes])
        curves = {"scenes": lipline_json("evaluate", scenes, "--calibration")}
        if fit:
            run_held_out(conversations, fit, Path(scratch))
            print_row("conversations, cross-validated", [conversations])
            curves["conversations"] = lipline_json("evaluate", conversations, "--calibration")
    print("\n| Footage | Figure | Band | Amount | Stated | True |\n|---|---|---|--:|--:|--:|")
    for name, rows in curves.items():
        for row in rows:
            print("| " + " | ".join(map(str, [name, *row.values()])) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", type=Path)
    args = parser.parse_args()
    print_accuracy(args.data, args.fit)
