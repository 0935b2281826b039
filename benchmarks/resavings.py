"""Re-save labelled scenes in the ways that archives hold video, and score each way against the original.

    python benchmarks/resavings.py --scorer score.py SCENE.mp4...

A scene is a file of 25 frames a second with SCENE.rttm and SCENE.faces.csv beside it. The scorer is called as
`score.py TRUTH OUTPUT --json`, and gives `f1` and `der` for each group of names that share a prefix.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.media import Clip, join, read_clip, resave

Saver = Callable[[Path, Clip], object]
TOLERANCE = 3
PORTRAIT_SHARE = (9 / 16) ** 2
"""How much of a portrait picture's height a landscape scene takes."""


def plain(path: Path, clip: Clip, **form: Any) -> Path:
    return Path(resave(path, clip=clip, **form))


def sized(path: Path, clip: Clip, *, across: float, down: float, **form: Any) -> Path:
    width, height = clip.size
    return plain(path, clip, size=(round(width * across / 2) * 2, round(height * down / 2) * 2), **form)


def halves(path: Path, clip: Clip, *, scale: float = 1, clock_start_s: int = 0) -> Path:
    """Save two transport streams and join them. Both streams of the first end together, every 0.16 s."""
    cut_s = round(round(clip.seconds / 2 / 0.16) * 0.16, 2)
    form: dict[str, Any] = {"audio_codec": "ac3"}
    first = plain(path.with_name(".first.ts"), clip, seconds=cut_s, **form)
    form |= {"start_s": cut_s, "seconds": round(clip.seconds - cut_s, 2), "clock_start_s": clock_start_s}
    return Path(
        join(path, first, sized(path.with_name(".second.ts"), clip, across=scale, down=scale, **form))
    )


PORTRAIT = ("pad=iw:iw*16/9:0:(oh-ih)/2",)
WAYS: dict[str, tuple[str, Saver]] = {
    "re-encoded": ("mp4", plain),
    "10 fps": ("mp4", partial(plain, rate=10)),
    "23.976 fps": ("mp4", partial(plain, rate=Fraction(24000, 1001))),
    "29.97 fps": ("mp4", partial(plain, rate=Fraction(30000, 1001))),
    "50 fps, repeated frames": ("mp4", partial(plain, rate=50)),
    "variable rate": ("mp4", partial(plain, rate=30, variable_rate=True)),
    "interlaced MPEG-2": (
        "mxf",
        partial(plain, interlaced=True, video_codec="mpeg2video", audio_codec="pcm_s24le"),
    ),
    "late clock": ("mkv", partial(plain, clock_start_s=3600)),
    "clock wraps": ("ts", partial(plain, clock_start_s=2**33 // 90_000 - 5)),
    "clock jumps": ("ts", partial(halves, clock_start_s=5000)),
    "picture starts late": ("mp4", partial(plain, video_from_s=0.2)),
    "hole in the sound": ("mkv", partial(plain, audio_hole_s=(4, 4.2))),
    "rotation flag": ("mp4", partial(plain, rotation=90)),
    "anamorphic": ("mp4", partial(sized, across=0.75, down=1, pixel_aspect=Fraction(4, 3))),
    "10-bit": ("mov", partial(plain, pixel_format="yuv422p10le")),
    "4K": ("mp4", partial(sized, across=3, down=3, video_options={"preset": "ultrafast"})),
    "portrait": ("mp4", partial(sized, across=0.75, down=0.75 / PORTRAIT_SHARE, filters=PORTRAIT)),
    "size change": ("ts", partial(halves, scale=0.5)),
    "second track": ("mkv", partial(plain, wiring=((0, 0), (1, 1)))),
    "5.1": ("mp4", partial(plain, wiring=((0, 0, 1, 0, 0, 0),), audio_codec="ac3")),
    "8 kHz": ("mov", partial(plain, sample_rate=8000, audio_codec="pcm_mulaw")),
    "one side reversed": ("mp4", partial(plain, wiring=((1, -1),))),
    "40 dB down": ("mov", partial(plain, wiring=((0.01,),), audio_codec="pcm_s16le")),
    "clipped": ("mov", partial(plain, wiring=((10,),), audio_codec="pcm_s16le")),
    "no index": ("webm", partial(plain, video_codec="libvpx", audio_codec="libopus", seekable=False)),
    "AVI with B-frames": ("avi", partial(plain, audio_codec="libmp3lame")),
}


def copy_truth(scene: Path, stem: Path, height_share: float) -> None:
    shutil.copyfile(scene.with_suffix(".rttm"), f"{stem}.rttm")
    with scene.with_suffix(".faces.csv").open() as source, Path(f"{stem}.faces.csv").open("w") as target:
        reader = csv.DictReader(source)
        writer = csv.DictWriter(target, reader.fieldnames or [])
        writer.writeheader()
        for row in reader:
            writer.writerow(row | {y: 0.5 + (float(row[y]) - 0.5) * height_share for y in ("y1", "y2")})


def save_all(scenes: list[Path], ways: list[str], folder: Path) -> None:
    """Write each scene in each way, with its truth. Files that are there already are kept."""
    for scene in scenes:
        for way in ways:
            stem = folder / f"{way}_{scene.stem}"
            suffix, save = WAYS.get(way, ("mp4", None))
            path = Path(f"{stem}.{suffix}")
            if not path.exists():
                save(path, read_clip(scene)) if save else shutil.copyfile(scene, path)
            copy_truth(scene, stem, PORTRAIT_SHARE if way == "portrait" else 1)


def score(folder: Path, scorer: Path, jobs: int) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        run = partial(
            subprocess.run, env=os.environ | {"LIPLINE_DB": f"{scratch}/db"}, stdout=subprocess.PIPE
        )
        lipline = [sys.executable, "-m", "lipline.cli"]
        run([*lipline, "run", "--jobs", str(jobs), folder], check=True)
        run([*lipline, "export", "--format", "rttm", "--format", "faces", "--out", scratch], check=True)
        return dict(json.loads(run([sys.executable, scorer, folder, scratch, "--json"], check=True).stdout))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scenes", type=Path, nargs="+")
    parser.add_argument("--scorer", type=Path, required=True)
    parser.add_argument("--way", action="append", choices=WAYS, help="only this way; may be repeated")
    parser.add_argument("--keep", type=Path, help="a folder for the re-saved files, to use them again")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    ways = ["original", *(arguments.way or WAYS)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        save_all(arguments.scenes, ways, folder)
        scores = score(folder, arguments.scorer, arguments.jobs)
    print("| Saved as | F1 | Change | DER | Change | |\n|---|--:|--:|--:|--:|---|")
    for way in ways:
        f1, der = scores[way]["f1"], scores[way]["der"]
        f1_change, der_change = f1 - scores["original"]["f1"], der - scores["original"]["der"]
        verdict = f"over {TOLERANCE} points worse" if max(-f1_change, der_change) > TOLERANCE else ""
        print(f"| {way} | {f1:.1f} | {f1_change:+.1f} | {der:.1f} | {der_change:+.1f} | {verdict} |")


if __name__ == "__main__":
    main()
