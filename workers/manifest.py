"""Reading a user's list of files: a CSV manifest, or plain lines."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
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
# With dots the day always comes first. With slashes it depends on the country.
_DATE_FORMS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%B %d, %Y",
    "%b %d, %Y",
)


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
    day = re.sub(r"[ T]\d\d?:\d\d.*", "", text)
    day = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", day)
    for form in _DATE_FORMS:
        with suppress(ValueError):
            return datetime.strptime(day, form).date()
    raise row.error(f"{text!r} is not a date, or its day and month could be confused: write YYYY-MM-DD")
