"""Opening a user's text file, and reading the numbers in it, with errors that name the place."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from lipline.core.errors import InvalidInputError, LimitError, MissingFileError
from lipline.core.media.discovery import RECORDING_SUFFIXES

MAX_TEXT_BYTES = 500_000_000


@contextmanager
def open_text(path: Path, *, save_as: str = "UTF-8") -> Iterator[TextIO]:
    """Open a UTF-8 file. Any kind of line end ends a line, and is read as a line feed."""
    if path.suffix.lower() in RECORDING_SUFFIXES:
        raise InvalidInputError(f"{path} is a recording, where a text file is needed")
    try:
        file = path.open(encoding="utf-8-sig")
    except OSError as error:
        raise MissingFileError(f"{path}: {error.strerror}") from error
    with file:
        if os.fstat(file.fileno()).st_size > MAX_TEXT_BYTES:
            raise LimitError(f"{path}: text files may have up to {MAX_TEXT_BYTES // 10**6} MB")
        try:
            yield file
        except UnicodeDecodeError as error:
            raise InvalidInputError(f"{path}: not UTF-8 text; save it again as {save_as}") from error


def parse_number(text: str, what: str) -> float:
    """Return a finite number written with a decimal point or comma. ``what`` opens the error's message."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InvalidInputError(f"{what} must be a number, got {text!r}")
    return number
