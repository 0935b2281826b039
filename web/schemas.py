"""The objects that several routes return."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from lipline.core.archive.records import SpeakerRecord, TurnRecord
from lipline.core.drawing.marks import colour_of, is_doubtful


class Schema(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid")


class Problem(Schema):
    code: str
    """For programs, such as not_found or invalid_input."""
    error: str
    """One line that names the cause."""


class Speaker(Schema):
    """One person in one recording or, with the number 0, its unattributed speech."""

    recording_id: int
    recording: str
    number: int
    speaker: str
    """The label in exports: a name, speaker_N or unattributed."""
    person_id: int | None
    name: str | None
    talk_ms: int
    screen_ms: int
    turns: int
    overlap_ms: int
    offset_ms: int | None
    """How much later their sound is than their lips."""
    colour: str

    @classmethod
    def of(cls, record: SpeakerRecord) -> Self:
        return cls(**_shared(record, _SPEAKER_FIELDS), colour=colour_of(record.number))


class Turn(Schema):
    recording_id: int
    speaker_number: int
    start_ms: int
    end_ms: int
    confidence: float
    basis: Literal["seen", "heard", "unattributed"]
    corrected: bool
    """A user has ruled on it."""
    doubtful: bool
    """Unsure or unattributed, and not corrected."""

    @classmethod
    def of(cls, record: TurnRecord) -> Self:
        return cls(**_shared(record, _TURN_FIELDS), doubtful=is_doubtful(record))


_SPEAKER_FIELDS = Speaker.model_fields.keys() - {"colour"}
_TURN_FIELDS = Turn.model_fields.keys() - {"doubtful"}


def _shared(record: object, fields: set[str]) -> dict[str, Any]:
    return {field: getattr(record, field) for field in fields}
