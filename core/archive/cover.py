"""Sets of instants on a recording's clock."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from lipline.core.span import Span

# Two runs, or a run and a user, rarely agree on an edge more closely than this.
SLIVER_MS = 250


class Cover:
    """The union of some spans. Gaps of up to ``bridge_ms`` between them are filled."""

    def __init__(self, spans: Iterable[Span], *, bridge_ms: int = 0) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start_ms, end_ms in sorted((span.start_ms, span.end_ms) for span in spans):
            if self._ends and start_ms <= self._ends[-1] + bridge_ms:
                self._ends[-1] = max(self._ends[-1], end_ms)
            else:
                self._starts.append(start_ms)
                self._ends.append(end_ms)

    @property
    def spans(self) -> list[Span]:
        return list(map(Span, self._starts, self._ends))

    @property
    def length_ms(self) -> int:
        return sum(self._ends) - sum(self._starts)

    def inside(self, span: Span) -> list[Span]:
        """Return the parts of ``span`` that are covered."""
        touched = range(bisect_right(self._ends, span.start_ms), bisect_left(self._starts, span.end_ms))
        return [Span(max(self._starts[i], span.start_ms), min(self._ends[i], span.end_ms)) for i in touched]

    def outside(self, span: Span) -> list[Span]:
        """Return the parts of ``span`` that are not covered."""
        covered = self.inside(span)
        starts = [span.start_ms, *(part.end_ms for part in covered)]
        ends = [*(part.start_ms for part in covered), span.end_ms]
        return [Span(start, end) for start, end in zip(starts, ends, strict=True) if start < end]

    def overlap_ms(self, *spans: Span) -> int:
        return sum(part.length_ms for span in spans for part in self.inside(span))

    def cut(self, span: Span) -> tuple[list[Span], list[Span]]:
        """Return what the cover takes of ``span`` and what it leaves, leaving no slivers behind."""
        if not self.inside(span):
            return [], [span]
        left = [part for part in self.outside(span) if part.length_ms >= SLIVER_MS]
        return Cover(left).outside(span), left


def overlaps(spans: Iterable[Span]) -> Cover:
    """Return the time that lies in two or more of the spans."""
    shared, reached_ms = [], 0
    for start_ms, end_ms in sorted((span.start_ms, span.end_ms) for span in spans):
        if start_ms < reached_ms:
            shared.append(Span(start_ms, min(end_ms, reached_ms)))
        reached_ms = max(reached_ms, end_ms)
    return Cover(shared)
