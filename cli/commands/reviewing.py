"""Checking results against the picture."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lipline.cli.options import FILE, force_option, part_of, part_options

if TYPE_CHECKING:
    from lipline.core.span import Span
    from lipline.db.database import Database


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8750, show_default=True, help="0 takes any free one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token.")
@click.option(
    "--token",
    envvar="LIPLINE_TOKEN",
    show_envvar=True,
    help="A secret of 16 characters or more that visitors must give. Other users can see a command line.",
)
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="A host name that visitors may use, such as a proxy's. Needs a token.",
)
@click.option(
    "--open/--no-open", "opens", default=None, help="Open a browser. By default, when run from a desktop."
)
def serve(port: int, host: str, token: str | None, names: tuple[str, ...], opens: bool | None) -> None:
    """Open the review page: watch recordings, name people and correct turns.

    Example: lipline serve --port 8080
    """
    import gc
    import os
    import sys
    import threading
    import webbrowser
    from contextlib import suppress

    from lipline.db.database import open_database
    from lipline.web.access import Access
    from lipline.web.server import Server, address_of, listen

    access = Access(host, token, names)
    database = open_database()
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        server, address = Server(database, access), address_of(listener)
        gc.freeze()  # The collector would otherwise stall a request now and then, to walk the libraries.
        click.echo(f"Reviewing {database} at {address} (Ctrl-C stops)")
        # Without a desktop, a text browser would take the terminal over.
        has_desktop = sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))
        if opens or (opens is None and has_desktop and sys.stdout.isatty()):
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([listener])


@click.command()
@click.argument("recording")
@click.option("--out", type=FILE, help="A .png or .svg file. By default, STEM.png.")
@part_options
@force_option
def plot(recording: str, out: Path | None, from_ms: int | None, to_ms: int | None, force: bool) -> None:
    """Draw a recording's timeline and evidence as PNG or SVG.

    Example: lipline plot debate.mp4 --from 10:00 --to 15:00 --out debate.svg
    """
    from lipline.web.drawings import save_plot

    database, recording_id, stem, part = _chosen(recording, from_ms, to_ms)
    out = out or Path(f"{stem}.png")
    save_plot(database, recording_id, out, part, force=force)
    click.echo(f"Wrote {click.format_filename(out)}")


@click.command()
@click.argument("recording")
@click.option("--out", type=FILE, help="An .mp4, .mov or .mkv file. By default, STEM.speakers.mp4.")
@part_options
@force_option
def render(recording: str, out: Path | None, from_ms: int | None, to_ms: int | None, force: bool) -> None:
    """Write a recording's video with boxes and names drawn on it, and its sound.

    Example: lipline render debate.mp4 --to 2:00 --out opening.mp4
    """
    from rich.console import Console
    from rich.progress import Progress

    from lipline.core.media.discovery import RENDER_MARK, is_recording_name
    from lipline.web.drawings import save_video

    database, recording_id, stem, part = _chosen(recording, from_ms, to_ms)
    out = out or Path(f"{stem}{RENDER_MARK}.mp4")
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Rendering", total=1)

        def progress(share: float) -> None:
            bar.update(task, completed=share)

        save_video(database, recording_id, out, part, force=force, progress=progress)
    click.echo(f"Wrote {click.format_filename(out)}")
    if is_recording_name(out.name):
        ending = f"{RENDER_MARK}{out.suffix}"
        click.echo(f"A run of its folder will analyse it, unless its name ends in {ending}.", err=True)


def _chosen(recording: str, from_ms: int | None, to_ms: int | None) -> tuple["Database", int, str, "Span"]:
    from lipline.core.formats.exports import stem_of
    from lipline.db.archive.reading import read_recording
    from lipline.db.database import open_database
    from lipline.db.lookup import find_file

    database = open_database()
    with database.read() as session:
        recording_id, name = find_file(session, recording)
        duration_ms = read_recording(session, recording_id).duration_ms
    return database, recording_id, stem_of(name), part_of(from_ms, to_ms, duration_ms)


COMMANDS = [serve, plot, render]
