"""Results, and their conversion to pandas and pyannote."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from lipline.core.archive.records import TimelineRecord
from lipline.core.errors import LiplineError
from lipline.core.formats.exports import stem_of
from lipline.core.formats.rows import TURN_COLUMNS, Cells, turn_row
from lipline.db.status import FileStatus

if TYPE_CHECKING:
    import pandas as pd
    from pyannote.core import Annotation

Record = TypeVar("Record")


class AnalysisError(LiplineError):
    """A file that did not end done. ``code`` and ``passing`` are those of the cause."""

    def __init__(self, status: FileStatus) -> None:
        super().__init__(f"{status.name}: {status.error or status.state}")
        self.status, self.code, self.passing = (
            status,
            status.error_code or status.state,
            bool(status.error_passing),
        )

    def __reduce__(self) -> tuple[type["AnalysisError"], tuple[FileStatus]]:
        return AnalysisError, (self.status,)


@dataclass(frozen=True, slots=True)
class Rows(Generic[Record]):
    """The answer to a question. Each iteration fetches it afresh, a page at a time."""

    _fetch: Callable[[], Iterable[Record]]
    _cells: Callable[[Record], Cells]
    _columns: Sequence[str]

    def __iter__(self) -> Iterator[Record]:
        return iter(self._fetch())

    def to_pandas(self) -> "pd.DataFrame":
        """Return the columns that the command's CSV has, with times in seconds."""
        import pandas as pd

        table = pd.DataFrame(
            (tuple(self._cells(record).values()) for record in self), columns=[*self._columns]
        )
        # Otherwise one missing value would turn a column of ids into floats.
        return table.astype({column: "Int64" for column in ("person_id", "offset_ms") if column in table})


@dataclass(frozen=True, slots=True)
class Timeline(TimelineRecord):
    """Who speaks when in one recording."""

    def to_pandas(self) -> "pd.DataFrame":
        """Return a row for each turn."""
        return Rows(lambda: self.turns, turn_row, TURN_COLUMNS).to_pandas()

    def to_pyannote(self) -> "Annotation":
        from pyannote.core import Annotation, Segment

        annotation = Annotation(uri=stem_of(self.recording.name))
        for turn in self.turns:
            annotation[Segment(turn.start_ms / 1000, turn.end_ms / 1000), turn.position] = turn.speaker
        return annotation

    def __repr__(self) -> str:
        return f"<Timeline of {self.recording.name}: {len(self.speakers)} speakers, {len(self.turns)} turns>"
