"""Linking face tracks into people. Two faces that are seen together are never one person."""

import numpy as np

from lipline.core.aggregation.recording import Track, unit
from lipline.core.arrays import Flags, Floats, Ints
from lipline.core.faces.look import PARTS

_COLOURS = sum(PARTS[:3])
# Log odds of one person: a constant, less so much for each difference in light, blue and red of skin,
# hair and clothes, and in the face's pattern. Set on television, against SFace's verdicts.
_ALIKE, _PATTERN = 6.6, 2.5
_COSTS = np.repeat(np.array([1.6, 5, 2, 4.5, 5, 5.5, 4.3, 2.6, 2.2], np.float32), 5) / 5
# SFace gives different people up to about 0.37.
_TEMPLATE_EVEN, _TEMPLATE_SLOPE = 0.38, 14
_SURE, _LIKELY = 3.0, 2.0
"""Pairs below the second are left until their voices can be heard too."""
_TEMPLATE_SIZE = 128


class Looks:
    """The mean look and template of each of some groups of tracks."""

    def __init__(self, groups: int) -> None:
        self._sums = np.zeros((groups, sum(PARTS) + _TEMPLATE_SIZE), np.float32)
        self.weights = np.zeros(groups)
        self._colours = np.zeros((groups, _COLOURS), np.float32)
        self._patterns = np.zeros((groups, PARTS[3]), np.float32)
        self.templates = np.zeros((groups, _TEMPLATE_SIZE), np.float32)
        self._has_template = np.zeros(groups, bool)

    @classmethod
    def of(cls, tracks: list[Track], groups: Ints) -> "Looks":
        looks = cls(int(groups.max(initial=-1)) + 1)
        for track, group in zip(tracks, groups, strict=True):
            looks.add(group, track)
        return looks

    def add(self, group: int, track: Track) -> None:
        if track.look is None:
            return
        weight, sums = len(track.boxes) ** 0.5, self._sums[group]
        self.weights[group] += weight
        sums[: sum(PARTS)] += weight * track.look
        self._colours[group] = sums[:_COLOURS] / self.weights[group]
        self._patterns[group] = unit(sums[_COLOURS : sum(PARTS)])
        if track.template is not None:
            sums[sum(PARTS) :] += weight * track.template
            self.templates[group], self._has_template[group] = unit(sums[sum(PARTS) :]), True

    def affinities(self, count: int) -> Floats:
        """Return the log odds that any two of the first ``count`` groups are one person."""
        return np.reshape([self.affinity(self, group, count) for group in range(count)], (count, count))

    def affinity(self, others: "Looks", other: int, count: int | None = None) -> Floats:
        """Return the log odds that each of the first ``count`` groups is the person of ``others[other]``."""
        odds = _ALIKE - np.abs(self._colours[:count] - others._colours[other]) @ _COSTS
        odds -= _PATTERN * (1 - self._patterns[:count] @ others._patterns[other])
        if others._has_template[other]:
            by_face = _TEMPLATE_SLOPE * (self.templates[:count] @ others.templates[other] - _TEMPLATE_EVEN)
            odds = np.where(self._has_template[:count], by_face + 0.5 * odds.clip(-2, 5), odds)
        # A track whose look was erased is like nobody.
        return np.where((self.weights[:count] > 0) & (others.weights[other] > 0), odds, -10.0)


def link_tracks(tracks: list[Track]) -> Ints:
    """Return a person's index for each track. Tracks come in order of their first frames."""
    company = _company(tracks)
    singles, groups = Looks.of(tracks, np.arange(len(tracks))), Looks(len(tracks))
    # First the repeats of one shot, in one pass, so that the slower merging has little left to do.
    group_of, count = np.full(len(tracks), -1), 0
    for index in np.argsort([-len(track.boxes) for track in tracks], kind="stable"):
        odds = np.append(groups.affinity(singles, index, count), _SURE)
        taken = group_of[company[index]]
        odds[taken[taken >= 0]] = -np.inf
        group_of[index] = odds.argmax()
        groups.add(group_of[index], tracks[index])
        count = max(count, group_of[index] + 1)
    pairs = groups.affinities(count)
    pairs[seen_together(tracks, group_of)] = -np.inf
    return merge_likeliest(pairs, groups.weights[:count] + 1e-9, _LIKELY).take(group_of)


def seen_together(tracks: list[Track], groups: Ints) -> Flags:
    """Return which groups of tracks share the picture at some time; each does with itself."""
    together = np.eye(groups.max(initial=-1) + 1, dtype=bool)
    for group, others in zip(groups, _company(tracks), strict=True):
        together[group, groups[others]] = True
    return together


def merge_likeliest(odds: Floats, weights: Floats, least: float, *, down_to: int = 1) -> Ints:
    """Cluster by average linkage while the best pair has ``least`` odds; -inf keeps two apart for good."""
    odds, weights, cluster_of = odds.copy(), weights.copy(), np.arange(len(odds))
    best = odds.max(axis=1, initial=-np.inf)
    for _ in range(len(odds) - down_to):
        kept = int(best.argmax())
        if not best[kept] > least:
            break
        gone = int(odds[kept].argmax())
        stale = np.isfinite(best) & ((odds[kept] >= best) | (odds[gone] >= best))
        stale[[kept, gone]] = True
        merged = np.average(odds[[kept, gone]], axis=0, weights=weights[[kept, gone]])
        odds[kept] = odds[:, kept] = merged
        odds[gone] = odds[:, gone] = -np.inf
        weights[kept] += weights[gone]
        best[stale] = odds[stale].max(axis=1)
        cluster_of[cluster_of == gone] = kept
    return np.unique(cluster_of, return_inverse=True)[1]


def _company(tracks: list[Track]) -> list[list[int]]:
    company: list[list[int]] = [[] for _ in tracks]
    showing: list[int] = []
    for index, track in enumerate(tracks):
        showing = [other for other in showing if tracks[other].stop > track.first]
        for other in showing:
            company[index].append(other)
            company[other].append(index)
        showing.append(index)
    return company
