"""Whether long recordings of ten people yield about ten speakers.

    python benchmarks/speakers.py CLIPS [--minutes 10] [--keep FOLDER]

CLIPS holds clips of one person talking, and a clips.tsv with each one's `file`, `person`, `face` box and
`speech` spans. Ten of them are staged as edited television (framing and exposure change from shot to shot,
with cut-aways and two-shots), as a video call (tiles reshuffle, go dark, lag, and give way to a speaker
view), and as the call's sound alone. Each person has seconds of speech, so voices are easier than in life.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from commands import lipline, lipline_json

from lipline.core.arrays import Flags, Floats, Pixels
from lipline.core.faces.crops import cut_out_bgr, cut_out_image
from lipline.core.formats.table import Row, read_table
from lipline.core.media.decoding import Decoding
from lipline.core.media.probe import probe
from lipline.core.smoothing import runs
from lipline.core.span import FRAME_RATE, SAMPLE_RATE, SAMPLES_PER_FRAME, Span

PEOPLE, WIDTH, HEIGHT = 10, 640, 360
FACE, VIEW = 120, 400


@dataclass
class Person:
    name: str
    views: list[Pixels]
    sound: Floats
    speech: Flags


@dataclass
class Tile:
    person: int
    rect: tuple[int, int, int, int]
    face: float
    """Its height as a share of the tile's."""
    gain: float = 1.0
    lag: int = 0


def load(folder: Path, row: Row) -> Person:
    corners = np.array(row["face"].split(), float).reshape(2, 2)
    with (folder / row["file"]).open("rb") as file:
        info = probe(file)
        span = Span(0, min(info.duration_ms, 8000) // 40 * 40)
        with Decoding(file, info, pictures=span, sound=span) as decoding:
            views = []
            for picture in decoding.pictures():
                box = corners * picture.luma.shape[::-1]
                x, y = box.mean(axis=0)
                views.append(cut_out_bgr(picture, x, y, np.ptp(box[:, 1]) / FACE, VIEW, VIEW))
            sound = decoding.sound().reshape(-1, SAMPLES_PER_FRAME)[: len(views)]
    speech = np.zeros(len(views), bool)
    for part in row["speech"].split():
        speech[slice(*(round(float(edge) * FRAME_RATE) for edge in part.split("-")))] = True
    return Person(row["person"], views, 0.05 * sound / sound.std(), speech)


def converse(people: list[Person], frames: int, rng: np.random.Generator) -> tuple[Floats, Flags]:
    """Return each person's place in their clip, and whether they have the floor, in each frame."""
    places = 10 + np.sin(np.arange(frames) / 7)[:, None].repeat(PEOPLE, axis=1)
    floor, now = np.zeros((frames, PEOPLE), bool), 10
    while now < frames - 210:
        who = rng.integers(PEOPLE)
        length = rng.integers(35, len(people[who].views))
        first = rng.integers(0, len(people[who].views) - length + 1)
        places[now : now + length, who] = np.arange(first, first + length)
        places[now + length :, who] = first + length - 3 + np.sin(np.arange(frames - now - length) / 7)
        floor[now : now + length, who] = True
        now += length + rng.integers(6, 25)
    return places, floor


def edited(floor: Flags, rng: np.random.Generator) -> Iterator[list[Tile]]:
    now = 0
    while now < len(floor):
        length = int(rng.integers(15, 150))
        speaker, other = floor[now : now + length].sum(axis=0).argmax(), rng.integers(PEOPLE)
        shown = rng.choice(
            np.array([[speaker, speaker], [other, other], [speaker, other]]), p=[0.6, 0.2, 0.2]
        )
        width, gain = WIDTH // len(set(shown)), rng.uniform(0.8, 1.15)
        tiles = [
            Tile(who, (place * width, 0, width, HEIGHT), rng.uniform(0.15, 0.55), gain)
            for place, who in enumerate(dict.fromkeys(shown))
        ]
        yield from [tiles] * length
        now += length


def call(floor: Flags, rng: np.random.Generator) -> Iterator[list[Tile]]:
    lags, speaker, now = rng.integers(-6, 7, PEOPLE), 0, 0
    while True:
        order, is_gallery = rng.permutation(PEOPLE), rng.random() < 0.65
        gallery = [
            Tile(who, (place % 4 * 160, place // 4 * 120, 160, 120), 0.45, lag=lags[who])
            for place, who in enumerate(order)
            if rng.random() > 0.15
        ]
        for now in range(now + 1, now + int(rng.integers(250, 1000))):  # noqa: B020
            speaker = int(floor[now].argmax()) if now < len(floor) and floor[now].any() else speaker
            yield gallery if is_gallery else [Tile(speaker, (0, 0, WIDTH, HEIGHT), 0.45, lag=lags[speaker])]


def write(
    path: Path, people: list[Person], places: Floats, floor: Flags, shots: Iterator[list[Tile]] | None
) -> None:
    sound, lines = np.random.default_rng(0).normal(0, 0.001, (len(floor), SAMPLES_PER_FRAME)), []
    for person, at, own in zip(people, places.T.astype(int), floor.T, strict=True):
        sound[own] += person.sound[at[own]]
        for start, stop in runs(own & person.speech[at]):
            times = f"{start / FRAME_RATE:.2f} {(stop - start) / FRAME_RATE:.2f}"
            lines.append(f"SPEAKER {path.stem} 1 {times} <NA> <NA> {person.name} <NA> <NA>\n")
    path.with_suffix(".rttm").write_text("".join(lines))
    with av.open(path, "w") as output:
        audio = output.add_stream("aac", SAMPLE_RATE, layout="mono")
        if shots:
            video = output.add_stream("libx264", FRAME_RATE, {"preset": "superfast", "threads": "1"})
            video.codec_context.width, video.codec_context.height = WIDTH, HEIGHT
        for now, samples in enumerate(sound.astype(np.float32)):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, now * SAMPLES_PER_FRAME
            output.mux(audio.encode(frame))
            if shots:
                output.mux(
                    video.encode(av.VideoFrame.from_ndarray(draw(people, places, now, next(shots)), "bgr24"))
                )
        output.mux(audio.encode(None) + (video.encode(None) if shots else []))


def draw(people: list[Person], places: Floats, now: int, tiles: list[Tile]) -> Pixels:
    canvas = np.full((HEIGHT, WIDTH, 3), 20, np.uint8)
    for tile in tiles:
        x, y, width, height = tile.rect
        view = people[tile.person].views[
            round(places[np.clip(now + tile.lag, 0, len(places) - 1), tile.person])
        ]
        step = FACE / (tile.face * height)
        pixels = cut_out_image(view, VIEW / 2, VIEW / 2 + 0.05 * height * step, step, width, height)
        canvas[y : y + height, x : x + width] = cv2.convertScaleAbs(pixels, alpha=tile.gain)
    return canvas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--keep", type=Path, help="make the recordings here, or reuse those that are")
    args, rng = parser.parse_args(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        os.environ["LIPLINE_DB"] = f"{scratch}/lipline.db"
        if not (folder / "radio.m4a").exists():
            folder.mkdir(exist_ok=True)
            table = read_table(args.clips / "clips.tsv", ["file", "person", "face", "speech", "seconds"])
            rows = list({row["person"]: row for row in table if row.number("seconds") >= 4}.values())
            people = [load(args.clips, rows[index]) for index in rng.permutation(len(rows))[:PEOPLE]]
            places, floor = converse(people, round(args.minutes * 60 * FRAME_RATE), rng)
            for name, shots in (
                ("edited.mp4", edited(floor, rng)),
                ("call.mp4", call(floor, rng)),
                ("radio.m4a", None),
            ):
                write(folder / name, people, places, floor, shots)
        lipline("run", folder)
        print("| Recording | Speakers | Of whom talk | DER |\n|---|---|---|---|")
        for row in lipline_json("evaluate", folder)[:-1]:
            speakers = [
                own for own in lipline_json("stats", row["recording"]) if own["speaker"] != "unattributed"
            ]
            talking = sum(own["talk_s"] > 0 for own in speakers)
            print(f"| {row['recording']} | {len(speakers)} | {talking} | {row['der']} |")


if __name__ == "__main__":
    main()
