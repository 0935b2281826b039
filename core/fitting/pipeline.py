"""The whole fit: networks, then judges that learn from what the networks say of people they never saw."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from lipline.core import models
from lipline.core.aggregation.deciding import decide
from lipline.core.aggregation.weighing import Weighing
from lipline.core.errors import InvalidInputError
from lipline.core.evaluation.faces import score_faces
from lipline.core.evaluation.tally import Tally
from lipline.core.fitting.footage import Footage, labels_path
from lipline.core.fitting.judging import fit_weighing
from lipline.core.fitting.staging import MIN_CLIP_FRAMES, castable, stage
from lipline.core.fitting.training import train_projector
from lipline.core.fitting.trials import Trial, dubbed_trial, real_trial, roughened_trial, staged_trial
from lipline.core.formats.truth import read_face_labels
from lipline.core.settings import Settings
from lipline.core.span import FRAME_MS, FRAME_RATE
from lipline.core.sync.projection import Projector

FOLDS = 3
RECORD = "lipline-fit.json"


@dataclass(frozen=True, slots=True)
class Effort:
    steps: int
    """Of training, for each of the FOLDS + 1 pairs of networks."""
    scenes: int
    """Staged for each fold."""
    seed: int

    @property
    def units(self) -> int:
        """How often ``progress`` is called."""
        return (FOLDS + 1) * self.steps + FOLDS * self.scenes


def fit(
    footage: list[Footage], folder: Path, effort: Effort, progress: Callable[[], None]
) -> dict[str, object]:
    """Write the fitted files into ``folder``, and return the record of the fit, which is written there too.

    ``held-out/K`` gets the same files as fitted without fold K, for cross-validation.
    """
    if len(castable(footage)) < 2 * FOLDS:
        raise InvalidInputError(
            f"fitting needs clips of at least {2 * FOLDS} people who each talk alone on camera for "
            f"{MIN_CLIP_FRAMES / FRAME_RATE:g} s or more, got {len(castable(footage))}"
        )
    folds, trials = split(footage), list[Trial]()
    for fold, held in enumerate(folds):
        rest = [video for other in folds if other is not held for video in other]
        projector = train_projector(
            rest, held_out(folder, fold), steps=effort.steps, seed=effort.seed + fold + 1, progress=progress
        )
        trials += make_trials(held, fold, projector, effort, progress)
    tally = Tally()
    for fold, held in enumerate(folds):
        weighing = fit_weighing([trial for trial in trials if trial.fold != fold], effort.seed)
        weighing.save(held_out(folder, fold) / models.WEIGHING.names[0])
        real = [trial for trial in trials if trial.fold == fold and trial.source == "real"]
        for video, trial in zip((video for video in held if not video.is_solo), real, strict=True):
            tally.add(_score(video, trial, weighing))
    train_projector(footage, folder, steps=effort.steps, seed=effort.seed, progress=progress)
    fit_weighing(trials, effort.seed).save(folder / models.WEIGHING.names[0])
    figures = tally.figures()
    record = {
        "lipline": version("lipline"),
        "torch": version("torch"),
        "steps": effort.steps,
        "scenes": effort.scenes,
        "seed": effort.seed,
        "people_alone": len({video.group for video in footage if video.is_solo}),
        "labelled_videos": sum(not video.is_solo for video in footage),
        "minutes": round(sum(len(video.speech) for video in footage) / FRAME_RATE / 60, 1),
        "cross_validated": {name: figures[name] for name in ("f1", "false", "average_precision")},
        "held_out": [[video.path.name for video in held if not video.is_solo] for held in folds],
    }
    (folder / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    return record


def held_out(folder: Path, fold: int) -> Path:
    return folder / "held-out" / str(fold)


def split(footage: list[Footage]) -> list[list[Footage]]:
    """Deal the groups into folds, so that each has its share of people to stage and of labelled videos."""
    staged = {video.group for video in castable(footage)}
    solo = {video.group for video in footage if video.is_solo}
    groups = sorted({video.group for video in footage}, key=lambda g: (g in solo, g not in staged, g))
    return [[video for video in footage if video.group in groups[fold::FOLDS]] for fold in range(FOLDS)]


def make_trials(
    held: list[Footage], fold: int, projector: Projector, effort: Effort, progress: Callable[[], None]
) -> list[Trial]:
    rng, cast = np.random.default_rng([effort.seed, fold]), castable(held)
    real = [video for video in held if not video.is_solo]
    trials = [real_trial(video, fold, projector) for video in real]
    for video in real:
        trials += [roughened_trial(video, fold, projector, rng) for _ in range(2)]
        others = [other for other in real if other is not video] or cast
        trials += [dubbed_trial(video, others[i], fold, projector) for i in rng.permutation(len(others))[:2]]
    for _ in range(effort.scenes):
        trials.append(staged_trial(stage(cast, rng), fold, projector))
        progress()
    return trials


def _score(video: Footage, trial: Trial, weighing: Weighing) -> Tally:
    timeline = decide(trial.case, weighing, Settings(), trial.case.recording.frames * FRAME_MS)
    found = ((shown.span.frames, shown.boxes, shown.p_speaking) for shown in timeline.appearances)
    return score_faces(read_face_labels(labels_path(video.path)), found)
