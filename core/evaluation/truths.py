"""Gathering a user's truth files, recording by recording."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lipline.core.errors import InvalidInputError, LiplineError, MissingFileError
from lipline.core.formats.truth import FaceLabel, TrueTurn, read_face_labels, read_rttm, read_uem
from lipline.core.media.discovery import is_hidden
from lipline.core.span import Span

_IN_FOLDERS = (".rttm", ".uem", ".faces.csv")


@dataclass(slots=True)
class Truth:
    turns: list[TrueTurn] | None = None
    regions: list[Span] | None = None
    faces: list[FaceLabel] | None = None


def read_truths(paths: Iterable[Path], on_problem: Callable[[LiplineError], None]) -> dict[str, Truth]:
    """Return the truth for each name: an RTTM's or UEM's file ids, and a face table's stem."""
    truths = defaultdict[str, Truth](Truth)
    for given in paths:
        files = [given]
        if given.is_dir():
            files = [f for f in sorted(given.iterdir()) if f.name.lower().endswith(_IN_FOLDERS)]
            files = [file for file in files if not is_hidden(file.name)]
            if not files:
                on_problem(MissingFileError(f"{given} has no {', '.join(_IN_FOLDERS)} files"))
        for file in files:
            try:
                _read(file, truths)
            except LiplineError as error:
                on_problem(error)
    # A UEM alone says that a recording was listened to and nobody speaks, but only beside an RTTM.
    if any(truth.turns is not None for truth in truths.values()):
        for truth in truths.values():
            truth.turns = [] if truth.turns is None and truth.regions else truth.turns
    return {
        name: truth for name, truth in truths.items() if truth.turns is not None or truth.faces is not None
    }


def _read(file: Path, truths: defaultdict[str, Truth]) -> None:
    ending = file.suffix.lower()
    if ending == ".rttm":
        for name, turns in (read_rttm(file) or {file.stem: []}).items():
            truths[name].turns = sorted({*(truths[name].turns or ()), *turns})
    elif ending == ".uem":
        for name, regions in read_uem(file).items():
            truths[name].regions = regions
    elif ending in (".csv", ".tsv"):
        stem = Path(file.stem)
        truths[stem.stem if stem.suffix.lower() == ".faces" else file.stem].faces = read_face_labels(file)
    else:
        raise InvalidInputError(f"{file}: a truth file ends in .rttm, .uem or .faces.csv")
