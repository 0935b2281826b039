"""Taking a person out of a speaker who was found to be several."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from lipline.core.archive.anchors import Anchor, match_anchors
from lipline.core.archive.cover import Cover
from lipline.core.results import Basis, Speaker, Timeline

# A template to which another face gave more than this share would link the wrong people.
_FOREIGN_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Carried:
    """A timeline in which every anchor that could be found has speakers of its own."""

    timeline: Timeline
    anchors: dict[int, int]
    """The index of each anchored speaker's anchor, by speaker number."""
    origins: dict[int, int]
    """For each face that was carved out, by speaker number, the speaker that it came from."""


def carve(
    timeline: Timeline, hosts: Collection[int | None], positions: Collection[int], speech: Cover
) -> Timeline:
    """Give a new, last speaker the appearances at ``positions``, and what ``hosts`` say during ``speech``."""
    number = max((speaker.number for speaker in timeline.speakers), default=0) + 1
    appearances = [
        replace(appearance, speaker=number) if position in positions else appearance
        for position, appearance in enumerate(timeline.appearances)
    ]
    on_screen = Cover(appearances[position].span for position in positions)
    turns = []
    for turn in timeline.turns:
        if turn.speaker not in hosts or not speech.inside(turn.span):
            turns.append(turn)
            continue
        taken, left = speech.cut(turn.span)
        turns += [replace(turn, span=span) for span in left]
        for span in taken:
            seen = turn.basis is Basis.SEEN and on_screen.inside(span)
            turns.append(replace(turn, span=span, speaker=number, basis=Basis.SEEN if seen else Basis.HEARD))
    speakers = [*timeline.speakers, Speaker(number, seen=bool(positions))]
    turns.sort(key=lambda turn: (turn.span.start_ms, turn.span.end_ms))
    return Timeline(speakers, turns, appearances, timeline.note)


def carry_over(timeline: Timeline, anchors: Sequence[Anchor], owners: Sequence[int]) -> Carried:
    """Find what users vouched for in a new timeline, parting again the people that it has joined."""
    match = match_anchors(timeline, anchors, owners)
    anchored, origins = dict(match.speakers), {}
    strays: dict[tuple[int, int], set[int]] = defaultdict(set)
    screen_ms: dict[int, int] = defaultdict(int)
    foreign_ms: dict[int, int] = defaultdict(int)
    for position, appearance in enumerate(timeline.appearances):
        index, host_index = match.appearances.get(position), match.speakers.get(appearance.speaker)
        screen_ms[appearance.speaker] += appearance.span.length_ms
        if index is not None and index != host_index:
            strays[index, appearance.speaker].add(position)
            if host_index is None or owners[host_index] != owners[index]:
                foreign_ms[appearance.speaker] += appearance.span.length_ms
    for (index, host), positions in strays.items():
        timeline = carve(timeline, {host}, positions, anchors[index].cover)
        anchored[timeline.speakers[-1].number], origins[timeline.speakers[-1].number] = index, host

    for index in sorted(set(range(len(anchors))) - set(anchored.values())):
        anchor, speech = anchors[index], anchors[index].cover
        hosts = {None, *(s.number for s in timeline.speakers if not (anchor.sightings and s.seen))}
        if any(turn.speaker in hosts and speech.inside(turn.span) for turn in timeline.turns):
            timeline = carve(timeline, hosts, set(), speech)
            anchored[timeline.speakers[-1].number] = index

    speakers = [
        replace(speaker, template=None)
        if foreign_ms[speaker.number] > _FOREIGN_SHARE * screen_ms[speaker.number]
        else speaker
        for speaker in timeline.speakers
    ]
    return Carried(replace(timeline, speakers=speakers), anchored, origins)
