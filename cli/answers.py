"""The bodies of ``turns``, ``appearances`` and ``stats``."""

from typing import Any

from lipline.cli.listing import Column, Listing, number_column, text_column, time_column
from lipline.core.formats import rows
from lipline.db.archive.queries import (
    Filter,
    list_appearances,
    list_speakers,
    list_turns,
    named_filter,
    stream,
)
from lipline.db.archive.totals import bridge_pauses
from lipline.db.database import Database, open_database

_OWNER = (text_column("recording"), text_column("speaker"))
_TIMED = (*_OWNER, time_column("start"), time_column("end"), time_column("length"))
_TIMECODE = text_column("timecode", "start_timecode")
_TURNS = (
    *_TIMED,
    number_column("confidence", spec=".2f"),
    Column("basis", lambda row: row["basis"] + (", corrected" if row["corrected"] else "")),
    _TIMECODE,
)
_STATS = (
    *(*_OWNER, time_column("talk"), time_column("on screen", "screen_s")),
    *(number_column("turns"), time_column("overlap")),
)


def read_filter(database: Database, options: dict[str, Any]) -> Filter:
    options["recordings"] += options.pop("recording")
    with database.read() as session:
        return named_filter(session, **options)


def print_turns(options: dict[str, Any], limit: int | None) -> None:
    listing, database = Listing.taken_from(options), open_database()
    turns = stream(database, list_turns, read_filter(database, options), limit)
    listing.write(map(rows.turn_row, turns), rows.TURN_COLUMNS, _TURNS, empty="No turn fits.")


def print_appearances(options: dict[str, Any], limit: int | None) -> None:
    listing, database = Listing.taken_from(options), open_database()
    seen = stream(database, list_appearances, read_filter(database, options), limit)
    table = (*_TIMED, time_column("talk"), _TIMECODE)
    listing.write(map(rows.appearance_row, seen), rows.APPEARANCE_COLUMNS, table, empty="No appearance fits.")


def print_stats(options: dict[str, Any], limit: int | None, pause_ms: int | None) -> None:
    listing, database = Listing.taken_from(options), open_database()
    speakers = stream(database, list_speakers, read_filter(database, options), limit)
    if pause_ms is not None:
        speakers = bridge_pauses(database, speakers, pause_ms)
    listing.write(map(rows.speaker_row, speakers), rows.SPEAKER_COLUMNS, _STATS, empty="No speaker fits.")
