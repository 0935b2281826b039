"""The recording's clock: whole milliseconds, half-open spans, and a grid of 25 frames a second."""

from dataclasses import dataclass

from lipline.core.errors import InvalidInputError

FRAME_MS = 40
FRAME_RATE = 1000 // FRAME_MS
SAMPLE_RATE = 16_000
SAMPLES_PER_FRAME = SAMPLE_RATE // FRAME_RATE


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """The non-empty interval [start_ms, end_ms) on a recording's clock."""

    start_ms: int
    end_ms: int

    def __post_init__(self) -> None:
        if type(self.start_ms) is not int or type(self.end_ms) is not int:
            raise InvalidInputError(f"a span's bounds must be whole milliseconds, got {self}")
        if not 0 <= self.start_ms < self.end_ms:
            raise InvalidInputError(f"a span must start at 0 or later and end after that, got {self}")

    @property
    def length_ms(self) -> int:
        return self.end_ms - self.start_ms

    @property
    def frames(self) -> range:
        """The grid frames whose instants lie in the span; frame ``k`` is at ``k * FRAME_MS``."""
        return range(-(-self.start_ms // FRAME_MS), -(-self.end_ms // FRAME_MS))

    def overlap_ms(self, other: "Span") -> int:
        """Return the time that both spans cover."""
        return max(min(self.end_ms, other.end_ms) - max(self.start_ms, other.start_ms), 0)
