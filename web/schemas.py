"""The objects that several routes return."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from lipline.core.archive.records import SpeakerRecord, TurnRecord
from lipline.core.drawing.marks import colour_of, is_doubtful


class Schema(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, extra="forbid")

    @classmethod
    def copied(cls, record: object, **own: object) -> Self:
        """Take every field that is not given from the record's attribute of that name."""
        return cls(**{field: getattr(record, field) for field in cls.model_fields if field not in own}, **own)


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
        return cls.copied(record, colour=colour_of(record.number))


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
        return cls.copied(record, doubtful=is_doubtful(record))
