"""The naming sheet: a CSV file with a row for each speaker, which comes back with names typed in."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TextIO

from sqlalchemy import select
from sqlalchemy.orm import Session

from lipline.core.archive.names import clean_name, counted, id_in, label, name_key, speaker_number
from lipline.core.archive.records import SpeakerRecord
from lipline.core.errors import InvalidInputError, LimitError, LiplineError
from lipline.core.formats.clock import clock
from lipline.core.formats.table import BYTE_ORDER_MARK, Row, read_table, write_table
from lipline.db.archive.history import Change, Outcome
from lipline.db.archive.naming import give_names
from lipline.db.archive.queries import Filter, list_speakers, stream
from lipline.db.archive.tables import AppearanceRow, FoundSpeaker, SpeakerRow, TurnRow
from lipline.db.database import Database
from lipline.db.lookup import SpeakerRef, find_recording, find_speaker
from lipline.db.models import Source

MAX_NAMED_ROWS = 20_000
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


def _rows(database: Database, speakers: Iterable[SpeakerRecord]) -> Iterator[tuple[object, ...]]:
    for recording_id, group in groupby(speakers, lambda speaker: speaker.recording_id):
        own = list(group)
        with database.read() as session:
            found = select(FoundSpeaker.number, FoundSpeaker.id).filter_by(recording_id=recording_id)
            ids = {row.number: row.id for row in session.execute(found)}
            middles_ms = {}
            for table in (AppearanceRow, TurnRow):  # The longest turn wins, or else the longest appearance.
                middles = select(table.number, (table.start_ms + table.end_ms) // 2)
                by_length = middles.filter_by(recording_id=recording_id).order_by(
                    table.end_ms - table.start_ms
                )
                middles_ms.update({row[0]: row[1] for row in session.execute(by_length)})
        for speaker in own:
            yield (
                *(speaker.recording, label(None, speaker.number), speaker.name),
                *(
                    speaker.talk_ms / 1000,
                    speaker.screen_ms / 1000,
                    clock(middles_ms.get(speaker.number, 0))[:8],
                ),
                *(speaker.person_id, f"r{recording_id}s{ids.get(speaker.number, 0)}"),
            )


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
    for row in rows:
        try:
            speaker, name = _speaker_of(session, row), clean_name(row["name"])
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


def _speaker_of(session: Session, row: Row) -> SpeakerRef:
    """Go by the key while its timeline stands, then by the person. With neither, go by the label."""
    key = _KEY.fullmatch(row["key"])
    keyed = select(Source.recording_id).filter_by(
        recording_id=int(key[1]) if key else 0, name=row["recording"]
    )
    recording_id = session.scalar(keyed.limit(1)) or find_recording(session, row["recording"])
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
