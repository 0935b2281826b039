"""What each kind of evidence adds. Needs the `fit` extra.

    python benchmarks/ablations.py DATA FIT

FIT is the output of `lipline fit DATA/fit DATA/conversations`. Its networks are kept, and the judges are
fitted again blind to some of their cues. DATA/scenes is scored, and DATA/conversations is cross-validated.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

from lipline.core.threads import use_one_thread

use_one_thread()

# ruff: noqa: E402
from lipline.core import models
from lipline.core.aggregation import alone, together
from lipline.core.aggregation.case import Case
from lipline.core.aggregation.deciding import decide
from lipline.core.aggregation.weighing import Judge, Weighing
from lipline.core.evaluation.faces import score_faces
from lipline.core.evaluation.tally import Tally
from lipline.core.evaluation.truths import Truth, read_truths
from lipline.core.evaluation.turns import score_turns
from lipline.core.fitting import pipeline
from lipline.core.fitting.footage import Footage, load_footage
from lipline.core.fitting.judging import fit_weighing
from lipline.core.fitting.trials import Trial, real_trial
from lipline.core.media.discovery import find_recordings
from lipline.core.settings import Settings
from lipline.core.span import FRAME_MS, Span
from lipline.core.sync.projection import Projector

VARIANTS: dict[str, dict[str, list[slice]]] = {
    "Everything": {},
    "No DE or MI": {"alone": [alone.GROUPS["windows"]]},
    "Synchrony by DE and MI only": {
        "alone": [alone.GROUPS["synchrony"]],
        "together": [together.GROUPS["synchrony"]],
    },
    "No synchrony": {"alone": [*alone.GROUPS.values()], "together": [together.GROUPS["synchrony"]]},
    "No voices": {"together": [together.GROUPS["voices"]]},
}


def load(*folders: Path) -> list[Footage]:
    return [load_footage(path, "basic") for path in sorted(find_recordings(folders))]


def projector_in(folder: Path) -> Projector:
    return Projector(folder / models.MOUTH.names[0], folder / models.SOUND.names[0])


def score(case: Case, weighing: Weighing, truth: Truth) -> Tally:
    whole = Span(0, case.recording.frames * FRAME_MS)
    timeline = decide(case, weighing, Settings(), whole.end_ms)
    tally = score_faces(
        truth.faces or [], ((a.span.frames, a.boxes, a.p_speaking) for a in timeline.appearances)
    )
    if truth.turns:
        tally.add(
            score_turns(truth.turns, [(t.span, t.speaker, t.confidence) for t in timeline.turns], [whole])
        )
    return tally


def main(data: Path, fit: Path) -> None:
    record = json.loads((fit / pipeline.RECORD).read_text())
    effort = pipeline.Effort(record["steps"], record["scenes"], record["seed"])
    truths = read_truths([data / "scenes", data / "conversations"], sys.exit)
    trials = [
        trial
        for fold, held in enumerate(pipeline.split(load(data / "fit", data / "conversations")))
        for trial in pipeline.make_trials(
            held, fold, projector_in(pipeline.held_out(fit, fold)), effort, lambda: None
        )
    ]
    scenes = [real_trial(video, -1, projector_in(fit)) for video in load(data / "scenes")]

    def figures(cases: list[Trial], weighings: dict[int, Weighing]) -> dict[str, float | None]:
        total = Tally()
        for trial in cases:
            total.add(score(trial.case, weighings[trial.fold], truths[Path(trial.name).stem]))
        return total.figures()

    print("| Evidence | Scenes F1 | Scenes false | Scenes DER | Conversations F1 | Conversations false |")
    for name, blind in VARIANTS.items():
        weighings = {
            fold: fit_weighing([trial for trial in trials if trial.fold != fold], effort.seed, blind)
            for fold in range(-1, pipeline.FOLDS)
        }
        if name == "No voices":  # Nor may voices place the speech that no face explains.
            for fold, weighing in weighings.items():
                deaf = Judge(0 * weighing.voice.hidden, 0 * weighing.voice.output)
                deaf.output[-1] = -1
                weighings[fold] = replace(weighing, voice=deaf)
        staged, real = (
            figures(scenes, weighings),
            figures([t for t in trials if t.source == "real"], weighings),
        )
        cells = name, staged["f1"], staged["false"], staged["der"], real["f1"], real["false"]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
        if not blind:
            unseen = [replace(t, case=Case.of(replace(t.case.recording, tracks=[]))) for t in scenes]
            print(f"| Sound alone | | | {figures(unseen, weighings)['der']} | | |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
