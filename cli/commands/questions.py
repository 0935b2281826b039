"""Questions across the archive."""

from collections.abc import Callable
from typing import Any

import click

from lipline.cli.options import listing_options, part_options, scope_options, time_option, together

_timed_options: Callable[[Any], Any] = together(
    part_options,
    time_option("--min-length", "min_length_ms", help="At least this long."),
    time_option("--max-length", "max_length_ms", help="At most this long."),
    click.option(
        "--with", "with_people", multiple=True, metavar="PERSON", help="While they are in the picture."
    ),
    click.option("--without", "without_people", multiple=True, metavar="PERSON", help="While they are not."),
)
_limit_option = click.option("--limit", type=click.IntRange(1), help="Stop after this many rows.")
_speaking_option = click.option(
    "--speaking/--silent", default=None, help="Only those with speech, or without."
)


@click.command()
@scope_options
@_timed_options
@click.option("--min-confidence", type=click.FloatRange(0, 1), help="At least this sure.")
@click.option("--max-confidence", type=click.FloatRange(0, 1), help="At most this sure: the doubtful ones.")
@click.option("--on-screen/--off-screen", default=None, help="Only those seen speaking, or heard off screen.")
@_limit_option
@listing_options
def turns(limit: int | None, **options: Any) -> None:
    """List who speaks when, in any recording.

    Example: lipline turns --person "Ada Lovelace" --min-length 10 --with "Charles Babbage"
    """
    from lipline.cli.answers import print_turns

    print_turns(options, limit)


@click.command()
@scope_options
@_timed_options
@_speaking_option
@_limit_option
@listing_options
def appearances(limit: int | None, **options: Any) -> None:
    """List who is on screen when, speaking or not.

    Example: lipline appearances --person "Ada Lovelace" --silent --min-length 5
    """
    from lipline.cli.answers import print_appearances

    print_appearances(options, limit)


@click.command()
@scope_options
@_speaking_option
@time_option("--pause", "pause_ms", help="Count a speaker's pauses up to this long as talk, within one turn.")
@_limit_option
@listing_options
def stats(limit: int | None, pause_ms: int | None, **options: Any) -> None:
    """Total each speaker of each recording: talk time, screen time, turns and overlap.

    People who are only seen have a row, and so has unattributed speech. Talk time is the length of the
    turns: the short pauses within a turn count, and those between turns do not, unless --pause says so.
    Overlap is the talk time in which someone else speaks too, and counts for each of them.

    Example: lipline stats --tag news --since 2024-01-01 --out news.csv
    """
    from lipline.cli.answers import print_stats

    print_stats(options, limit, pause_ms)


COMMANDS = [turns, appearances, stats]
