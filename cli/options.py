"""Options and argument types that the archive's commands share."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from lipline.core.errors import InvalidInputError

if TYPE_CHECKING:
    from lipline.core.span import Span

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(dir_okay=False, path_type=Path)


def _milliseconds(text: str) -> int:
    from lipline.core.formats.clock import parse_time

    try:
        return parse_time(text)
    except InvalidInputError as error:
        raise ValueError(str(error)) from error


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ValueError(f"a date is written as YYYY-MM-DD, got {text!r}") from None


def time_option(*names: str, help: str) -> Callable[[Command], Command]:
    """An option that is typed as seconds or H:MM:SS, and received in milliseconds."""
    return click.option(*names, type=_milliseconds, metavar="TIME", help=help)


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def part_of(from_ms: int | None, to_ms: int | None, duration_ms: int) -> "Span":
    """Return the part of a recording that --from and --to select."""
    from lipline.core.span import Span

    start_ms, end_ms = from_ms or 0, duration_ms if to_ms is None else min(to_ms, duration_ms)
    if start_ms >= end_ms:
        raise InvalidInputError(
            f"--from must come before --to and the recording's end, at {duration_ms / 1000} s"
        )
    return Span(start_ms, end_ms)


def style_of(out: Path | None, styles: Sequence[str]) -> str | None:
    """Return the format that the ending of --out asks for, if it has one."""
    ending = out.suffix[1:].lower() if out else ""
    if ending and ending not in styles:
        endings = ", ".join(f".{style}" for style in styles)
        raise click.BadParameter(f"cannot write .{ending}; choose one of {endings}", param_hint="--out")
    return ending or None


files_argument = click.argument("files", nargs=-1, metavar="[FILE...]")
force_option = click.option("--force", is_flag=True, help="Replace a file even if it is not lipline's own.")
part_options: Callable[[Any], Any] = together(
    time_option("--from", "from_ms", help="From this time in the recording: seconds, M:SS or H:MM:SS."),
    time_option("--to", "to_ms", help="Up to this time in the recording."),
)
scope_options: Callable[[Any], Any] = together(
    click.argument("recordings", metavar="[RECORDING]...", nargs=-1),
    click.option(
        "--recording", multiple=True, metavar="RECORDING", help="The same as giving it as an argument."
    ),
    click.option(
        "--person",
        "people",
        multiple=True,
        metavar="PERSON",
        help="A name, an id, RECORDING:SPEAKER or `unattributed`. Repeat it for any of several.",
    ),
    click.option(
        "--tag", "tags", multiple=True, help="In recordings with this tag. Repeat it for all of several."
    ),
    click.option("--since", type=_day, metavar="DATE", help="In recordings dated this day or later."),
    click.option("--until", type=_day, metavar="DATE", help="In recordings dated this day or earlier."),
)
"""Their values are read by ``answers.read_filter``."""
listing_options: Callable[[Any], Any] = together(
    click.option(
        "--format",
        "style",
        type=click.Choice(["table", "csv", "json", "jsonl"], case_sensitive=False),
        help="A table (the default), CSV, one JSON list, or JSON lines.",
    ),
    click.option("--csv", is_flag=True, help="Short for --format csv."),
    click.option("--json", is_flag=True, help="Short for --format json."),
    click.option("--jsonl", is_flag=True, help="Short for --format jsonl."),
    click.option(
        "--out", type=FILE, help="Write to this file, in the format of its ending. CSV then suits Excel."
    ),
    force_option,
)
"""Their values are the fields of ``listing.Listing``."""
