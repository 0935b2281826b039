"""What analysis and aggregation hand to the database."""

from dataclasses import dataclass
from enum import StrEnum

from lipline.core.arrays import Floats
from lipline.core.span import Span


@dataclass(frozen=True, slots=True)
class WindowScore:
    """The outcome of one optimisation: one face in one window."""

    span: Span
    track: int
    """The face's track, numbered within the window's chunk."""
    mi: float
    """Mutual information between the mouth and the best audio feature, in bits."""
    efficiency: float
    weights: tuple[float, ...]
    offset_ms: int
    """How much later the sound is than the lips."""
    evaluations: int
    cross_mi: dict[int, float] | None = None
    """The paper's eqs. 24 and 25: each track's MI with the audio feature that was fitted to this one."""
    difference: float | None = None
    """The paper's eqs. 26 and 27: this face's normalised lead in ``cross_mi``."""


@dataclass(frozen=True, slots=True)
class ChunkResult:
    """All that is kept of one chunk."""

    windows: list[WindowScore]
    evidence: bytes
    """Versioned, compressed arrays for the aggregator; see ``lipline.core.evidence``."""
    skipped: list[Span]
    """The parts of the chunk that could not be decoded."""


class Basis(StrEnum):
    """Why a turn was given to its speaker."""

    SEEN = "seen"
    HEARD = "heard"
    UNATTRIBUTED = "unattributed"


@dataclass(frozen=True, slots=True)
class Turn:
    """One speaker's unbroken speech. Turns of different speakers may overlap."""

    span: Span
    speaker: int | None
    """The speaker's number, or None for speech that could not be placed."""
    confidence: float
    basis: Basis


@dataclass(frozen=True, slots=True)
class Speaker:
    """One person within one recording: seen, heard, or both. A silent face is a speaker without turns."""

    number: int
    """From 1, by first appearance."""
    seen: bool
    offset_ms: int | None = None
    """How much later their sound is than their lips, if that could be measured."""
    thumbnail: bytes | None = None
    """A small JPEG of the face."""
    template: Floats | None = None
    """A unit vector of 128 numbers that tells who the face is; only in the full set-up."""


@dataclass(frozen=True, slots=True)
class Appearance:
    """A speaker's face, on screen without a break. The arrays have a row for each of ``span.frames``."""

    speaker: int
    span: Span
    boxes: Floats
    """x1, y1, x2, y2, from 0 to 1 in the upright picture."""
    p_speaking: Floats
    """At least 0.5 exactly inside the speaker's turns."""
    offset_ms: int | None
    tracks: tuple[tuple[int, int], ...]
    """The chunk index and track number of each track that it was joined from."""


@dataclass(frozen=True, slots=True)
class Timeline:
    """Who speaks when in one recording."""

    speakers: list[Speaker]
    turns: list[Turn]
    """In order of time."""
    appearances: list[Appearance]
    note: str | None = None
    """Why there are no turns, or why they go by voice alone."""
