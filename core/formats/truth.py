"""Readers for the files that results are scored against: RTTM, UEM and face labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lipline.core.errors import InvalidInputError
from lipline.core.formats.table import Row, read_table
from lipline.core.formats.text import open_text, parse_number
from lipline.core.span import Span

UNKNOWN, SILENT, SPEAKING = -1, 0, 1
"""A face's labels, where they are laid out frame by frame."""
_CORNERS = ("x1", "y1", "x2", "y2")
# A face at the picture's edge may reach past it, but a box in pixels or percent goes much further.
_CORNER_RANGE = (-1.0, 2.0)
_FLAGS = {"true": True, "yes": True, "false": False, "no": False, "": None}
# The kinds of RTTM line that are not turns.
_OTHER_RTTM_TYPES = {
    *("SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH"),
    *("FILLER", "EDIT", "IP", "SU", "CB", "A/P"),
}


@dataclass(frozen=True, slots=True, order=True)
class TrueTurn:
    span: Span
    speaker: str


@dataclass(frozen=True, slots=True)
class FaceLabel:
    """One face at one instant."""

    time_ms: int
    speaker: str
    box: tuple[float, float, float, float]
    """x1, y1, x2, y2, from 0 to 1 in the upright picture."""
    speaking: bool | None
    """None where the label was left blank."""


def read_rttm(path: Path) -> dict[str, list[TrueTurn]]:
    """Return each file id's turns, in order of time. Turns shorter than a millisecond are dropped."""
    turns: dict[str, list[TrueTurn]] = {}
    for place, fields in _split_lines(path):
        if fields[0].upper() in _OTHER_RTTM_TYPES:
            continue
        if fields[0].upper() != "SPEAKER":
            raise InvalidInputError(f"{place}: an RTTM line starts with SPEAKER, got {fields[0][:40]!r}")
        if not 8 <= len(fields) <= 10:
            raise InvalidInputError(
                f"{place}: an RTTM line has 10 fields, got {len(fields)}; ids and names cannot hold spaces"
            )
        start_s = _seconds(fields[3], f"{place}: the onset")
        end_s = start_s + _seconds(fields[4], f"{place}: the duration")
        of_file = turns.setdefault(fields[1], [])
        if round(start_s * 1000) < round(end_s * 1000):
            of_file.append(TrueTurn(Span(round(start_s * 1000), round(end_s * 1000)), fields[7]))
    return {file_id: sorted(of_file) for file_id, of_file in turns.items()}


def read_uem(path: Path) -> dict[str, list[Span]]:
    """Return each file id's regions to score, in order of time."""
    regions: dict[str, list[Span]] = {}
    for place, fields in _split_lines(path):
        if len(fields) != 4:
            raise InvalidInputError(
                f"{place}: a UEM line is 'file channel start end', got {len(fields)} fields"
            )
        start_ms = round(_seconds(fields[2], f"{place}: the start") * 1000)
        end_ms = round(_seconds(fields[3], f"{place}: the end") * 1000)
        if end_ms <= start_ms:
            raise InvalidInputError(f"{place}: the end, {fields[3]}, is not after the start, {fields[2]}")
        regions.setdefault(fields[0], []).append(Span(start_ms, end_ms))
    return {file_id: sorted(spans) for file_id, spans in regions.items()}


def read_face_labels(path: Path) -> list[FaceLabel]:
    """Return the rows of a table with the columns time_s, speaker, x1, y1, x2, y2 and speaking."""
    rows = read_table(path, ("time_s", "speaker", *_CORNERS, "speaking"), {"time": "time_s"})
    return [
        FaceLabel(
            round(_seconds(row["time_s"], f"{row.place}: time_s") * 1000),
            row["speaker"],
            _box(row),
            _speaking(row),
        )
        for row in rows
    ]


def _split_lines(path: Path) -> Iterator[tuple[str, list[str]]]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if (fields := line.split()) and not fields[0].startswith((";;", "#")):
                yield f"{path}, line {number}", fields


def _seconds(text: str, what: str) -> float:
    seconds = parse_number(text, what)
    if not 0 <= seconds < 1e9:
        raise InvalidInputError(f"{what} must be a time in seconds, 0 or more, got {text!r}")
    return seconds


def _box(row: Row) -> tuple[float, float, float, float]:
    x1, y1, x2, y2 = map(row.number, _CORNERS)
    low, high = _CORNER_RANGE
    if not (low <= x1 < x2 <= high and low <= y1 < y2 <= high):
        raise row.error(f"a box has x1 < x2 and y1 < y2, all from 0 to 1, got {(x1, y1, x2, y2)}")
    return x1, y1, x2, y2


def _speaking(row: Row) -> bool | None:
    if (word := row["speaking"].casefold()) in _FLAGS:
        return _FLAGS[word]
    if (number := row.number("speaking")) not in (0, 1):
        raise row.error(f"speaking must be 1, 0 or blank, got {row['speaking']!r}")
    return bool(number)
