"""The export formats, and the names of their files."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TextIO

from lipline.core.errors import InvalidInputError
from lipline.core.formats import annotation, data_files, editing, scoring_files, subtitles
from lipline.core.formats.document import Document


@dataclass(frozen=True, slots=True)
class Format:
    suffix: str
    media_type: str
    write: Callable[[TextIO, Document], None]
    """Takes a UTF-8 file opened with ``newline=""``."""


FORMATS = {
    "rttm": Format(".rttm", "text/plain", scoring_files.write_rttm),
    "uem": Format(".uem", "text/plain", scoring_files.write_uem),
    "faces": Format(".faces.csv", "text/csv", data_files.write_faces),
    "json": Format(".json", "application/json", data_files.write_json),
    "csv": Format(".csv", "text/csv", data_files.write_csv),
    "vtt": Format(".vtt", "text/vtt", subtitles.write_vtt),
    "srt": Format(".srt", "application/x-subrip", subtitles.write_srt),
    "eaf": Format(".eaf", "application/xml", annotation.write_eaf),
    "textgrid": Format(".TextGrid", "text/plain", annotation.write_textgrid),
    "otio": Format(".otio", "application/json", editing.write_otio),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise InvalidInputError(f"no export format is called {name!r}; there are {', '.join(FORMATS)}")
    return FORMATS[name]


def stem_of(name: str) -> str:
    return PurePosixPath(re.sub(r"[/\x00]", "_", name)).stem or "recording"


def unique_stems(names: Mapping[int, str]) -> dict[int, str]:
    """Return a stem for each recording, given their names by id.

    Of those that share one, the lowest id keeps it and the others get ``-ID``, so that a new recording
    never changes the name of an earlier export.
    """
    stems = {recording_id: stem_of(names[recording_id]) for recording_id in sorted(names)}
    keepers = {
        _as_file_systems_compare(stems[recording_id]): recording_id for recording_id in reversed(stems)
    }
    for recording_id in stems:
        while keepers.setdefault(_as_file_systems_compare(stems[recording_id]), recording_id) != recording_id:
            stems[recording_id] += f"-{recording_id}"
    return stems


def _as_file_systems_compare(stem: str) -> str:
    return unicodedata.normalize("NFC", stem).casefold()
