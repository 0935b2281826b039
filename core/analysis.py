"""Analysing one chunk: decode it once, follow the faces, and score every window of each."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import numpy as np

from lipline.core import models
from lipline.core.evidence import pack
from lipline.core.faces.boxes import TrackedPicture
from lipline.core.faces.detection import load_detector
from lipline.core.faces.recognition import load_recogniser
from lipline.core.faces.shift import find_shift
from lipline.core.faces.tracking import follow_faces
from lipline.core.faces.watching import WatchedFace, watch
from lipline.core.measuring import listen, measure
from lipline.core.media.decoding import Decoding
from lipline.core.media.info import MediaInfo
from lipline.core.media.picture import Picture
from lipline.core.network import load_network
from lipline.core.paper.scoring import PaperScorer, face_box
from lipline.core.plan import Chunk
from lipline.core.results import ChunkResult
from lipline.core.settings import Settings, Setup
from lipline.core.span import FRAME_RATE, SAMPLES_PER_FRAME, Span
from lipline.core.sync import PAIRS
from lipline.core.sync.inputs import SIDE, mouth_patch
from lipline.core.sync.projection import Projector
from lipline.core.sync.search import MIN_FRAMES, score_windows

# The share of a chunk's time that goes on its pictures, for the progress bar.
_SEEING = {"sync": 0.85, "paper": 0.5}


def analyse_chunk(
    file: BinaryIO,
    info: MediaInfo,
    chunk: Chunk,
    settings: Settings,
    setup: Setup,
    *,
    fingerprint: str,
    progress: Callable[[float], None] | None = None,
) -> ChunkResult:
    """Return the chunk's window scores and evidence, which depend on the content and the arguments alone.

    ``progress`` is told the share done about once a second of video, and may raise to abort.
    """
    tell, seeing = progress or (lambda _: None), _SEEING[settings.method]
    seed = int(fingerprint[:12], 16)
    paper = PaperScorer(chunk.windows, settings.paper, seed) if settings.method == "paper" else None
    faces: dict[int, WatchedFace] = {}
    size, frames = (info.width, info.height), chunk.pictures.frames
    with Decoding(file, info, pictures=chunk.pictures, sound=chunk.sound) as decoding:
        for tracked in _find_faces(decoding.pictures(), info, settings, setup):
            watch(faces, tracked, None if paper else mouth_patch)
            if paper:
                paper.watch(tracked)
            size = tracked.picture.luma.shape[::-1]
            if tracked.picture.frame % FRAME_RATE == 0:
                tell(seeing * (tracked.picture.frame - frames.start) / len(frames))
        samples = decoding.sound()
        skipped = [
            Span(max(span.start_ms, chunk.span.start_ms), min(span.end_ms, chunk.span.end_ms))
            for span in decoding.skipped
            if span.overlap_ms(chunk.span)
        ]
    samples = np.pad(samples, (0, -len(samples) % SAMPLES_PER_FRAME))
    listenings = listen(chunk, samples, len(Span(0, info.duration_ms).frames))
    projector = None if paper else Projector.in_force()
    templates = setup == "full" and settings.templates
    evidence, scores = measure(
        chunk, faces, size, samples, listenings, projector, seed=seed, templates=templates
    )
    if paper:
        paper.disregard({track for track, face in faces.items() if not face.is_convincing})
        scores = paper.score(samples, chunk.sound.start_ms, lambda done: tell(seeing + (1 - seeing) * done))
    return ChunkResult(sorted(scores, key=lambda score: (score.span, score.track)), pack(evidence), skipped)


def warm_up(setup: Setup) -> None:
    """Load the models and compile the default method's kernels, which takes seconds the first time."""
    load_detector(setup)(np.zeros((SIDE, SIDE, 3), np.uint8))
    if setup == "full":
        load_recogniser()
    load_network(models.locate(models.SPEECH))
    patches = np.zeros((MIN_FRAMES, SIDE, SIDE), np.uint8)
    find_shift(patches[0], patches[1])
    mouth, _ = Projector.in_force().mouth(patches)
    list(score_windows([Span(0, 1000)], 0, 0, mouth, np.zeros((FRAME_RATE, PAIRS)), 0, 0))


def _find_faces(
    pictures: Iterable[Picture], info: MediaInfo, settings: Settings, setup: Setup
) -> Iterator[TrackedPicture]:
    if not settings.paper.mouths:
        yield from follow_faces(pictures, load_detector(setup))
        return
    boxes = [face_box(mouth) for mouth in settings.paper.mouths]
    for picture in pictures:
        scale = len(picture.luma) / info.height
        yield TrackedPicture(picture, {track: box * scale for track, box in enumerate(boxes)})
