"""CSV files: read as people save or type them, and written so that spreadsheets keep text as text."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from lipline.core.errors import InvalidInputError
from lipline.core.formats.text import open_text, parse_number

BYTE_ORDER_MARK = "\ufeff"
"""Without one at the start of a CSV file, Excel misreads every letter outside ASCII."""

_SEPARATORS = ",;\t|"
_LINES_SEARCHED_FOR_HEADER = 50
# Apostrophes are matched too, so that a text that really starts with '= comes back unchanged.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@dataclass(frozen=True, slots=True)
class Row:
    """One row of a table. ``row["name"]`` is that column's text, or "" if there is none."""

    place: str
    """The file and line, for messages."""
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        return parse_number(self[column], f"{self.place}: {column}")

    def error(self, problem: str) -> InvalidInputError:
        """Return an error to raise, which names this row."""
        return InvalidInputError(f"{self.place}: {problem}")


def read_table(
    path: Path, required: Collection[str], aliases: Mapping[str, str] | None = None
) -> Iterator[Row]:
    """Yield the rows under the first line that names all the ``required`` columns.

    Whatever is above that line is passed over, as are empty rows. Commas, semicolons, tabs or bars may
    separate cells. Column names are compared as lower-case words joined by underscores, so "Time (s)"
    is ``time_s``; ``aliases`` maps other names, in that form, to ours.
    """
    with open_text(path, save_as="UTF-8 (in a spreadsheet, as 'CSV UTF-8')") as file:
        opening = list(islice(file, _LINES_SEARCHED_FOR_HEADER))
        header_line, separator, columns = _find_header(path, opening, required, aliases or {})
        reader = csv.reader(
            chain(opening[header_line:], file),
            delimiter=separator,
            skipinitialspace=len(columns) > 1,
            strict=True,
        )
        place = f"{path}, line {header_line + 1}"
        try:
            for cells in reader:
                if len(columns) == 1:  # Nothing to separate, so a comma belongs to the text.
                    cells = [separator.join(cells).rstrip(separator)]
                cells = [cell.strip() for cell in cells]
                if any(cells[len(columns) :]):
                    raise InvalidInputError(
                        f"{place}: {len(cells)} cells under a header of {len(columns)}; "
                        f"put double quotes around text that holds {separator!r}"
                    )
                if any(cells) and not cells[0].startswith("```"):
                    named = zip(columns, map(_unguard, cells), strict=False)
                    yield Row(place, {column: cell for column, cell in named if column})
                place = f"{path}, line {header_line + reader.line_num + 1}"
        except csv.Error as error:
            raise InvalidInputError(f"{place}: a double quote is misplaced or unclosed ({error})") from error


def _find_header(
    path: Path, lines: list[str], required: Collection[str], aliases: Mapping[str, str]
) -> tuple[int, str, list[str]]:
    """Return the header's line number, its separator and its columns."""
    fewest_missing = list(required)
    for number, line in enumerate(lines, 1):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
            words = ("_".join(re.findall(r"[^\W_]+", cell.casefold())) for cell in cells)
            columns = [aliases.get(word, word) for word in words]
            missing = [column for column in required if column not in columns]
            if not missing:
                if twice := [column for column in columns if column and columns.count(column) > 1]:
                    raise InvalidInputError(f"{path}, line {number}: two columns are named {twice[0]}")
                return number, separator, columns
            fewest_missing = min(fewest_missing, missing, key=len)
    if not any(line.strip() for line in lines):
        raise InvalidInputError(f"{path}: the file is empty")
    raise InvalidInputError(
        f"{path}: no column is named {' or '.join(fewest_missing)}; the header needs {', '.join(required)}"
    )


def write_table(file: TextIO, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write CSV to a file opened with ``newline=""``. Text that could run as a formula gets an apostrophe."""
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def guard(text: str) -> str:
    """Return text in the form that a spreadsheet will not run."""
    return f"'{text}" if _FORMULA.match(text) else text


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
