"""Fitting the aggregator's three judges."""

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from lipline.core.aggregation.alone import alone_cues, matches
from lipline.core.aggregation.together import Company
from lipline.core.aggregation.voices import Voices
from lipline.core.aggregation.weighing import Judge, Weighing
from lipline.core.arrays import Floats, Ints
from lipline.core.fitting.trials import Trial
from lipline.core.formats.truth import UNKNOWN

SHARES = {"real": 0.2, "roughened": 0.1, "dubbed": 0.03, "staged": 0.67}
"""The weight of each kind of trial, however much or little there is of it."""
_HIDDEN, _STEPS, _BATCH = 24, 2000, 1024
_DECAY = 5e-4


def fit_weighing(trials: list[Trial], seed: int, blind: dict[str, list[slice]] | None = None) -> Weighing:
    """``blind`` keeps a judge from using some columns of its cues, to measure what they add."""
    blind = blind or {}
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    labels = np.concatenate([own for trial in trials for own in trial.labels])
    sources = np.repeat([trial.source for trial in trials], [sum(map(len, trial.labels)) for trial in trials])
    weights = np.zeros(len(labels))
    for source, share in SHARES.items():
        known = (sources == source) & (labels != UNKNOWN)
        weights[known] = share / max(known.sum(), 1)

    cues = [alone_cues(t.case, face, matches(t.case, face)) for t in trials for face in t.case.faces]
    alone = _fit(np.concatenate(cues), labels, weights, blind.get("alone", []))
    voice = _fit(*_voice_examples(trials, rng), [])
    cues = [own for trial in trials for own in Company(trial.case, alone, voice).cues()]
    return Weighing(alone, voice, _fit(np.concatenate(cues), labels, weights, blind.get("together", [])))


def _voice_examples(trials: list[Trial], rng: Generator) -> tuple[Floats, Floats, Floats]:
    cues, labels, weights = [], [], []
    for trial in trials:
        if trial.speaking is None or not (stretches := trial.case.speech.stretches):
            continue
        voices = Voices(trial.case.speech, trial.case.recording.voice)
        solo = trial.speaking * np.where(trial.speaking.sum(axis=1, keepdims=True) > 1, 0.1, 1)
        amounts = np.array([solo[stretch.start : stretch.stop].sum(axis=0) for stretch in stretches])
        owners = np.where(amounts.max(axis=1) > 0.7 * amounts.sum(axis=1), amounts.argmax(axis=1), -1)
        for owner in np.unique(owners[owners >= 0]):
            everything = np.flatnonzero(owners == owner)
            for members in (everything, everything[rng.random(len(everything)) < 0.5]):
                rows = np.flatnonzero(owners >= 0)
                if len(members):
                    rows = rows[(rows != members[0]) | (len(members) > 1)]
                    cues.append(voices.cues(members, np.ones(len(members)), rows))
                    labels.append(owners[rows] == owner)
                    # Even odds beforehand, so that the judge gives a likelihood ratio.
                    weights.append(np.where(labels[-1], max(len(set(owners)) - 1, 1), 1.0))
    return np.concatenate(cues), np.concatenate(labels).astype(float), np.concatenate(weights)


def _fit(cues: Floats, labels: Floats | Ints, weights: Floats, blind: list[slice]) -> Judge:
    mean, scale = cues.mean(axis=0), 1 / (cues.std(axis=0) + 0.1)
    for columns in blind:
        scale[columns] = 0
    inputs, targets = torch.tensor((cues - mean) * scale).float(), torch.tensor(labels).float()
    hidden, output = torch.nn.Linear(len(mean), _HIDDEN), torch.nn.Linear(_HIDDEN + len(mean), 1)
    optimiser = torch.optim.Adam(
        [*hidden.parameters(), *output.parameters()], weight_decay=_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-2, total_steps=_STEPS)
    for rows in torch.multinomial(torch.tensor(weights), _STEPS * _BATCH, replacement=True).view(_STEPS, -1):
        # Noise on the cues keeps the judge smooth, where a few minutes of real footage would make it jagged.
        batch = inputs[rows] + 0.15 * torch.randn(_BATCH, len(mean))
        odds = output(torch.cat([hidden(batch).tanh(), batch], dim=1))[:, 0]
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(odds, targets[rows]).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    # The standardisation is folded into the weights.
    into, direct = hidden.weight.detach().numpy() * scale, output.weight.detach().numpy()[0]
    first = np.vstack([into.T, hidden.bias.detach().numpy() - into @ mean])
    last = output.bias.detach().numpy() - (direct[_HIDDEN:] * scale) @ mean
    second = np.concatenate([direct[:_HIDDEN], direct[_HIDDEN:] * scale, last])
    return Judge(first.astype(np.float32), second.astype(np.float32))
