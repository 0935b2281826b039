"""The paper's measurements of a window: weights for each mouth, and every mouth's MI under them."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from lipline.core.arrays import Floats, Pixels
from lipline.core.errors import InvalidInputError
from lipline.core.faces.boxes import TrackedPicture
from lipline.core.optimisers.randomness import random_state
from lipline.core.paper.criteria import Pairing
from lipline.core.paper.decision import contenders, normalised_difference
from lipline.core.paper.features import audio_features, video_densities, video_features
from lipline.core.paper.information import efficiency
from lipline.core.paper.mouths import MIN_FLOWS, MouthWatcher, SeenMouth, face_box
from lipline.core.paper.options import PaperOptions
from lipline.core.paper.weights import WeightSearch
from lipline.core.results import WindowScore
from lipline.core.span import FRAME_MS, SAMPLE_RATE, SAMPLES_PER_FRAME, Span

__all__ = ["PaperScorer", "Soundtrack", "face_box", "score_mouths", "score_window"]


class Soundtrack:
    """The audio features of a stretch of a recording."""

    def __init__(self, sound: Floats, start_ms: int = 0) -> None:
        self._first, lead_ms = divmod(start_ms, FRAME_MS)
        self._cepstra = audio_features(np.pad(sound, (lead_ms * SAMPLE_RATE // 1000, 0)))

    def pair(self, mouth: SeenMouth) -> Pairing:
        """Return the mouth with the sound of its own frames."""
        return Pairing(self._cepstra[mouth.frames - self._first], mouth.densities)


class PaperScorer:
    """Scores one chunk: ``watch`` each of its pictures in order, then ``score``."""

    def __init__(self, windows: Sequence[Span], options: PaperOptions, seed: int) -> None:
        self._watcher, self._options, self._seed = MouthWatcher(windows), options, seed
        self._disregarded: Collection[int] = ()

    def watch(self, tracked: TrackedPicture) -> None:
        """Take the next picture. It is not kept."""
        self._watcher.watch(tracked)

    def disregard(self, tracks: Collection[int]) -> None:
        """Leave out tracks that turned out not to be faces, so that they win no window."""
        self._disregarded = tracks

    def score(
        self, sound: Floats, sound_start_ms: int, progress: Callable[[float], None] | None = None
    ) -> list[WindowScore]:
        """Return a score for each window and face, given sound at 16 kHz that covers the windows.

        ``progress`` is told the share done before each window, and may raise to abort.
        """
        soundtrack, seen = Soundtrack(sound, sound_start_ms), self._watcher.finish()
        scores = []
        for index, (window, mouths) in enumerate(seen.items()):
            if progress:
                progress(index / len(seen))
            if kept := {track: mouth for track, mouth in mouths.items() if track not in self._disregarded}:
                scores += score_window(window, kept, soundtrack, self._options, self._seed)
        return scores


def score_mouths(
    mouths: Sequence[Pixels], sound: Floats, options: PaperOptions | None = None, seed: int = 0
) -> list[WindowScore]:
    """Score arrays as one window; each score's ``track`` is its mouth's index.

    Each mouth is uint8 of shape (T, H, W), about 32 pixels across, at 25 frames a second. ``sound`` is mono
    at 16 kHz and starts with the first frame.
    """
    lengths = {len(mouth) for mouth in mouths}
    if len(lengths) != 1 or (count := min(lengths)) <= MIN_FLOWS:
        raise InvalidInputError(
            f"need mouths of one length, at least {MIN_FLOWS + 1} frames, got lengths {sorted(lengths)}"
        )
    if len(sound) < (needed := (count - 1) * SAMPLES_PER_FRAME):
        raise InvalidInputError(f"{count} frames need {needed} samples at 16 kHz, got {len(sound)}")
    seen = {
        index: SeenMouth(np.arange(count - 1), video_densities(video_features(mouth)), (index, 0))
        for index, mouth in enumerate(mouths)
    }
    return score_window(Span(0, count * FRAME_MS), seen, Soundtrack(sound), options or PaperOptions(), seed)


def score_window(
    window: Span, mouths: Mapping[int, SeenMouth], soundtrack: Soundtrack, options: PaperOptions, seed: int
) -> list[WindowScore]:
    """Return each track's weights, and eqs. 24 to 27 against the mouths that are on screen with it.

    Searches stop early unless the options forbid it, but later if their mouths are in a close contest.
    """
    pairings = {track: soundtrack.pair(mouth) for track, mouth in mouths.items()}

    @functools.cache
    def search(tracks: tuple[int, ...]) -> WeightSearch:
        places = (number for track in tracks for number in mouths[track].centre)
        own_seed = int(random_state(seed, window.start_ms, *places)[0])
        return WeightSearch([pairings[track] for track in tracks], options, own_seed)

    def score(track: int, close: Collection[int]) -> WindowScore:
        company = _company(mouths, track)
        fitted = company if options.criterion == "delta-ecc" else (track,)
        optimum = search(fitted).best(is_close=any(other in close for other in fitted))
        weights = optimum.weights
        cross_mi = {other: float(pairings[other].information(weights[np.newaxis])[0]) for other in company}
        return WindowScore(
            window,
            track,
            mi=cross_mi[track],
            efficiency=efficiency(pairings[track].joint_density(weights)),
            weights=tuple(weights.tolist()),
            offset_ms=0,
            evaluations=optimum.evaluations,
            cross_mi=cross_mi,
            difference=normalised_difference(cross_mi, track),
        )

    scores = [score(track, ()) for track in mouths]
    close = contenders(scores)
    return [score(track, close) for track in mouths] if close else scores


def _company(mouths: Mapping[int, SeenMouth], track: int) -> tuple[int, ...]:
    """Return, from left to right, the tracks that are seen in at least half of this one's frames.

    That keeps faces on the two sides of a cut from competing with each other.
    """
    frames = set(mouths[track].frames.tolist())
    present = (
        t for t, mouth in mouths.items() if 2 * len(frames & set(mouth.frames.tolist())) >= len(frames)
    )
    return tuple(sorted(present, key=lambda other: mouths[other].centre))
