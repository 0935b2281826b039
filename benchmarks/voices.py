"""How well voices are told apart with no picture, in many casts of one to eight people.

    python benchmarks/voices.py FOLDER PATTERN... [--casts 6] [--minutes 4]

Each pattern matches the sound files of one person, at any depth under the folder. They are joined into turns,
and none repeats until all have been used. One cast says little, since two like voices decide its figure.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
from commands import lipline, lipline_json
from scipy.io import wavfile

from lipline.core.arrays import Floats
from lipline.core.media.decoding import Decoding
from lipline.core.media.probe import probe
from lipline.core.span import SAMPLE_RATE, Span

SIZES = 1, 2, 4, 8
MEAN_TURN_S = 8


@cache
def utterance(path: Path) -> Floats:
    """Return a file's sound at a usual level, without the quiet at its ends."""
    with path.open("rb") as file:
        info = probe(file)
        with Decoding(file, info, pictures=None, sound=Span(0, info.duration_ms)) as decoding:
            samples = decoding.sound()
    loud = np.flatnonzero(np.abs(samples) > 0.05 * np.abs(samples).max())
    samples = samples[loud[0] : loud[-1] + 1]
    return 0.05 * samples / samples.std()


def stage(path: Path, cast: list[Iterator[Path]], minutes: float, rng: np.random.Generator) -> None:
    sound, lines, now = np.zeros(round(minutes * 60 * SAMPLE_RATE), np.float32), [], 0
    shares = rng.dirichlet([3] * len(cast))
    while now < len(sound):
        who, start = rng.choice(len(cast), p=shares), now
        due = start + rng.exponential(MEAN_TURN_S) * SAMPLE_RATE
        while now < min(due, len(sound)):
            samples = utterance(next(cast[who]))[: len(sound) - now]
            sound[now : now + len(samples)] = samples
            stop = now + len(samples)
            now = stop + round(rng.uniform(0.02, 0.15) * SAMPLE_RATE)
        times = f"{start / SAMPLE_RATE:.2f} {(stop - start) / SAMPLE_RATE:.2f}"
        lines.append(f"SPEAKER {path.stem} 1 {times} <NA> <NA> voice_{who} <NA> <NA>\n")
        now += round(rng.uniform(0.1, 0.8) * SAMPLE_RATE)
    wavfile.write(path, SAMPLE_RATE, sound + rng.normal(0, 0.001, len(sound)).astype(np.float32))
    path.with_suffix(".rttm").write_text("".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("patterns", nargs="+")
    parser.add_argument("--casts", type=int, default=6, help="of each size")
    parser.add_argument("--minutes", type=float, default=4)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    people = [sorted(args.folder.rglob(pattern)) for pattern in args.patterns]
    if len(people) < max(SIZES) or not all(people):
        parser.error(f"give at least {max(SIZES)} patterns, each of which matches some files")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LIPLINE_DB"] = f"{scratch}/lipline.db"
        print("| People | Speakers found | Confused | In the worst cast |\n|--:|---|--:|--:|")
        for size in SIZES:
            (folder := Path(scratch, str(size))).mkdir()
            for number in range(args.casts):
                cast = [cycle(rng.permutation(people[who])) for who in rng.permutation(len(people))[:size]]
                stage(folder / f"cast_{size}_{number}.wav", cast, args.minutes, rng)
            lipline("run", folder)
            *each, whole = lipline_json("evaluate", folder)
            found = sorted(
                sum(row["speaker"] != "unattributed" for row in lipline_json("stats", own["recording"]))
                for own in each
            )
            worst = max(own["confused"] for own in each)
            print(f"| {size} | {', '.join(map(str, found))} | {whole['confused']} | {worst} |", flush=True)


if __name__ == "__main__":
    main()
