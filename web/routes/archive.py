"""The files that were given, and the workers."""

from collections import defaultdict
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query

from lipline.db import operations
from lipline.db.archive.queries import Filter, list_speakers
from lipline.db.browsing import browse_files, published_among
from lipline.db.models import State
from lipline.db.overview import overview
from lipline.db.status import FileStatus, all_file_statuses, in_states
from lipline.web.parameters import Archive, Id, Limit, Offset
from lipline.web.schemas import Schema, Speaker
from lipline.workers.dispatch import dispatch
from lipline.workers.errors import BrokerUnavailableError

router = APIRouter(tags=["Archive"])

_SPEAKERS_LISTED = 5


class Worker(Schema):
    host: str
    pid: int
    processes: int
    code_version: str


class Overview(Schema):
    files: dict[str, int]
    """How many are in each state."""
    failures: dict[str, int]
    """Failed files by error code."""
    workers: list[Worker]
    speed: float
    """Seconds of recording analysed in a second, lately."""
    seconds_left: float | None
    outage: str | None
    """Why work is waiting."""


class File(Schema):
    status: FileStatus
    """As `lipline status --json` prints it."""
    has_timeline: bool
    speaker_count: int
    speakers: list[Speaker]
    """The five who talk most."""


class Files(Schema):
    total: int
    files: list[File]


class Retry(Schema):
    ids: list[Id] | None = None
    """Files that failed or were cancelled. Left out, it is all that failed."""


class Retried(Schema):
    ids: list[int]


@router.get("/overview")
def read_overview(database: Archive) -> Overview:
    """Count files by state, and list the live workers."""
    with database.read() as session:
        return Overview.model_validate(overview(session), from_attributes=True)


@router.get("/files")
def list_files(
    database: Archive,
    search: Annotated[str, Query(max_length=200, description="Words in the path, your id or a tag.")] = "",
    state: State | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Files:
    """List the files that were given, the newest first."""
    talkers = defaultdict(list)
    with database.read() as session:
        total, statuses = browse_files(session, search, [state] if state else [], offset, limit)
        published = published_among(session, [one.recording_id for one in statuses if one.recording_id])
        speakers = list_speakers(session, Filter(recordings=published, speaking=True)) if published else []
    for speaker in sorted(speakers, key=lambda speaker: -speaker.talk_ms):
        if speaker.person_id:
            talkers[speaker.recording_id].append(speaker)
    files = [
        File(
            status=status,
            has_timeline=status.recording_id in published,
            speaker_count=len(own := talkers[status.recording_id or 0]),
            speakers=[Speaker.of(speaker) for speaker in own[:_SPEAKERS_LISTED]],
        )
        for status in statuses
    ]
    return Files(total=total, files=files)


@router.post("/retry")
def retry_files(database: Archive, chosen: Retry) -> Retried:
    """Queue files again. A worker must be running for anything to come of it."""
    failed = (file.id for file in all_file_statuses(database, in_states([State.FAILED])))
    ids = list(failed) if chosen.ids is None else chosen.ids
    queued = operations.in_batches(database, operations.retry, ids)
    with suppress(BrokerUnavailableError):  # Workers find the jobs in the ledger.
        dispatch(database)
    return Retried(ids=queued)
