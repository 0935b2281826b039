"""Linking faces to people across recordings. Callers that write hold ``Lock.PEOPLE``."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from lipline.core.arrays import Floats
from lipline.core.results import Speaker
from lipline.db.archive.found import insert_rows, pack_template, unpack_templates
from lipline.db.archive.tables import Enrolment, FoundSpeaker, Likeness, Person
from lipline.db.sql import among

# Cosines of templates. docs/archive.md has the measurements behind them.
SAME_PERSON = 0.6
RESEMBLING = 0.36
# A face that suits two people whom a user has told apart, to within this, is given to neither.
_TOSS_UP = 0.05
_TEMPLATES_AVERAGED = 200
_ROWS_AT_ONCE = 500  # Larger batches outlive a round of the garbage collector, and cost three times as much.


def similar_people(session: Session, templates: Floats, at_least: float) -> list[dict[int, float]]:
    """For each row of ``templates``, return the people who are that similar, most similar first."""
    scores: list[dict[int, float]] = [{} for _ in templates]
    query = select(Likeness.person_id, Likeness.template).execution_options(yield_per=_ROWS_AT_ONCE)
    for rows in session.connection().execute(query).partitions():
        cosines = templates @ unpack_templates([row[1] for row in rows]).T
        for face, row in np.argwhere(cosines >= at_least).tolist():
            scores[face][rows[row][0]] = min(float(cosines[face, row]), 1.0)
    return [dict(sorted(of_face.items(), key=lambda item: (-item[1], item[0]))) for of_face in scores]


def link_speakers(
    session: Session, speakers: Sequence[Speaker], heirs: Mapping[int, int], taken: Collection[int]
) -> dict[int, int]:
    """Return a person for each speaker of a recording, by number: a known one if that is sure, else new.

    ``heirs`` says who each speaker was in the recording's previous timeline, most entitled first. No two
    speakers become one person, nor anyone in ``taken``: the aggregator, which saw more, kept them apart.
    """
    faces = {speaker.number: speaker.template for speaker in speakers if speaker.template is not None}
    similar = similar_people(session, np.stack(list(faces.values())), SAME_PERSON) if faces else []
    scores = dict(zip(faces, similar, strict=True))
    with_likeness = set(
        session.scalars(select(Likeness.person_id).where(among(Likeness.person_id, heirs.values())))
    )
    confirmed = [(number, heir) for number, heir in heirs.items() if heir in scores.get(number, ())]
    recognised = sorted(
        ((number, next(iter(best))) for number, best in scores.items() if is_clear(session, best)),
        key=lambda pair: -scores[pair[0]][pair[1]],
    )
    unopposed = [
        (number, heir) for number, heir in heirs.items() if not (number in faces and heir in with_likeness)
    ]

    people: dict[int, int] = {}
    used = set(taken)
    for number, person_id in (*confirmed, *recognised, *unopposed):
        if number not in people and person_id not in used:
            people[number] = person_id
            used.add(person_id)
    return {speaker.number: people.get(speaker.number) or new_person(session) for speaker in speakers}


def is_clear(session: Session, scores: Mapping[int, float]) -> bool:
    """Tell whether a face with these likenesses may go to the most similar person."""
    leaders = [person_id for person_id, score in scores.items() if score > max(scores.values()) - _TOSS_UP]
    if len(leaders) < 2:
        return bool(leaders)
    return len(session.scalars(select(Person.id).where(among(Person.id, leaders), Person.kept)).all()) < 2


def new_person(session: Session) -> int:
    return session.connection().execute(insert(Person).returning(Person.id)).scalar_one()


def refresh_likenesses(session: Session, person_ids: Collection[int]) -> None:
    """Average each person's templates again, after they gained or lost some."""
    session.execute(delete(Likeness).where(among(Likeness.person_id, person_ids)))
    packed = defaultdict(list)
    for table in (Enrolment, FoundSpeaker):
        place = func.row_number().over(partition_by=table.person_id, order_by=table.id).label("place")
        own = select(table.person_id, table.template, place).where(among(table.person_id, person_ids))
        numbered = own.where(table.template.is_not(None)).subquery()
        for row in session.execute(select(numbered).where(numbered.c.place <= _TEMPLATES_AVERAGED)):
            packed[row.person_id].append(row.template)
    rows = [
        {"person_id": person_id, "template": pack_template(mean_face(unpack_templates(templates)))}
        for person_id, templates in packed.items()
    ]
    insert_rows(session, Likeness, rows)


def mean_face(templates: Floats) -> Floats:
    total = templates.sum(axis=0)
    return np.asarray(total / max(float(np.linalg.norm(total)), 1e-6))
