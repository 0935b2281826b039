"""Knowing a speaker again in another run's timeline, by where their face was and when they spoke."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from lipline.core.archive.cover import Cover, overlaps
from lipline.core.archive.frames import BOX_STEPS
from lipline.core.faces.boxes import overlap
from lipline.core.results import Appearance, Timeline
from lipline.core.span import FRAME_MS, FRAME_RATE, Span

_USUAL_SIGHTINGS = 1000
# Two detectors' boxes of one face overlap by about 0.7, and neighbouring faces hardly at all.
_SAME_FACE_OVERLAP = 0.3


class Anchor(msgspec.Struct, frozen=True, array_like=True):
    """A speaker, described without any of a run's numbers."""

    speech: list[tuple[int, int]]
    """When they spoke and nobody else did; if that is never, whenever they spoke."""
    sightings: list[tuple[int, int, int, int, int, int]]
    """A time, how long a stretch it stands for, and the box then, in ten-thousandths of the picture."""

    @property
    def cover(self) -> Cover:
        return Cover(Span(*bounds) for bounds in self.speech)

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def unpack(cls, *packed: bytes) -> "Anchor":
        """Return the anchor of someone who is all of the packed ones."""
        parts = [msgspec.msgpack.decode(one, type=cls) for one in packed]
        return cls([s for part in parts for s in part.speech], [s for part in parts for s in part.sightings])


@dataclass(frozen=True, slots=True)
class Match:
    """Which anchor, by its index, each part of a timeline belongs to."""

    speakers: dict[int, int]
    """By speaker number, for those who are mostly one owner's."""
    appearances: dict[int, int]
    """By position in the timeline."""


def anchors_of(timeline: Timeline) -> dict[int, Anchor]:
    """Return each speaker's anchor, by number."""
    speech = _clear_speech(timeline)
    seen = defaultdict(list)
    for appearance in timeline.appearances:
        seen[appearance.speaker].append(appearance)
    return {
        speaker.number: Anchor(
            [(span.start_ms, span.end_ms) for span in speech.get(speaker.number, [])],
            _sightings(seen[speaker.number]),
        )
        for speaker in timeline.speakers
    }


def match_anchors(timeline: Timeline, anchors: Sequence[Anchor], owners: Sequence[int]) -> Match:
    """Find anchors in a timeline. Those with equal ``owners`` are one person, and count together.

    Faces decide. Speech speaks only for an anchor whose face was not found, and then, if the anchor had a
    face, only to a speaker without one: another face is another person.
    """
    appearances = _match_appearances(timeline.appearances, anchors)
    screen_ms: Counter[int] = Counter()
    shares: dict[int, Counter[int]] = defaultdict(Counter)
    for position, appearance in enumerate(timeline.appearances):
        screen_ms[appearance.speaker] += appearance.span.length_ms
        if position in appearances:
            shares[appearance.speaker][appearances[position]] += appearance.span.length_ms
    speakers = {
        number: winner
        for number, share in shares.items()
        if (winner := _majority(share, screen_ms[number], owners)) is not None
    }
    found = set(appearances.values())
    voices = {index: anchor.cover for index, anchor in enumerate(anchors) if index not in found}
    speech = _clear_speech(timeline)
    talk_ms = Counter({number: sum(span.length_ms for span in spans) for number, spans in speech.items()})
    for number, whole_ms in talk_ms.most_common():
        if number in speakers:
            continue
        fitting = (index for index in voices if not (anchors[index].sightings and screen_ms[number]))
        share = Counter({index: voices[index].overlap_ms(*speech[number]) for index in fitting})
        if (winner := _majority(share, whole_ms, owners)) is not None:
            # Whoever only talks over the anchor's speaker lies within the anchor too, and is someone else.
            theirs = Cover(
                turn.span for turn in timeline.turns if turn.speaker and speakers.get(turn.speaker) == winner
            )
            if 2 * theirs.overlap_ms(*speech[number]) < whole_ms:
                speakers[number] = winner
    return Match(speakers, appearances)


def _majority(share_ms: Counter[int], whole_ms: int, owners: Sequence[int]) -> int | None:
    """Return the largest anchor of the owner who has over half of the whole."""
    by_owner: Counter[int] = Counter()
    for index, length_ms in share_ms.items():
        by_owner[owners[index]] += length_ms
    for owner, length_ms in by_owner.most_common(1):
        if 2 * length_ms > whole_ms:
            return next(index for index, _ in share_ms.most_common() if owners[index] == owner)
    return None


def _clear_speech(timeline: Timeline) -> dict[int, list[Span]]:
    crowded = overlaps(turn.span for turn in timeline.turns)
    spoken = defaultdict(list)
    for turn in timeline.turns:
        if turn.speaker is not None:
            spoken[turn.speaker].append(turn.span)
    return {
        number: [part for span in spans for part in crowded.outside(span)] or spans
        for number, spans in spoken.items()
    }


def _sightings(appearances: Iterable[Appearance]) -> list[tuple[int, int, int, int, int, int]]:
    """Sample every appearance at least once, and about once a second until that would be too many."""
    appearances = [appearance for appearance in appearances if len(appearance.boxes)]
    step = max(FRAME_RATE, sum(len(appearance.boxes) for appearance in appearances) // _USUAL_SIGHTINGS)
    sightings = []
    for appearance in appearances:
        frames = appearance.span.frames
        count = -(-len(frames) // step)
        rows = (2 * np.arange(count) + 1) * len(frames) // (2 * count)
        boxes = np.rint(appearance.boxes[rows].clip(0, 1) * BOX_STEPS).astype(int)
        for row, (x1, y1, x2, y2) in zip(rows.tolist(), boxes.tolist(), strict=True):
            sightings.append((frames[row] * FRAME_MS, len(frames) * FRAME_MS // count, x1, y1, x2, y2))
    return sightings


def _match_appearances(appearances: Sequence[Appearance], anchors: Sequence[Anchor]) -> dict[int, int]:
    """Each sighting votes for the box that it overlaps most; each appearance goes to its leading anchor."""
    rows = sorted((*sighting, index) for index, anchor in enumerate(anchors) for sighting in anchor.sightings)
    sightings = np.array(rows, np.int64).reshape(-1, 7)
    frames, boxes = sightings[:, 0] // FRAME_MS, sightings[:, 2:6] / BOX_STEPS
    best = np.full(len(rows), _SAME_FACE_OVERLAP)
    chosen = np.full(len(rows), -1)
    for position, appearance in enumerate(appearances):
        own = appearance.span.frames
        during = slice(*np.searchsorted(frames, (own.start, own.stop)))
        fit = overlap(boxes[during], appearance.boxes[frames[during] - own.start].clip(0, 1))
        chosen[during][fit > best[during]] = position
        best[during] = np.maximum(best[during], fit)
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for position, (_, length_ms, *_, index) in zip(chosen.tolist(), rows, strict=True):
        if position >= 0:
            votes[position][index] += length_ms
    return {position: of_anchors.most_common(1)[0][0] for position, of_anchors in votes.items()}
