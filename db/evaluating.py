"""Scoring a published timeline, corrections included, against its truth."""

from sqlalchemy.orm import Session

from lipline.core.archive.names import UNATTRIBUTED_NUMBER
from lipline.core.evaluation.faces import score_faces
from lipline.core.evaluation.tally import Tally
from lipline.core.evaluation.truths import Truth
from lipline.core.evaluation.turns import COLLAR_MS, score_turns
from lipline.core.formats.exports import unique_stems
from lipline.core.formats.scoring_files import as_field
from lipline.core.span import Span
from lipline.db.archive.reading import published_recordings, read_faces, read_timeline
from lipline.db.database import Database
from lipline.db.lookup import NotFoundError, find_recording


def evaluate_recording(
    database: Database, recording: str, truth: Truth, collar_ms: int | None = None
) -> Tally:
    tally = Tally()
    with database.read() as session:
        timeline = read_timeline(session, _find(session, recording))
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


def _find(session: Session, name: str) -> int:
    """Find a recording by a name of its own, or by the id that its exports have, in which spaces are gone."""
    try:
        return find_recording(session, name)
    except NotFoundError as error:
        for recording_id, stem in unique_stems(published_recordings(session)).items():
            if name in (stem, as_field(stem)):
                return recording_id
        raise NotFoundError(f"the truth is of {name!r}, but {error}. --recording names another") from error
