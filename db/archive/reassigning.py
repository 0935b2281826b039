"""Correcting turns: giving them to someone else, striking them out, and adding missed ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import Enum
from typing import TypeVar

import msgspec
from sqlalchemy.orm import Session

from lipline.core.archive import names
from lipline.core.archive.carving import carve
from lipline.core.archive.cover import SLIVER_MS, Cover
from lipline.core.archive.names import clean_name, counted
from lipline.core.archive.reassigning import Verdict
from lipline.core.archive.records import AppearanceRecord, RecordingRecord, TurnRecord
from lipline.core.errors import InvalidInputError
from lipline.core.formats.clock import fine_clock
from lipline.core.span import Span
from lipline.db.archive.found import load_found, store_found
from lipline.db.archive.history import Change, Outcome
from lipline.db.archive.lookup import find_person, find_speaker, person_named, require_person
from lipline.db.archive.reading import read_recording, read_timeline
from lipline.db.archive.tables import FoundSpeaker, Pin
from lipline.db.lookup import NotFoundError

_Timed = TypeVar("_Timed", TurnRecord, AppearanceRecord)


class Special(Enum):
    UNATTRIBUTED = names.UNATTRIBUTED
    NOBODY = names.NOBODY
    """It is not speech."""
    NEW_SPEAKER = names.NEW_SPEAKER


Target = int | str | Special
"""A person's id, a name that may be new, or no known person."""


def find_target(session: Session, recording_id: int, text: str) -> Target:
    """Read what a user typed: a special word, a speaker of the recording, a person's id, or a name."""
    for special in Special:
        if text.strip().casefold() == special.value:
            return special
    if names.speaker_number(text) is not None:
        return find_speaker(session, recording_id, text).person_id
    return find_person(session, text) if names.id_in(text) else text


def reassign(
    session: Session, recording_id: int, when: Span | int, to: Target, speaker: int | None = None
) -> Outcome:
    """Give to someone else the turn at a time, or what is said in a span.

    ``speaker`` is the number of the speaker who has it now, and is needed only if several do.
    """
    change = Change(session)
    timeline = read_timeline(session, recording_id)
    _check_within(timeline.recording, when if isinstance(when, int) else when.start_ms)
    turns = _chosen(timeline.turns, when, speaker, "speaks")
    pieces = [(turn, turn.span) for turn in turns]
    if isinstance(when, Span):
        pieces = [(turn, piece) for turn in turns for piece in Cover([when]).cut(turn.span)[0]]
        pieces = [
            (t, piece) for t, piece in pieces if piece.length_ms >= SLIVER_MS or piece == t.span
        ] or pieces
    person_id, receiver = _person(change, recording_id, to)
    for turn, piece in pieces:
        others = [
            t.span for t in timeline.turns if t.person_id != turn.person_id and t.span.overlap_ms(piece)
        ]
        verdict = Verdict(piece, turn.span, turn.person_id, others, struck=to is Special.NOBODY)
        change.add(
            "reassignments",
            recording_id=recording_id,
            person_id=person_id,
            verdict=msgspec.json.encode(verdict),
        )
    what = f"{_stretch([piece for _, piece in pieces], 'turn')} of {timeline.recording.name}"
    if to is Special.NOBODY:
        return change.finish(f"Struck out {turns[0].speaker}'s {what}")
    return change.finish(f"Gave {turns[0].speaker}'s {what} to {receiver}", person_id)


def add_turn(session: Session, recording_id: int, span: Span, to: Target) -> Outcome:
    """Add speech that was missed. Whatever else is said then stays."""
    change = Change(session)
    recording = read_recording(session, recording_id)
    _check_within(recording, span.end_ms - 1)
    if to is Special.NOBODY:
        raise InvalidInputError("a turn that is added needs a speaker, or `unattributed`")
    person_id, receiver = _person(change, recording_id, to)
    verdict = msgspec.json.encode(Verdict(span, None, None, []))
    change.add("reassignments", recording_id=recording_id, person_id=person_id, verdict=verdict)
    what = f"{_stretch([span], 'turn')} of {recording.name}"
    return change.finish(f"Added a {what} for {receiver}", person_id)


def reassign_face(
    session: Session, recording_id: int, when: Span | int, to: Target, speaker: int | None = None
) -> Outcome:
    """Give to someone else a face's whole appearances at a time or in a span, and what it says in them."""
    change = Change(session)
    timeline = read_timeline(session, recording_id)
    _check_within(timeline.recording, when if isinstance(when, int) else when.start_ms)
    chosen = _chosen(timeline.appearances, when, speaker, "is on screen")
    former = chosen[0].person_id
    person_id, receiver = _person(change, recording_id, to)
    if former is None or person_id is None:
        raise InvalidInputError(f"a face has to be someone's: give a speaker, a name or {names.NEW_SPEAKER}")
    if former == person_id:
        raise InvalidInputError(f"that face is {chosen[0].speaker}'s already")
    change.pin([former], FoundSpeaker.recording_id == recording_id)

    run_id, found, identities = load_found(session, recording_id)
    by_host: dict[int, set[int]] = defaultdict(set)
    for appearance in chosen:
        by_host[found.appearances[appearance.position].speaker].add(appearance.position)
    for host, positions in by_host.items():
        found = carve(found, {host}, positions, Cover(found.appearances[at].span for at in positions))
        identities[found.speakers[-1].number] = identities[host]
    store_found(session, recording_id, run_id, found, identities)
    for carved in found.speakers[-len(by_host) :]:
        change.move("pins", [former], person_id, Pin.id == change.own_pin(recording_id, carved.number))
    what = f"{_stretch([seen.span for seen in chosen], 'appearance')} of {timeline.recording.name}"
    return change.finish(f"Gave {chosen[0].speaker}'s {what} to {receiver}", person_id)


def _check_within(recording: RecordingRecord, time_ms: int) -> None:
    if time_ms >= recording.duration_ms:
        raise InvalidInputError(f"{recording.name} ends at {fine_clock(recording.duration_ms)}")


def _chosen(records: Sequence[_Timed], when: Span | int, speaker: int | None, verb: str) -> list[_Timed]:
    """Return the one speaker's records that are meant. A neighbour's sliver at the edge does not count."""
    span = when if isinstance(when, Span) else Span(when, when + 1)
    place = _stretch([when], "")[1:] if isinstance(when, Span) else f"at {fine_clock(when)}"
    during = [one for one in records if one.span.overlap_ms(span) and speaker in (None, one.speaker_number)]
    shares: Counter[str] = Counter()
    for one in during:
        shares[one.speaker] += one.span.overlap_ms(span)
    if not shares:
        raise NotFoundError(f"{'nobody' if speaker is None else 'no such speaker'} {verb} {place}")
    enough_ms = min(SLIVER_MS, max(shares.values()))
    if len(meant := [label for label, length_ms in shares.items() if length_ms >= enough_ms]) > 1:
        raise InvalidInputError(
            f"more than one {verb} {place} ({', '.join(meant)}); say which with --speaker"
        )
    return [one for one in during if one.speaker == meant[0]]


def _person(change: Change, recording_id: int, to: Target) -> tuple[int | None, str]:
    """Return the target's person, vouched for so that they outlast this timeline, and words for them."""
    if to is Special.NEW_SPEAKER:
        person_id = change.new_person()
        return person_id, f"a new person, with the id {person_id}"
    if isinstance(to, Special):
        return None, "nobody known"
    if isinstance(to, str):
        if not (known := person_named(change.session, to)):
            return _newcomer(change, clean_name(to))
        to = known
    require_person(change.session, to)
    change.pin([to], FoundSpeaker.recording_id == recording_id)
    return to, change.describe(to)


def _newcomer(change: Change, name: str) -> tuple[int, str]:
    if names.resembles_label(name):
        raise InvalidInputError(
            f"{name!r} looks like a slip for speaker_N, {names.NEW_SPEAKER}, {names.UNATTRIBUTED} or "
            f"{names.NOBODY}; if it is a name, give it with `lipline name`"
        )
    return change.new_person(name), f"{name}, a new person"


def _stretch(spans: Sequence[Span], noun: str) -> str:
    what = noun if len(spans) == 1 else counted(len(spans), noun)
    return f"{what} from {fine_clock(spans[0].start_ms)} to {fine_clock(spans[-1].end_ms)}"
