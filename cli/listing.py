"""Printing rows as a table, CSV or JSON, while they are still being fetched."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, TextIO

import click

from lipline.cli.options import style_of
from lipline.core.archive.names import counted, printable
from lipline.core.formats.clock import fine_clock
from lipline.core.formats.rows import Cells
from lipline.core.formats.table import BYTE_ORDER_MARK, write_table

_ROWS_MEASURED = 1000
_encode = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True, slots=True)
class Column:
    """A column of the table that people read. One that is blank all the way down is left out."""

    heading: str
    cell: Callable[[Cells], object]
    is_number: bool = False


def text_column(heading: str, key: str | None = None) -> Column:
    return Column(heading, lambda row: row[key or heading])


def number_column(heading: str, key: str | None = None, spec: str = "") -> Column:
    return Column(
        heading, lambda row: None if row[key or heading] is None else format(row[key or heading], spec), True
    )


def time_column(heading: str, key: str | None = None) -> Column:
    return Column(heading, lambda row: fine_clock(round(row[key or f"{heading}_s"] * 1000)), True)


@dataclass(frozen=True, slots=True)
class Listing:
    """How the user asked for rows to be written."""

    style: str | None = None
    csv: bool = False
    json: bool = False
    jsonl: bool = False
    out: Path | None = None
    force: bool = False

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "Listing":
        return cls(**{field.name: options.pop(field.name) for field in fields(cls)})

    def write(
        self, rows: Iterable[Cells], columns: Sequence[str], table: Sequence[Column], *, empty: str
    ) -> None:
        style = self._style()
        if self.out is None:
            _write(sys.stdout, style, rows, columns, table, empty)
            return
        from lipline.core.formats.saving import saving_text

        tally = count()
        rows = (row for row, _ in zip(rows, tally, strict=False))
        with saving_text(self.out, force=self.force) as file:
            file.write(BYTE_ORDER_MARK if style == "csv" else "")
            _write(file, style, rows, columns, table, empty)
        click.echo(f"Wrote {counted(next(tally), 'row')} to {click.format_filename(self.out)}", err=True)

    def _style(self) -> str:
        flags = {"csv": self.csv, "json": self.json, "jsonl": self.jsonl}
        asked = {style for style, is_set in flags.items() if is_set or style == self.style}
        asked |= {"table"} if self.style == "table" else set()
        if len(asked) > 1:
            raise click.UsageError(f"choose one format, not {' and '.join(sorted(asked))}")
        style = asked.pop() if asked else style_of(self.out, [*flags, "txt"])
        return style if style in flags else "table"


def _write(
    file: TextIO,
    style: str,
    rows: Iterable[Cells],
    columns: Sequence[str],
    table: Sequence[Column],
    empty: str,
) -> None:
    if style == "csv":
        write_table(file, columns, ([_flat(row[column]) for column in columns] for row in rows))
    elif style == "jsonl":
        file.writelines(f"{_encode(row)}\n" for row in rows)
    elif style == "json":
        write_json_list(file, rows)
    elif not print_table(file, rows, table):
        click.echo(empty, err=True)


def write_json_list(file: TextIO, rows: Iterable[Cells]) -> None:
    """Write an object a line, as the rows come."""
    file.write("[")
    file.writelines(f"{',' if index else ''}\n{_encode(row)}" for index, row in enumerate(rows))
    file.write("\n]\n")


def _flat(cell: object) -> object:
    return _encode(cell) if isinstance(cell, list | dict) else cell


def print_table(file: TextIO, rows: Iterable[Cells], table: Sequence[Column]) -> bool:
    """Align the rows under their headings, and say whether there were any."""

    def texts(row: Cells) -> list[str]:
        return ["" if (cell := column.cell(row)) is None else printable(str(cell)) for column in table]

    lines = map(texts, rows)
    opening = list(islice(lines, _ROWS_MEASURED))
    if not opening:
        return False
    is_whole = len(opening) < _ROWS_MEASURED
    shown = [index for index in range(len(table)) if not is_whole or any(line[index] for line in opening)]
    opening.insert(0, [column.heading for column in table])
    widths = {index: max(_width(line[index]) for line in opening) for index in shown}
    for line in chain(opening, lines):
        cells = []
        for index, width in widths.items():
            padding = " " * (width - _width(line[index]))
            cells.append(padding + line[index] if table[index].is_number else line[index] + padding)
        file.write("  ".join(cells).rstrip() + "\n")
    return True


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
