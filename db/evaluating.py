"""Scoring a published timeline, corrections included, against its truth."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from lipline.core.archive.names import UNATTRIBUTED_NUMBER
from lipline.core.evaluation.faces import score_faces
from lipline.core.evaluation.tally import Tally
from lipline.core.evaluation.truths import Truth
from lipline.core.evaluation.turns import COLLAR_MS, score_turns
from lipline.core.formats.exports import stem_of, unique_stems
from lipline.core.formats.scoring_files import as_field
from lipline.core.span import Span
from lipline.db.archive.reading import published_recordings, read_faces, read_timeline
from lipline.db.database import Database
from lipline.db.lookup import NotFoundError, find_recording
from lipline.db.models import Recording


def evaluate_recording(
    database: Database, recording: str | int, truth: Truth, collar_ms: int | None = None
) -> Tally:
    """Score the recording with that id, or that a user would call so."""
    tally = Tally()
    with database.read() as session:
        timeline = read_timeline(
            session, recording if isinstance(recording, int) else _find(session, recording)
        )
        if truth.faces is not None:
            faces = read_faces(session, timeline)
            tally.add(
                score_faces(truth.faces, ((face.frames, face.boxes, face.p_speaking) for face in faces))
            )
    if truth.turns is not None:
        found = [
            (
                turn.span,
                None if turn.speaker_number == UNATTRIBUTED_NUMBER else turn.speaker_number,
                turn.confidence,
            )
            for turn in timeline.turns
        ]
        whole = Span(0, max([timeline.recording.duration_ms, *(turn.span.end_ms for turn in truth.turns)]))
        regions = truth.regions or [whole]
        tally.add(score_turns(truth.turns, found, regions, COLLAR_MS if collar_ms is None else collar_ms))
    return tally


def exported_ids(session: Session) -> dict[str, int]:
    """Return the recordings whose exports call them by a name that none has, as when its spaces are gone."""
    published = published_recordings(session)
    own = {*map(stem_of, published.values()), *session.scalars(select(Recording.external_id))}
    return {
        name: recording_id
        for recording_id, stem in reversed(unique_stems(published).items())
        for name in {stem, as_field(stem)} - own
    }


def _find(session: Session, name: str) -> int:
    try:
        return find_recording(session, name)
    except NotFoundError as error:
        raise NotFoundError(f"the truth is of {name!r}, but {error}. --recording names another") from error
