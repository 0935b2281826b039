"""Reading a user's list of files: a CSV manifest, or plain lines."""

import os
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import BinaryIO

from lipline.core.errors import InvalidInputError
from lipline.core.formats.table import Row, read_table
from lipline.db.locations import is_url, locate
from lipline.db.sources import Labels
from lipline.workers.submission import Given

_ALIASES = {
    **dict.fromkeys(("file", "filename", "file_name", "file_path", "filepath", "url", "video"), "path"),
    **dict.fromkeys(("external_id", "identifier"), "id"),
    **dict.fromkeys(("recorded", "recorded_on"), "date"),
    "tag": "tags",
}


def read_manifest(path: Path) -> list[Given]:
    """Return a manifest's rows, all checked before any is used. Paths count from the manifest's folder."""
    rows: dict[str, Given] = {}
    for row in read_table(path, required=("path",), aliases=_ALIASES):
        if not row["path"]:
            raise row.error("the path is empty")
        text = row["path"] if is_url(row["path"]) else str(path.parent / os.path.expanduser(row["path"]))  # noqa: PTH111
        tags = {tag.strip() for tag in re.split("[;,|\n]", row["tags"])} - {""}
        labels = Labels(row["id"] or None, _date(row), tuple(sorted(tags)))
        try:
            given = Given(text, labels)
        except InvalidInputError as error:
            raise row.error(str(error)) from error
        if rows.setdefault(locate(text), given).labels != labels:
            raise row.error("this file is listed above with another id, date or tags")
    return list(rows.values())


def read_lines(file: BinaryIO) -> Iterator[Given]:
    """Yield a path for each line, or for each piece of what ``find -print0`` writes."""
    for line in file:
        for piece in re.split(b"[\0\r\n]", line.removeprefix(b"\xef\xbb\xbf")):
            text = os.fsdecode(piece)
            if tidied := text.strip().strip('"'):
                yield Given(text if text == tidied or os.path.lexists(text) else tidied)


def _date(row: Row) -> date | None:
    if not (text := row["date"]):
        return None
    try:
        if found := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T].*)?|(\d{4})(\d\d)(\d\d)", text):
            return date(*(int(part) for part in found.groups() if part))
        if found := re.fullmatch(
            r"(\d\d?)\.(\d\d?)\.(\d{4})", text
        ):  # With dots, the day always comes first.
            return date(*map(int, reversed(found.groups())))
    except ValueError as error:
        raise row.error(f"{text!r} is not a date: {error}") from error
    raise row.error(f"write the date {text!r} as YYYY-MM-DD, so that day and month cannot be confused")
