"""From a chunk's watched faces and its sound to its evidence."""

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.audio.spectrum import mel_power
from lipline.core.audio.speech import hear_voices, listening_spans
from lipline.core.audio.voice import describe_voice
from lipline.core.evidence import ChunkEvidence, Listening, TrackEvidence
from lipline.core.faces.watching import WatchedFace
from lipline.core.plan import Chunk
from lipline.core.results import WindowScore
from lipline.core.sync.projection import Projector
from lipline.core.sync.search import score_windows


def listen(chunk: Chunk, samples: Floats, total_frames: int) -> list[Listening]:
    """Run the speech model on the spans whose middle the chunk owns. ``samples`` cover ``chunk.sound``."""
    spans = [span for span in listening_spans(total_frames) if span[len(span) // 2] in chunk.span.frames]
    heard = hear_voices(samples, spans, chunk.sound.frames.start)
    return [Listening(span.start, voices) for span, voices in zip(spans, heard, strict=True)]


def measure(
    chunk: Chunk,
    faces: dict[int, WatchedFace],
    size: tuple[int, int],
    samples: Floats,
    listenings: list[Listening],
    projector: Projector | None,
    *,
    seed: int,
    templates: bool,
) -> tuple[ChunkEvidence, list[WindowScore]]:
    """Return the evidence and, given the ``sync`` method's projector, that method's window scores."""
    own, sound_first = chunk.span.frames, chunk.sound.frames.start
    power = mel_power(samples)
    voice = describe_voice(samples, power)
    sound = projector.sound(power) if projector else np.zeros((len(voice), 0))
    tracks, scores = [], list[WindowScore]()
    for number, face in sorted(faces.items()):
        if not face.is_convincing:
            continue
        stop = face.first + len(face.boxes)
        if projector:
            mouth, speaking = projector.mouth(np.array(face.patches))
            scores += score_windows(chunk.windows, number, face.first, mouth, sound, sound_first, seed)
        else:
            mouth, speaking = np.zeros((len(face.boxes), 0)), np.zeros(len(face.boxes))
        if face.first < own.stop and stop > own.start:
            kept = slice(max(own.start - face.first, 0), own.stop - face.first)
            template = face.portrait.template() if templates else None
            tracks.append(
                TrackEvidence(
                    number=number,
                    first=max(face.first, own.start),
                    from_before=face.first < own.start,
                    goes_on=stop > own.stop,
                    boxes=_exact(np.array(face.boxes[kept]) / (*size, *size)),
                    clarity=np.array(face.clarity[kept]),
                    mouth=mouth[kept],
                    speaking=speaking[kept],
                    look=_exact(face.portrait.look()),
                    template=None if template is None else _exact(template),
                    thumbnail=face.portrait.thumbnail(),
                )
            )
    kept = slice(own.start - sound_first, own.stop - sound_first)
    return ChunkEvidence(own.start, size[1], sound[kept], voice[kept], listenings, tracks), scores


def _exact(values: Floats) -> Floats:
    return np.asarray(values, np.float16)
