"""What users can do with face templates: search by them, add them, and have them erased."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from lipline.core.archive.names import clean_name, counted
from lipline.core.archive.records import PersonRecord
from lipline.core.arrays import Floats
from lipline.core.errors import InvalidInputError
from lipline.db.archive.erasing import erase_forgotten
from lipline.db.archive.found import pack_template
from lipline.db.archive.history import Change, Outcome
from lipline.db.archive.linking import RESEMBLING, SAME_PERSON, mean_face, refresh_likenesses, similar_people
from lipline.db.archive.lookup import person_named, require_person
from lipline.db.archive.naming import absorb
from lipline.db.archive.people import read_people
from lipline.db.archive.tables import AppearanceRow, Enrolment, FoundTimeline, Person, Pin
from lipline.db.models import Recipe, Run, State
from lipline.db.publishing import clear_history
from lipline.db.sql import among

# Photos of one person, decades apart, still resemble each other more than this.
_STRANGERS = 0.2


@dataclass(frozen=True, slots=True)
class Candidate:
    person: PersonRecord
    similarity: float
    """A cosine: 1 for the same picture, about 0.1 for a stranger."""

    @property
    def is_sure(self) -> bool:
        return self.similarity >= SAME_PERSON


def find_face(
    session: Session, template: Floats, *, at_least: float | None = None, limit: int = 20
) -> list[Candidate]:
    """Return the people who look most like a face."""
    [scores] = similar_people(session, template[np.newaxis], RESEMBLING if at_least is None else at_least)
    return [Candidate(person, scores[person.id]) for person in read_people(session, list(scores)[:limit])]


def count_unsearchable(session: Session) -> int:
    """Count the finished recordings whose runs stored no templates."""
    recipes = session.execute(select(Recipe.id, Recipe.setup, Recipe.settings))
    blind = [row.id for row in recipes if row.setup != "full" or not row.settings.get("templates", True)]
    published = select(func.count()).select_from(Run).join(FoundTimeline, FoundTimeline.run_id == Run.id)
    return session.scalar(published.where(among(Run.recipe_id, blind))) or 0


def enroll(session: Session, name: str, photos: Mapping[str, Floats]) -> Outcome:
    """Give a name to a face, in what is finished and in all that is to come. ``photos`` are by file name."""
    name, templates = clean_name(name), np.stack(list(photos.values()))
    for index, photo in enumerate(photos if len(photos) > 1 else ()):
        if templates[index] @ mean_face(np.delete(templates, index, axis=0)) < _STRANGERS:
            raise InvalidInputError(f"the largest face in {photo} is not the person in the other photos")
    change = Change(session)
    known = person_named(session, name)
    person_id = known or change.new_person(name)
    enrolled = set(session.scalars(select(Enrolment.template).filter_by(person_id=person_id)))
    for packed in sorted(set(map(pack_template, templates)) - enrolled):
        change.add("enrolments", person_id=person_id, template=packed)

    [scores] = similar_people(session, mean_face(templates)[np.newaxis], SAME_PERSON)
    left = []
    for other in scores:
        if other == person_id:
            continue
        row = session.execute(select(Person.name, Person.kept).filter_by(id=other)).one()
        # A user who has corrected both people may have parted them on purpose.
        if row.name or (known and row.kept) or _seen_together(session, person_id, other):
            left.append(change.describe(other))
        else:
            absorb(change, person_id, [other])
            change.settle()
    [person] = read_people(session, [person_id])
    summary = f"Enrolled {person.name}, who is in {counted(len(person.speakers), 'recording')} so far"
    return change.finish(summary + (f"; alike, but left apart: {', '.join(left)}" if left else ""), person_id)


def forget(session: Session, person_id: int) -> Outcome:
    """Erase a person's name, templates and thumbnails for good. Their turns stay, without a name."""
    change = Change(session)
    change.rename({require_person(session, person_id): None})
    change.pin([person_id])
    session.execute(delete(Enrolment).filter_by(person_id=person_id))
    marked = update(Pin).filter_by(person_id=person_id).values(forgotten=True)
    recordings = set(session.scalars(marked.returning(Pin.recording_id)))
    affected = {person_id}.union(*(erase_forgotten(session, recording_id) for recording_id in recordings))
    refresh_likenesses(session, affected)
    # Nothing says which tracks of earlier runs are theirs. A run under way is cleaned as it is published.
    session.execute(
        delete(Run)
        .where(among(Run.recording_id, recordings), Run.state != State.QUEUED)
        .where(
            ~exists().where(FoundTimeline.recording_id == Run.recording_id, FoundTimeline.run_id == Run.id)
        )
        .execution_options(synchronize_session=False)
    )
    clear_history(session)
    return Outcome(None, f"Forgot person {person_id}, in {counted(len(recordings), 'recording')}", person_id)


def _seen_together(session: Session, first: int, second: int) -> bool:
    one, other = aliased(AppearanceRow), aliased(AppearanceRow)
    together = exists().where(
        *(one.person_id == first, other.person_id == second, one.recording_id == other.recording_id),
        *(one.start_ms < other.end_ms, other.start_ms < one.end_ms),
    )
    return bool(session.scalar(select(together)))
