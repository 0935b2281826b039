"""Re-save labelled scenes in the ways that archives hold video, and score each way against the original.

    python benchmarks/resavings.py SCENE.mp4...

A scene is a file of 25 frames a second with SCENE.rttm and SCENE.faces.csv beside it.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from commands import lipline

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from lipline.core.evaluation.tally import Tally
from lipline.core.evaluation.truths import Truth
from lipline.core.formats.truth import FaceLabel, read_face_labels, read_rttm
from lipline.db.database import open_database
from lipline.db.evaluating import evaluate_recording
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


def saved(scene: Path, way: str, folder: Path) -> Path:
    """Return the scene as saved in one way. A file that is there already is kept."""
    suffix, save = WAYS.get(way, ("mp4", None))
    if not (path := folder / f"{way}_{scene.stem}.{suffix}").exists():
        save(path, read_clip(scene)) if save else shutil.copyfile(scene, path)
    return path


def truth_of(scene: Path, way: str) -> Truth:
    [turns] = read_rttm(scene.with_suffix(".rttm")).values()
    faces = read_face_labels(scene.with_suffix(".faces.csv"))
    return Truth(turns, faces=list(map(in_portrait, faces)) if way == "portrait" else faces)


def in_portrait(face: FaceLabel) -> FaceLabel:
    x1, y1, x2, y2 = face.box
    top, bottom = (0.5 + (y - 0.5) * PORTRAIT_SHARE for y in (y1, y2))
    return replace(face, box=(x1, top, x2, bottom))


def score(scenes: list[Path], ways: list[str], folder: Path, jobs: int) -> dict[str, dict[str, Any]]:
    """Return each way's figures over all the scenes, as `lipline evaluate` counts them."""
    files = {(way, scene): saved(scene, way, folder) for way in ways for scene in scenes}
    lipline("run", "--jobs", jobs, *files.values())
    tallies = {way: Tally() for way in ways}
    with closing(open_database()) as database:
        for (way, scene), path in files.items():
            tallies[way].add(evaluate_recording(database, str(path), truth_of(scene, way)))
    return {way: tally.figures() for way, tally in tallies.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scenes", type=Path, nargs="+")
    parser.add_argument("--way", action="append", choices=WAYS, help="only this way; may be repeated")
    parser.add_argument("--keep", type=Path, help="a folder for the re-saved files, to use them again")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    ways = ["original", *(arguments.way or WAYS)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        os.environ["LIPLINE_DB"] = f"{scratch}/lipline.db"
        scores = score(arguments.scenes, ways, folder, arguments.jobs)
    print("| Saved as | F1 | Change | DER | Change | |\n|---|--:|--:|--:|--:|---|")
    for way in ways:
        f1, der = scores[way]["f1"], scores[way]["der"]
        f1_change, der_change = f1 - scores["original"]["f1"], der - scores["original"]["der"]
        verdict = f"over {TOLERANCE} points worse" if max(-f1_change, der_change) > TOLERANCE else ""
        print(f"| {way} | {f1:.1f} | {f1_change:+.1f} | {der:.1f} | {der_change:+.1f} | {verdict} |")


if __name__ == "__main__":
    main()
