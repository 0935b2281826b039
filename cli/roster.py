"""People as a table."""

from lipline.cli.listing import Column, number_column, text_column, time_column
from lipline.core.formats.rows import Cells

_SPEAKERS_SHOWN = 3


def _speakers(row: Cells) -> str:
    listed = [
        f"{one['recording']}:{one['speaker']}" if row["name"] is None else one["recording"]
        for one in row["speakers"]
    ]
    more = len(listed) - _SPEAKERS_SHOWN
    return ", ".join(listed[:_SPEAKERS_SHOWN]) + (f" and {more} more" if more > 0 else "")


PERSON_TABLE = (
    *(number_column("id"), text_column("name"), time_column("talk"), time_column("on screen", "screen_s")),
    *(number_column("recordings"), Column("in", _speakers)),
)
