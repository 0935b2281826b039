"""Finding who says each part of a transcript, whatever its format."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from lipline.core.archive.names import UNATTRIBUTED
from lipline.core.archive.records import TimelineRecord
from lipline.core.span import Span

# Recognisers often place a word a little outside the speech that it belongs to.
_REACH_MS = 1000


@dataclass(frozen=True, slots=True)
class Passage:
    """Plain text that one speaker says."""

    span: Span
    speaker: str
    text: str


class Voices:
    """Who speaks in any stretch of a recording."""

    def __init__(self, timeline: TimelineRecord) -> None:
        self._turns = timeline.turns
        self._reached_ms = list(accumulate((turn.end_ms for turn in self._turns), max))

    def during(self, span: Span, likely: str | None = None) -> str:
        """Return who speaks most, or else nearest. Between equals, as in overlap, ``likely`` wins."""
        shares: Counter[str] = Counter()
        gaps_ms: dict[str, int] = {}
        for index in range(bisect_left(self._reached_ms, span.start_ms - _REACH_MS), len(self._turns)):
            turn = self._turns[index]
            if turn.start_ms > span.end_ms + _REACH_MS:
                break
            shared_ms = min(turn.end_ms, span.end_ms) - max(turn.start_ms, span.start_ms)
            shares[turn.speaker] += max(shared_ms, 0)
            gaps_ms[turn.speaker] = min(gaps_ms.get(turn.speaker, _REACH_MS + 1), max(-shared_ms, 0))
        near = [speaker for speaker, gap_ms in gaps_ms.items() if gap_ms <= _REACH_MS]
        return max(near, key=lambda one: (shares[one], -gaps_ms[one], one == likely), default=UNATTRIBUTED)

    def of_words(self, whole: Span, words: list[Span | None]) -> list[str]:
        """Return each word's speaker. A word without times goes with the one before it."""
        likely = self.during(whole)
        speakers = [word and self.during(word, likely) for word in words]
        placed = [speaker for speaker in speakers if speaker and speaker != UNATTRIBUTED]
        first = placed[0] if placed else likely
        return list(accumulate(speakers, lambda last, speaker: speaker or last, initial=first))[1:]


def forgiving_span(start_ms: int, end_ms: int) -> Span:
    """Recognisers write segments of no length, and sometimes less."""
    return Span(max(start_ms, 0), max(end_ms, start_ms + 1, 1))
