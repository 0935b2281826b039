"""Saying who speakers are: naming, merging and splitting."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from lipline.core.archive.names import clean_name, counted, name_key
from lipline.core.errors import InvalidInputError
from lipline.db.archive.history import STATEMENTS, Change, Outcome
from lipline.db.archive.lookup import SpeakerRef, Who, person_named, person_of, require_person
from lipline.db.archive.tables import FoundSpeaker, Person, Pin, Reassignment, SpeakerRow
from lipline.db.lookup import NotFoundError


def give_name(session: Session, who: Who, name: str | None) -> Outcome:
    """Name a person, or with None take the name away. Whoever has the name already is merged with them.

    Naming a speaker names their person in every recording, unless that person has another name and
    appears elsewhere: then this speaker alone is someone else.
    """
    change = Change(session)
    person_id = require_person(session, who)
    before = change.describe(person_id)
    if name is None:
        change.rename({person_id: None})
        return change.finish(f"Took away the name of {before}", person_id)
    name = clean_name(name)
    namesake = person_named(session, name)
    if (
        isinstance(who, SpeakerRef)
        and namesake != person_id
        and not _stand_for_person(session, [who], change.name_of(person_id))
    ):
        person_id = namesake or change.new_person(name)
        _detach(change, who, person_id)
        return change.finish(f"One speaker of {before} is now {change.name_of(person_id)}", person_id)
    [person_id] = _name_people(change, {person_id: name})
    recordings = session.scalar(select(func.count()).where(SpeakerRow.person_id == person_of(who))) or 0
    reach = f", in {counted(recordings, 'recording')}" if recordings > 1 else ""
    return change.finish(f"Gave {before} the name {change.name_of(person_id)}{reach}", person_id)


def give_names(change: Change, names: Mapping[SpeakerRef, str]) -> int:
    """Name many speakers as one correction, and return how many changed. ``names`` are clean.

    A person whose speakers are given different names is split accordingly.
    """
    by_person: dict[int, dict[SpeakerRef, str]] = defaultdict(dict)
    for speaker, name in names.items():
        by_person[speaker.person_id][speaker] = name
    whole: dict[int, str] = {}
    apart: dict[SpeakerRef, str] = {}
    changed = 0
    formers = change.names_of(by_person.keys())
    for person_id, given in by_person.items():
        former = formers[person_id]
        # Another spelling of the name is a change only if no row keeps the present one.
        kept = name_key(former) if former and former in given.values() else None
        new = {speaker: name for speaker, name in given.items() if name_key(name) != kept}
        changed += len(new)
        is_one_name = len(set(map(name_key, given.values()))) == 1
        if new and is_one_name and _stand_for_person(change.session, list(given), former):
            whole[person_id] = next(iter(new.values()))
        else:
            apart |= new
    change.rename(dict.fromkeys(whole))  # First, so that two people who swap names are not merged.
    _name_people(change, whole)
    for speaker, name in apart.items():
        _detach(change, speaker, person_named(change.session, name) or change.new_person(name))
    return changed


def merge(session: Session, people: Sequence[Who], name: str | None = None) -> Outcome:
    """Make several people one. The first who has a name keeps it, and their id, unless ``name`` is given."""
    change = Change(session)
    ids = list(dict.fromkeys(require_person(session, who) for who in people))
    if len(people) < 2:
        raise InvalidInputError("merging needs two people or more")
    if len(ids) < 2 and name is None:
        return Outcome(None, f"They are one person already: {change.describe(ids[0])}", ids[0])
    kept = min(ids, key=lambda person_id: change.name_of(person_id) is None)
    others = [person_id for person_id in ids if person_id != kept]
    listed = ", ".join(map(change.describe, others)) if 0 < len(others) < 4 else f"{len(others)} people"
    before = change.describe(kept)
    absorb(change, kept, others)
    if name is not None:
        [kept] = _name_people(change, {kept: clean_name(name)})
    return change.finish(f"Merged {listed} into {change.name_of(kept) or before}", kept)


def split(session: Session, speakers: Sequence[SpeakerRef], name: str | None = None) -> Outcome:
    """Take speakers away from their person and make them, together, another: ``name``, or a new one."""
    change = Change(session)
    former, *others = {require_person(session, speaker) for speaker in speakers}
    if others:
        raise InvalidInputError("the speakers to split off must all be one person's")
    before = change.describe(former)
    if change.name_of(former) is None and _are_all(session, speakers):
        found = select(FoundSpeaker.number).filter_by(person_id=former, recording_id=speakers[0].recording_id)
        merged = [f"speaker_{number}" for number in sorted(session.scalars(found))[1:]]
        hint = f"; to part those merged within it, split {' or '.join(merged)}" if merged else ""
        raise InvalidInputError(f"that is all there is of {before}, so nothing would be split off{hint}")
    name = None if name is None else clean_name(name)
    person_id = (name and person_named(session, name)) or change.new_person(name)
    change.pin([former])
    for speaker in speakers:
        _detach(change, speaker, person_id)
    after = change.name_of(person_id) or f"person {person_id}"
    return change.finish(f"Split {counted(len(speakers), 'speaker')} off {before}, as {after}", person_id)


def absorb(change: Change, person_id: int, others: Collection[int]) -> None:
    """Give a person all that is the others', whose names are dropped."""
    if others:
        change.pin([person_id, *others])
        change.rename(dict.fromkeys(others))
        for table in STATEMENTS:
            change.move(table, others, person_id)


def _name_people(change: Change, names: Mapping[int, str]) -> list[int]:
    """Give each name to whoever has it, or else is first given it. They absorb the rest, and are returned."""
    by_key: dict[str, list[int]] = defaultdict(list)
    for person_id, name in names.items():
        by_key[name_key(name)].append(person_id)
    known = select(Person.name_key, Person.id).where(Person.name_key.in_(by_key))
    namesakes = {row.name_key: row.id for row in change.session.execute(known)}
    bearers = {key: namesakes.get(key, people[0]) for key, people in by_key.items()}
    named = {bearer: names[bearer] for key, bearer in bearers.items() if bearer in by_key[key]}
    change.pin(named.keys())
    change.rename(named)
    for key, bearer in bearers.items():
        absorb(change, bearer, [person_id for person_id in by_key[key] if person_id != bearer])
    return list(bearers.values())


def _stand_for_person(session: Session, speakers: Sequence[SpeakerRef], present_name: str | None) -> bool:
    """Tell whether a name for these speakers of one person is meant for the whole person."""
    if any(speaker.number is None for speaker in speakers) and not present_name:
        return True
    return _are_all(session, speakers)


def _are_all(session: Session, speakers: Sequence[SpeakerRef]) -> bool:
    theirs = session.scalars(select(SpeakerRow.recording_id).filter_by(person_id=speakers[0].person_id))
    return set(theirs) == {speaker.recording_id for speaker in speakers if speaker.number is None}


def _detach(change: Change, speaker: SpeakerRef, person_id: int) -> None:
    recording_id, former = speaker.recording_id, speaker.person_id
    if former == person_id:
        return
    change.pin([former], FoundSpeaker.recording_id == recording_id)
    if speaker.number is None:
        change.move("pins", [former], person_id, Pin.recording_id == recording_id)
        change.move("reassignments", [former], person_id, Reassignment.recording_id == recording_id)
        return
    found = select(FoundSpeaker.id).filter_by(recording_id=recording_id, number=speaker.number)
    if change.session.scalar(found) is None:
        raise NotFoundError(f"recording {recording_id} has no speaker_{speaker.number}")
    change.move("pins", [former], person_id, Pin.id == change.own_pin(recording_id, speaker.number))
