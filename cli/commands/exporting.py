"""Writing results for other programs."""

from pathlib import Path

import click

from lipline.cli.options import FILE, force_option, style_of

_FORMATS = ("rttm", "uem", "faces", "json", "csv", "vtt", "srt", "eaf", "textgrid", "otio")


@click.command()
@click.argument("recordings", metavar="[RECORDING]...", nargs=-1)
@click.option(
    "--format",
    "formats",
    type=click.Choice(_FORMATS, case_sensitive=False),
    multiple=True,
    required=True,
    help="May be given more than once.",
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default=".", help="The folder to write to."
)
@force_option
def export(recordings: tuple[str, ...], formats: tuple[str, ...], out: Path, force: bool) -> None:
    """Write one file for each recording (by default, all), named after its stem.

    Earlier exports are brought up to date. Any other file of the same name is kept, as is an export that
    has been edited.

    Example: lipline export --format rttm --out results
    """
    from lipline.cli.problems import Problems
    from lipline.core.archive.names import counted
    from lipline.core.errors import LiplineError
    from lipline.db.archive.exporting import export_recordings
    from lipline.db.database import open_database
    from lipline.db.lookup import find_file

    database, problems = open_database(), Problems()
    chosen: dict[int, str] = {}
    with database.read() as session:
        for recording in recordings:
            with problems.noted():
                chosen.setdefault(*find_file(session, recording))
    written = 0
    for result in export_recordings(database, formats, out, chosen if recordings else None, force=force):
        if isinstance(result, LiplineError):
            problems.note(result)
        else:
            written += 1
    if written:
        click.echo(f"Wrote {counted(written, 'file')} to {click.format_filename(out)}")
    elif not problems.count:
        click.echo("Nothing to export: no recording is finished.", err=True)
    problems.exit()


@click.command()
@click.argument("recording")
@click.argument("file", type=FILE)
@click.option("--out", type=FILE, help="Write to this file, not to the terminal.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["json", "srt", "vtt", "txt"], case_sensitive=False),
    help="By default, that of the ending of --out, or else the transcript's own.",
)
@force_option
def transcript(recording: str, file: Path, out: Path | None, style: str | None, force: bool) -> None:
    """Put speakers' names on a transcript: Whisper or WhisperX JSON, SRT or WebVTT.

    Where the transcript times its words, each word gets its own speaker.

    Example: lipline transcript debate.mp4 debate.json --out named.vtt
    """
    import sys

    from lipline.core.formats.saving import saving_text
    from lipline.core.formats.transcripts import STYLES, name_transcript
    from lipline.db.archive.reading import read_timeline
    from lipline.db.database import open_database
    from lipline.db.lookup import find_recording

    with open_database().read() as session:
        timeline = read_timeline(session, find_recording(session, recording))
    named = name_transcript(file, timeline, style or style_of(out, STYLES))
    if out is None:
        sys.stdout.write(named)
    else:
        with saving_text(out, force=force) as saved:
            saved.write(named)
        click.echo(f"Wrote {click.format_filename(out)}", err=True)


COMMANDS = [export, transcript]
