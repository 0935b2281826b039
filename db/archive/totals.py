"""Speakers' totals under another rule for pauses than the timeline's own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from sqlalchemy import select

from lipline.core.archive.cover import Cover, overlaps
from lipline.core.archive.records import SpeakerRecord
from lipline.core.span import Span
from lipline.db.archive.tables import TurnRow
from lipline.db.database import Database


def bridge_pauses(
    database: Database, speakers: Iterable[SpeakerRecord], pause_ms: int
) -> Iterator[SpeakerRecord]:
    """Count again, with each speaker's turns joined across pauses of up to ``pause_ms``."""
    for recording_id, group in groupby(speakers, lambda speaker: speaker.recording_id):
        spans = defaultdict(list)
        with database.read() as session:
            turns = select(TurnRow.number, TurnRow.start_ms, TurnRow.end_ms).filter_by(
                recording_id=recording_id
            )
            for number, start_ms, end_ms in session.connection().execute(turns).all():
                spans[number].append(Span(start_ms, end_ms))
        bridged = {number: Cover(own, bridge_ms=pause_ms).spans for number, own in spans.items()}
        crowded = overlaps(span for own in bridged.values() for span in own)
        for speaker in group:
            own = bridged.get(speaker.number, [])
            talk_ms = sum(span.length_ms for span in own)
            yield replace(speaker, talk_ms=talk_ms, turns=len(own), overlap_ms=crowded.overlap_ms(*own))
