"""Training the mouth and sound networks together."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lipline.core import models
from lipline.core.fitting.footage import Footage
from lipline.core.fitting.lessons import LENGTH, MAX_OFFSET, REACH, Lesson, Lessons
from lipline.core.fitting.networks import MouthNetwork, SoundNetwork, export
from lipline.core.formats.truth import SPEAKING, UNKNOWN
from lipline.core.sync import PAIRS
from lipline.core.sync.projection import Projector

_BATCH = 16
_SHIFTS = torch.arange(-REACH, REACH + 1)
# One frame off is half right, since offsets are not whole frames; two off is neither right nor wrong.
_RIGHT = torch.full((len(_SHIFTS),), -torch.inf).index_put(
    (torch.tensor([REACH - 1, REACH, REACH + 1]),), torch.tensor([0.1, 0.8, 0.1]).log()
)
_WRONG = _SHIFTS.abs() > 2


def train_projector(
    footage: list[Footage], folder: Path, *, steps: int, seed: int, progress: Callable[[], None]
) -> Projector:
    """Fit both networks and write them into ``folder``. ``progress`` is called after each step."""
    torch.manual_seed(seed)
    lessons = Lessons(footage, np.random.default_rng(seed))
    mouth, sound = MouthNetwork(), SoundNetwork()
    mouth.frame.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW([*mouth.parameters(), *sound.parameters()], weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps, pct_start=0.15)
    for step in range(steps):
        batch = [lessons.draw() for _ in range(_BATCH)]
        labels = torch.from_numpy(np.stack([lesson.labels for lesson in batch]))
        seen = mouth(torch.from_numpy(np.stack([lesson.mouth for lesson in batch])))
        heard = sound(torch.from_numpy(np.stack([lesson.sound for lesson in batch])))
        speaking = labels == SPEAKING
        lips = seen[:, :PAIRS] * speaking[:, None]
        shifted = torch.einsum("bpt,bpst->bst", lips, heard.unfold(2, LENGTH, 1))
        loss = _sync_loss(shifted, lips, heard, speaking) + 2 * _speaking_loss(seen[:, PAIRS], labels)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
        _realign(batch, shifted.detach().sum(dim=2), settled=step > steps // 10)
        progress()
    folder.mkdir(parents=True, exist_ok=True)
    projector = Projector(folder / models.MOUTH.names[0], folder / models.SOUND.names[0])
    export(mouth, projector.mouth_path)
    export(sound, projector.sound_path)
    return projector


def _sync_loss(shifted: Tensor, lips: Tensor, heard: Tensor, speaking: Tensor) -> Tensor:
    """Pick the true sound among shifted and foreign ones, by the plain sum of products over a stretch.

    That makes the sum a log likelihood ratio, which is near 0 for a mouth that cannot be made out.
    """
    foreign = torch.einsum("bpt,cpt->bct", lips, heard[:, :, REACH : REACH + LENGTH])
    own = torch.eye(len(lips), dtype=torch.bool)[:, :, None]
    loss = torch.zeros(())
    for length in (7, 14):
        sums, others, shares = (x.unfold(-1, length, 3).sum(-1) for x in (shifted, foreign, speaking.float()))
        right = (sums + _RIGHT[:, None]).logsumexp(dim=1)
        rivals = torch.cat([right[:, None], sums[:, _WRONG], others.masked_fill(own, -torch.inf)], dim=1)
        loss = loss + ((rivals.logsumexp(dim=1) - right) * shares).sum() / (shares.sum() + 1) / 2
    return loss


def _speaking_loss(logits: Tensor, labels: Tensor) -> Tensor:
    # Silent faces are the rarer in footage to fit on, and the commoner in use.
    weights = (labels != UNKNOWN) * torch.where(labels == SPEAKING, 0.7, 1.5)
    targets = torch.where(labels == SPEAKING, 0.98, 0.02)
    return functional.binary_cross_entropy_with_logits(logits, targets, weights)


def _realign(batch: list[Lesson], by_shift: Tensor, *, settled: bool) -> None:
    """Move each track's offset to where its recent lessons matched best. Otherwise the pairs blur."""
    offsets = np.arange(-MAX_OFFSET, MAX_OFFSET + 1)
    assumed = [lesson.subject.offset for lesson in batch]
    for lesson, offset, scores in zip(batch, assumed, by_shift.numpy(), strict=True):
        subject = lesson.subject
        subject.offset_scores = 0.9 * subject.offset_scores + scores[REACH + offsets - offset]
        if settled:
            subject.offset = int(offsets[(subject.offset_scores - 0.5 * offsets**2).argmax()])
