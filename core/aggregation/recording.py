"""Joining the chunks' evidence into one recording's, with tracks carried over the seams."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lipline.core.arrays import Flags, Floats
from lipline.core.evidence import ChunkEvidence, Listening, TrackEvidence
from lipline.core.faces.boxes import overlap
from lipline.core.paper.decision import speaking_frames
from lipline.core.results import WindowScore
from lipline.core.settings import Settings
from lipline.core.span import FRAME_MS


@dataclass(slots=True)
class Track:
    """One face in consecutive frames. Arrays have a row a frame; see ``TrackEvidence``."""

    first: int
    boxes: Floats
    clarity: Floats
    mouth: Floats
    speaking: Floats
    """Under the paper's method, 1 where its rule has the face speaking, else 0."""
    windows: Floats
    """A row a window: its first frame, its stop, its MI and its offset in frames."""
    look: Floats | None
    template: Floats | None
    thumbnail: bytes | None
    parts: tuple[tuple[int, int], ...]

    @property
    def stop(self) -> int:
        return self.first + len(self.boxes)


@dataclass(slots=True)
class Recording:
    """All that is known of a recording before anything is decided."""

    picture_height: int
    sound: Floats
    voice: Floats
    listenings: list[Listening]
    tracks: list[Track]

    @property
    def frames(self) -> int:
        return len(self.voice)


def assemble(chunks: Iterable[tuple[ChunkEvidence, list[WindowScore]]], settings: Settings) -> Recording:
    """Join chunks, which come in order."""
    sounds, voices, listenings, height = [], [], [], 0
    chains: list[list[Track]] = []
    open_chains: list[list[Track]] = []
    for index, (evidence, scores) in enumerate(chunks):
        sounds.append(evidence.sound)
        voices.append(evidence.voice)
        listenings += evidence.listenings
        height = max(height, evidence.picture_height)
        own = range(evidence.first, evidence.first + len(evidence.voice))
        decided = speaking_frames(scores, own, settings.paper) if settings.method == "paper" else {}
        by_track = defaultdict(list)
        for score in scores:
            frames = score.span.frames
            by_track[score.track].append((frames.start, frames.stop, score.mi, score.offset_ms / FRAME_MS))
        waiting, open_chains = open_chains, []
        for stored in evidence.tracks:
            part = _track(stored, index, np.reshape(by_track[stored.number], (-1, 4)))
            if stored.number in decided:
                part.speaking = _cut(decided[stored.number], part, own)
            matches = [float(overlap(chain[-1].boxes[-1], part.boxes[0])) for chain in waiting]
            if stored.from_before and max(matches, default=0) > 0.5:
                chain = waiting.pop(int(np.argmax(matches)))
            else:
                chains.append(chain := [])
            chain.append(part)
            if stored.goes_on:
                open_chains.append(chain)
    tracks = [_join(chains.pop()) for _ in range(len(chains))]  # Each chain is freed as it is joined.
    tracks.sort(key=lambda track: (track.first, float(track.boxes[0, 0]), float(track.boxes[0, 1])))
    return Recording(height, np.concatenate(sounds), np.concatenate(voices), listenings, tracks)


def _cut(flags: Flags, track: Track, own: range) -> Floats:
    return flags[track.first - own.start : track.stop - own.start].astype(np.float32)


def _track(stored: TrackEvidence, chunk: int, windows: Floats) -> Track:
    # The stored levels fit half precision exactly, and a long video call has millions of rows.
    arrays = (a.astype(np.float16) for a in (stored.boxes, stored.clarity, stored.mouth, stored.speaking))
    boxes, clarity, mouth, speaking = arrays
    portrait = stored.look, stored.template, stored.thumbnail
    return Track(stored.first, boxes, clarity, mouth, speaking, windows, *portrait, ((chunk, stored.number),))


def _join(parts: list[Track]) -> Track:
    looks = [part.look for part in parts if part.look is not None]
    templates = [part.template for part in parts if part.template is not None]
    return Track(
        first=parts[0].first,
        boxes=np.concatenate([part.boxes for part in parts]),
        clarity=np.concatenate([part.clarity for part in parts]),
        mouth=np.concatenate([part.mouth for part in parts]),
        speaking=np.concatenate([part.speaking for part in parts]),
        windows=np.concatenate([part.windows for part in parts]),
        look=np.mean(looks, axis=0, dtype=np.float32) if looks else None,
        template=unit(np.sum(templates, axis=0, dtype=np.float32)) if templates else None,
        thumbnail=max(parts, key=lambda part: len(part.boxes)).thumbnail,
        parts=tuple(part.parts[0] for part in parts),
    )


def unit(vectors: Floats) -> Floats:
    """Scale vectors, along the last axis, to length 1; zero stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))
