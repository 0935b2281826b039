"""What the judges learn from: labelled recordings, analysed by networks that never saw their people."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from lipline.core.aggregation.case import Case
from lipline.core.aggregation.recording import assemble
from lipline.core.arrays import Flags, Floats, Ints
from lipline.core.evidence import pack, unpack
from lipline.core.fitting.augment import degrade, reframe
from lipline.core.fitting.footage import Footage, LabelledFace
from lipline.core.fitting.staging import Staged
from lipline.core.formats.truth import SILENT
from lipline.core.measuring import listen, measure
from lipline.core.plan import lay_windows
from lipline.core.settings import Settings
from lipline.core.span import FRAME_MS, SAMPLES_PER_FRAME, Span
from lipline.core.sync.projection import Projector

Source = Literal["real", "roughened", "dubbed", "staged"]
_STAGE_SIZE = (1280, 720)


@dataclass(slots=True)
class Trial:
    source: Source
    name: str
    fold: int
    case: Case
    labels: list[Ints]
    """For each of the case's faces."""
    speaking: Flags | None
    """Who speaks in each frame, known for staged recordings only."""


def real_trial(video: Footage, fold: int, projector: Projector) -> Trial:
    faces = [replace(face, patches=reframe(face.patches)) for face in video.faces]
    return Trial("real", video.path.name, fold, *_analyse(faces, video.size, video.samples, projector), None)


def roughened_trial(video: Footage, fold: int, projector: Projector, rng: Generator) -> Trial:
    """The same video with poorer pictures and some noise, since labelled footage is scarce."""
    faces = [replace(face, patches=degrade(reframe(face.patches, rng), rng)) for face in video.faces]
    noise = rng.normal(0, video.samples.std() * 10 ** rng.uniform(-2, -0.7), len(video.samples))
    samples = (video.samples + noise).astype(np.float32)
    return Trial("roughened", video.path.name, fold, *_analyse(faces, video.size, samples, projector), None)


def dubbed_trial(video: Footage, other: Footage, fold: int, projector: Projector) -> Trial:
    """Real faces under another video's sound, so that none of them speaks."""
    faces = [LabelledFace(f.watched, reframe(f.patches), np.full_like(f.labels, SILENT)) for f in video.faces]
    samples = np.resize(other.samples, len(video.samples))
    return Trial("dubbed", video.path.name, fold, *_analyse(faces, video.size, samples, projector), None)


def staged_trial(staged: Staged, fold: int, projector: Projector) -> Trial:
    case, labels = _analyse(staged.faces, _STAGE_SIZE, staged.samples, projector)
    return Trial("staged", staged.kind, fold, case, labels, staged.speaking)


def _analyse(
    faces: list[LabelledFace], size: tuple[int, int], samples: Floats, projector: Projector
) -> tuple[Case, list[Ints]]:
    settings, frames = Settings(), len(samples) // SAMPLES_PER_FRAME
    chunk = lay_windows(0, Span(0, frames * FRAME_MS), frames * FRAME_MS, settings)
    watched = {number: replace(face.watched, patches=list(face.patches)) for number, face in enumerate(faces)}
    listenings = listen(chunk, samples, frames)
    evidence, scores = measure(chunk, watched, size, samples, listenings, projector, seed=0, templates=False)
    case = Case.of(assemble([(unpack(pack(evidence)), scores)], settings))
    return case, [np.asarray(faces[face.track.parts[0][1]].labels) for face in case.faces]
