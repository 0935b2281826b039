"""Scoring lipline against a user's truth, and fitting it to their footage."""

from pathlib import Path
from typing import Any

import click

from lipline.cli.options import listing_options, time_option

_FIGURES = ("der", "missed", "false_alarm", "confused", "f1", "false", "average_precision")


@click.command()
@click.argument("truth", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--recording", help="The recording that the truth is of, if its name does not say.")
@time_option("--collar", "collar_ms", help="Leave this much on each side of a true boundary unscored [0.25].")
@click.option("--calibration", is_flag=True, help="Show how often each stated chance came true instead.")
@listing_options
def evaluate(
    truth: tuple[Path, ...], recording: str | None, collar_ms: int | None, calibration: bool, **options: Any
) -> None:
    """Score finished recordings against RTTM, UEM and NAME.faces.csv files, or folders of them.

    Turns give the diarization error rate and its parts; face labels give F1, the share of silent faces
    that were called speaking, and average precision. All are percentages.

    Example: lipline evaluate debate.rttm debate.uem
    """
    from lipline.cli.listing import Listing, number_column, text_column
    from lipline.cli.problems import Problems
    from lipline.core.errors import InvalidInputError
    from lipline.core.evaluation.tally import Tally
    from lipline.core.evaluation.truths import read_truths
    from lipline.db.database import open_database
    from lipline.db.evaluating import evaluate_recording, exported_ids

    database, problems = open_database(), Problems()
    truths = read_truths(truth, problems.note)
    if recording and len(truths) > 1:
        raise InvalidInputError(f"--recording takes the truth of one recording, got {', '.join(truths)}")
    with database.read() as session:
        exported = exported_ids(session)
    rows, total = [], Tally()
    for name, own in truths.items():
        name = recording or name
        with problems.noted():
            tally = evaluate_recording(database, exported.get(name, name), own, collar_ms)
            rows.append({"recording": name, **tally.figures()})
            total.add(tally)
    listing, empty = Listing.taken_from(options), "Nothing was scored."
    if calibration:
        table = [text_column("of"), text_column("band"), *map(number_column, ("amount", "stated", "true"))]
        listing.write(total.calibration(), [column.heading for column in table], table, empty=empty)
    else:
        rows += [{"recording": "all", **total.figures()}] * (len(rows) > 1)
        table = [text_column("recording"), *map(number_column, _FIGURES)]
        listing.write(rows, ["recording", *_FIGURES], table, empty=empty)
    problems.exit()


@click.command()
@click.argument("footage", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A model folder."
)
@click.option("--steps", type=click.IntRange(20), default=1500, show_default=True, help="Of training.")
@click.option(
    "--scenes", type=click.IntRange(4), default=150, show_default=True, help="Staged for each fold."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--force", is_flag=True, help="Replace an earlier fit in that folder.")
def fit(footage: tuple[Path, ...], out: Path, steps: int, scenes: int, seed: int, force: bool) -> None:
    """Fit the mouth, sound and weighing models to your own footage. Needs the `fit` extra.

    FOOTAGE is videos or folders: clips in which one person talks on camera, and any other videos that have
    their face labels beside them as NAME.faces.csv. Set LIPLINE_MODELS to the folder to use the result.

    Example: lipline fit clips labelled --out my-models
    """
    import importlib.util

    from rich.console import Console
    from rich.progress import Progress

    from lipline.cli.problems import Problems
    from lipline.core.errors import InvalidInputError
    from lipline.core.media.discovery import find_recordings
    from lipline.core.models import MOUTH, choose_setup
    from lipline.workers.toolkits import wanted_setup

    if not all(map(importlib.util.find_spec, ("torch", "onnx"))):
        raise InvalidInputError("fitting needs PyTorch and onnx: install lipline with its `fit` extra")
    if (out / MOUTH.names[0]).exists() and not force:
        raise InvalidInputError(f"{out} already holds a fit; --force replaces it")
    try:
        (out / "held-out").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInputError(f"{out} cannot be written to: {error.strerror}") from error

    from lipline.core.fitting import pipeline
    from lipline.core.fitting.footage import load_footage

    setup, problems, videos = choose_setup(wanted_setup()), Problems(), []
    effort = pipeline.Effort(steps, scenes, seed)
    with Progress(console=Console(stderr=True), transient=True) as bars:
        for path in bars.track(sorted(set(find_recordings(footage))), description="Reading"):
            with problems.noted():
                videos.append(load_footage(path, setup))
        task = bars.add_task("Fitting", total=effort.units)
        record = pipeline.fit(videos, out, effort, lambda: bars.advance(task))
    click.echo(f"Fitted on {record['minutes']} minutes. To use it, set LIPLINE_MODELS={out}")
    if record["labelled_videos"]:
        click.echo(f"Cross-validated on the labelled videos: {record['cross_validated']}")
    problems.exit()


COMMANDS = [evaluate, fit]
