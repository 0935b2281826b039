"""The speed table and, with --accuracy, the accuracy table. Needs ffmpeg, and the machine to itself.

    python benchmarks/speed.py REFERENCE [--models FOLDER] [--keep FOLDER] [--accuracy DATA [--fit FOLDER]]

REFERENCE is ten minutes of 720p25 H.264. The other inputs are made from it: at 1080p and 360p, looped to 100
minutes, and cut into ten-second files. --models holds the full set-up's face models.
"""

import argparse
import os
import statistics
import sys
import tempfile
from itertools import count
from pathlib import Path
from unittest.mock import patch

from accuracy import print_accuracy
from commands import LIPLINE, Cost, lipline, timed

EXAMPLE, EXAMPLE_S = Path(__file__).parents[1] / "examples" / "two_speakers.mp4", 20
ROWS = ("basic", "full", "sizes", "long", "many", "paper", "start")
FFMPEG = ("ffmpeg", "-v", "error", "-nostdin")


class Bench:
    def __init__(self, reference: Path, inputs: Path, scratch: Path) -> None:
        self.reference, self.inputs = reference, inputs
        self._databases = (scratch / f"{number}.db" for number in count())
        self.peak_mb = 0.0

    def run(self, *words: object) -> Cost:
        os.environ["LIPLINE_DB"] = str(next(self._databases))
        cost = lipline("run", "--jobs", 1, *words)
        self.peak_mb = max(self.peak_mb, cost.peak_mb)
        return cost

    def over_decoding(self, video: Path) -> tuple[float, Cost]:
        """The floor is taken before and after, since the machine's pace wanders."""
        decode = (*FFMPEG, "-threads", 1, "-i", video, "-f", "null", "-")
        before, cost, after = timed(*decode), self.run(video), timed(*decode)
        return 2 * cost.cpu_s / (before.cpu_s + after.cpu_s), cost

    def made(self, name: str, *recipe: object) -> Path:
        if not (path := self.inputs / name).exists():
            timed(*FFMPEG, *recipe, path)
        return path

    def resized(self, height: int, rate: str) -> Path:
        scaling = (
            "-vf",
            f"scale=-2:{height}",
            "-preset",
            "veryfast",
            "-b:v",
            rate,
            "-g",
            125,
            "-c:a",
            "copy",
        )
        return self.made(f"{height}p.mp4", "-i", self.reference, "-t", 300, *scaling)

    def looped(self, seconds: int) -> Path:
        return self.made(
            f"{seconds}s.mp4", "-stream_loop", -1, "-i", self.reference, "-t", seconds, "-c", "copy"
        )

    def pieces(self) -> list[Path]:
        """Each has a title of its own, or lipline would know a repeat and skip it."""
        if not (self.inputs / "cut-000.mp4").exists():
            cutting = ("-c", "copy", "-f", "segment", "-segment_time", 10, "-reset_timestamps", 1)
            timed(*FFMPEG, "-i", self.looped(2000), *cutting, self.inputs / "cut-%03d.mp4")
        cuts = sorted(self.inputs.glob("cut-*.mp4"))
        return [
            self.made(f"piece-{c.name}", "-i", c, "-c", "copy", "-metadata", f"title={c.stem}") for c in cuts
        ]


def row(measure: str, value: float, digits: int = 2) -> None:
    print(f"| {measure} | {value:.{digits}f} |", flush=True)


def print_starts(bench: Bench) -> None:
    commands = [
        (sys.executable, "-c", "import sqlalchemy.orm"),
        *((*LIPLINE, w) for w in ("--help", "status", "turns")),
    ]
    walls = [bench.run(EXAMPLE).wall_s for _ in range(3)]
    rounds = [[timed(*command).wall_s for command in commands] for _ in range(9)]
    floor, *others = map(statistics.median, zip(*rounds, strict=True))
    for command, wall_s in zip(commands[1:], others, strict=True):
        row(f"`{command[-1]}`, over importing SQLAlchemy's ORM", wall_s / floor)
    row("A warm run of the example, over its length", statistics.median(walls) / EXAMPLE_S)


def print_speed(bench: Bench, rows: list[str], models: Path | None) -> None:
    print("| Measure | Value |\n|---|--:|")
    for method in ("sync", "paper"):  # Compiles the kernels.
        bench.run(EXAMPLE, "--method", method)
    if {"basic", "long", "paper"} & set(rows):
        ratio, basic = bench.over_decoding(bench.reference)
        row("CPU over decoding: 720p, basic", ratio)
        row("CPU seconds for a minute of that", basic.cpu_s / 10, 1)
    if "full" in rows and models:
        with patch.dict(os.environ, LIPLINE_MODELS=str(models), LIPLINE_SETUP="full"):
            row("CPU over decoding: 720p, full", bench.over_decoding(bench.reference)[0])
    if "paper" in rows:
        row(
            "`--method paper`, over the default",
            bench.run(bench.reference, "--method", "paper").cpu_s / basic.cpu_s,
        )
    if "sizes" in rows:
        for height, rate in (1080, "5M"), (360, "700k"):
            row(f"CPU over decoding: {height}p, basic", bench.over_decoding(bench.resized(height, rate))[0])
    if "long" in rows:
        row(
            "Cost a minute at 100 minutes, over that at 10",
            bench.run(bench.looped(6000)).cpu_s / 10 / basic.cpu_s,
        )
    if "many" in rows:
        pieces = bench.pieces()
        many, one = bench.run(*pieces), bench.run(bench.looped(2000))
        row(f"{len(pieces)} ten-second files, over one file as long", many.cpu_s / one.cpu_s)
    if "start" in rows:
        print_starts(bench)
    row("Peak memory of any process above, MB", bench.peak_mb, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--keep", type=Path, help="make the inputs here, or reuse those that are")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--accuracy", type=Path, metavar="DATA")
    parser.add_argument("--fit", type=Path)
    args = parser.parse_args()
    os.environ["LIPLINE_SETUP"] = "basic"
    with tempfile.TemporaryDirectory() as scratch:
        (inputs := args.keep or Path(scratch)).mkdir(exist_ok=True)
        print_speed(Bench(args.reference, inputs, Path(scratch)), args.only, args.models)
    if args.accuracy:
        print()
        print_accuracy(args.accuracy, args.fit)


if __name__ == "__main__":
    main()
