"""Looking at one recording's results."""

from pathlib import Path
from typing import Any

import click

from lipline.cli.options import FILE, force_option, listing_options, part_of, part_options

_PLOTTED_MS = 10_000


@click.command()
@click.argument("recordings", metavar="RECORDING...", nargs=-1, required=True)
@part_options
@click.option("--all", "everyone", is_flag=True, help="Give every speaker a lane, however little they say.")
@click.option("--json", "as_json", is_flag=True, help="Print what `export --format json` writes.")
def timeline(
    recordings: tuple[str, ...], from_ms: int | None, to_ms: int | None, everyone: bool, as_json: bool
) -> None:
    """Draw who speaks when in a recording.

    RECORDING is a path, a file name, its stem, or an id from `lipline status`.

    Example: lipline timeline debate.mp4 --from 10:00 --to 15:00
    """
    import sys

    from lipline.cli.problems import Problems
    from lipline.cli.summary import USUAL_LANES, print_timeline
    from lipline.core.formats.data_files import write_json
    from lipline.db.archive.exporting import read_document
    from lipline.db.database import open_database
    from lipline.db.lookup import find_recording

    if as_json and (from_ms, to_ms) != (None, None):
        raise click.UsageError(
            "--json prints all of a recording; `lipline turns --json` takes --from and --to"
        )
    database, problems = open_database(), Problems()
    for index, recording in enumerate(recordings):
        with problems.noted():
            with database.read() as session:
                document = read_document(session, find_recording(session, recording), "json")
            if as_json:
                write_json(sys.stdout, document)
            else:
                part = part_of(from_ms, to_ms, document.timeline.recording.duration_ms)
                click.echo(nl=index > problems.count)
                print_timeline(document.timeline, lanes=None if everyone else USUAL_LANES, part=part)
    problems.exit()


@click.command()
@click.argument("recording")
@part_options
@listing_options
def windows(recording: str, from_ms: int | None, to_ms: int | None, **options: Any) -> None:
    """List the stored result of each optimisation: one face in one window.

    MI is the mutual information of mouth and sound, in bits. The offset is how much later the sound is.

    Example: lipline windows debate.mp4 --json
    """
    from lipline.cli.evidence import WINDOW_COLUMNS, WINDOW_TABLE, window_row
    from lipline.cli.listing import Listing
    from lipline.db.archive.reading import read_timeline
    from lipline.db.archive.windows import read_windows
    from lipline.db.database import open_database
    from lipline.db.lookup import find_recording

    with open_database().read() as session:
        found = read_timeline(session, find_recording(session, recording))
        scores = read_windows(session, found, part_of(from_ms, to_ms, found.recording.duration_ms))
    empty = "No windows: a window is scored only where it shows a face."
    Listing(**options).write(map(window_row, scores), WINDOW_COLUMNS, WINDOW_TABLE, empty=empty)


@click.command()
@click.argument("recording")
@click.argument("time")
@click.option("--plot", type=FILE, help="Also draw the seconds around it, to a .png or .svg file.")
@force_option
def explain(recording: str, time: str, plot: Path | None, force: bool) -> None:
    """Show the evidence for who speaks at one TIME of a recording.

    Example: lipline explain debate.mp4 12:03.5
    """
    from lipline.cli.evidence import print_explanation
    from lipline.core.formats.clock import parse_time
    from lipline.db.archive.reading import read_recording
    from lipline.db.database import open_database
    from lipline.db.lookup import find_recording

    database, time_ms = open_database(), parse_time(time)
    with database.read() as session:
        found = read_recording(session, find_recording(session, recording))
        print_explanation(session, found.id, time_ms)
    if plot:
        from lipline.web.drawings import save_plot

        part = part_of(max(time_ms - _PLOTTED_MS, 0), time_ms + _PLOTTED_MS, found.duration_ms)
        save_plot(database, found.id, plot, part, force=force, mark_ms=time_ms)


COMMANDS = [timeline, windows, explain]
