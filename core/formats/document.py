"""What every export is written from."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lipline.core.archive.cover import Cover
from lipline.core.archive.records import TimelineRecord, TurnRecord
from lipline.core.span import Span

if TYPE_CHECKING:
    from lipline.core.archive.frames import FaceFrames


@dataclass(frozen=True, slots=True)
class Document:
    timeline: TimelineRecord
    stem: str
    media: Path | str
    """The recording's file on this machine, or else its URL."""
    folder: Path | None = None
    """Where the export will lie, if that is known."""
    faces: Iterable["FaceFrames"] = ()
    """By start. Only the ``faces`` format reads them."""

    @property
    def media_url(self) -> str:
        return self.media.absolute().as_uri() if isinstance(self.media, Path) else self.media

    def tiers(self) -> dict[str, list[Span]]:
        """Return each label's turns, for formats in which those must not overlap. Silent people have none."""
        turns: dict[int, list[TurnRecord]] = defaultdict(list)
        for turn in self.timeline.turns:
            turns[turn.speaker_number].append(turn)
        tiers = {}
        for speaker in sorted(self.timeline.speakers, key=lambda speaker: speaker.person_id is None):
            spans = [turn.span for turn in turns[speaker.number]]
            if spans:
                tiers[speaker.speaker] = Cover(spans).spans if speaker.person_id is None else spans
        return tiers
