"""The naming sheet: a CSV file with a row for each speaker, which comes back with names typed in."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from sqlalchemy import BigInteger, func, select
from sqlalchemy.orm import Session

from lipline.core.archive.names import clean_name, counted, id_in, label, name_key, speaker_number
from lipline.core.archive.records import SpeakerRecord
from lipline.core.errors import InvalidInputError, LimitError, LiplineError
from lipline.core.formats.clock import MAX_TIME_MS, clock
from lipline.core.formats.table import BYTE_ORDER_MARK, Row, read_table, write_table
from lipline.db.archive.history import Change, Outcome
from lipline.db.archive.lookup import SpeakerRef, find_speaker
from lipline.db.archive.naming import give_names
from lipline.db.archive.queries import Filter, list_speakers, stream
from lipline.db.archive.tables import AppearanceRow, FoundSpeaker, SpeakerRow, TurnRow
from lipline.db.database import Database
from lipline.db.lookup import find_recording
from lipline.db.models import Source
from lipline.db.sql import among

MAX_NAMED_ROWS = 20_000
_SPEAKERS_AT_ONCE = 2000
_ABOVE_ANY_TIME = MAX_TIME_MS + 1
_KEY = re.compile(r"r([0-9]{1,9})s([0-9]{1,9})", re.IGNORECASE)
_COLUMNS = ("recording", "speaker", "name", "talk_s", "screen_s", "look_at", "person_id", "key")
_ALIASES = {"file": "recording", "video": "recording", "label": "speaker", "person": "person_id"}


def write_sheet(file: TextIO, database: Database, wanted: Filter, *, named: bool | None = None) -> None:
    """Write a row for each speaker; with ``named``, for those who have a name, or who have none."""
    speakers = (
        speaker
        for speaker in stream(database, list_speakers, wanted)
        if speaker.person_id is not None and named in (None, speaker.name is not None)
    )
    file.write(BYTE_ORDER_MARK)
    write_table(file, _COLUMNS, _rows(database, speakers))


def _rows(database: Database, speakers: Iterator[SpeakerRecord]) -> Iterator[tuple[object, ...]]:
    while batch := list(islice(speakers, _SPEAKERS_AT_ONCE)):
        recordings = {speaker.recording_id for speaker in batch}
        with database.read() as session:
            found = select(FoundSpeaker.recording_id, FoundSpeaker.number, FoundSpeaker.id)
            rows = session.execute(found.where(among(FoundSpeaker.recording_id, recordings)))
            ids = {(row.recording_id, row.number): row.id for row in rows}
            # The longest turn wins, or else the longest appearance.
            middles_ms = _middles(session, AppearanceRow, recordings) | _middles(session, TurnRow, recordings)
        for speaker in batch:
            place = (speaker.recording_id, speaker.number)
            yield (
                *(speaker.recording, label(None, speaker.number), speaker.name),
                *(speaker.talk_ms / 1000, speaker.screen_ms / 1000, clock(middles_ms.get(place, 0))[:8]),
                *(speaker.person_id, f"r{speaker.recording_id}s{ids.get(place, 0)}"),
            )


def _middles(
    session: Session, table: type[TurnRow | AppearanceRow], recordings: Collection[int]
) -> dict[tuple[int, int], int]:
    """Return the middle of each speaker's longest row, by recording and number."""
    # One number holds the length and, below it, the start, so that the largest tells both.
    longest = func.max((table.end_ms - table.start_ms).cast(BigInteger) * _ABOVE_ANY_TIME + table.start_ms)
    query = select(table.recording_id, table.number, longest).where(among(table.recording_id, recordings))
    return {
        (recording_id, number): both % _ABOVE_ANY_TIME + both // _ABOVE_ANY_TIME // 2
        for recording_id, number, both in session.execute(query.group_by(table.recording_id, table.number))
    }


def apply_sheet(session: Session, path: Path) -> tuple[Outcome, list[LiplineError]]:
    """Give every name in a sheet, as one correction. Return also why any row had to be passed over."""
    rows = []
    for row in read_table(path, ("recording", "speaker", "name"), _ALIASES):
        if row["name"]:
            rows.append(row)
        if len(rows) > MAX_NAMED_ROWS:
            raise LimitError(f"{path}: a sheet may give up to {MAX_NAMED_ROWS:,} names; divide it")
    change = Change(session)
    names: dict[SpeakerRef, str] = {}
    disputed: set[SpeakerRef] = set()
    problems: list[LiplineError] = []
    recording_of = cache(partial(_recording_of, session))
    for row in rows:
        try:
            speaker, name = _speaker_of(session, row, recording_of), clean_name(row["name"])
            if name_key(names.setdefault(speaker, name)) != name_key(name):
                disputed.add(speaker)
                raise InvalidInputError(
                    f"an earlier row calls this speaker {names[speaker]!r}; neither is used"
                )
        except LiplineError as error:
            problems.append(row.error(str(error)))
    changed = give_names(
        change, {speaker: name for speaker, name in names.items() if speaker not in disputed}
    )
    return change.finish(f"Named {counted(changed, 'speaker')} from a sheet"), problems


def _recording_of(session: Session, name: str, keyed_id: int | None) -> int:
    keyed = select(Source.recording_id).filter_by(recording_id=keyed_id, name=name).limit(1)
    return (keyed_id and session.scalar(keyed)) or find_recording(session, name)


def _speaker_of(session: Session, row: Row, recording_of: Callable[[str, int | None], int]) -> SpeakerRef:
    """Go by the key while its timeline stands, then by the person. With neither, go by the label."""
    key = _KEY.fullmatch(row["key"])
    recording_id = recording_of(row["recording"], int(key[1]) if key else None)
    if not key and not row["person_id"]:
        return find_speaker(session, recording_id, row["speaker"])
    found = select(FoundSpeaker.recording_id, FoundSpeaker.number).filter_by(id=int(key[2]) if key else 0)
    if standing := session.execute(found).first():
        if standing != (recording_id, speaker_number(row["speaker"])):
            raise InvalidInputError(
                "the key is another speaker's: the row was edited, or is from another archive"
            )
        return find_speaker(session, recording_id, row["speaker"])
    person_id = id_in(row["person_id"].removesuffix(".0"))
    listed = select(SpeakerRow.number).filter_by(recording_id=recording_id, person_id=person_id)
    if person_id and session.scalar(listed):
        return SpeakerRef(recording_id, person_id)
    raise InvalidInputError(f"the speakers of {row['recording']} have changed since this sheet was written")
