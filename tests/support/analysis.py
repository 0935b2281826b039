"""Analysing a file in the test's own process, with no database."""

from dataclasses import replace

import av
import numpy as np

from lipline.core.aggregation import aggregate
from lipline.core.analysis import analyse_chunk
from lipline.core.media.fingerprint import fingerprint
from lipline.core.media.probe import probe
from lipline.core.plan import count_chunks, plan_chunk
from lipline.core.settings import Settings
from support.media import CLIP_FRAME_RATE, read_clip


def analyse(path, settings=None, setup="basic"):
    """Return the file's facts, and each chunk's result."""
    settings = settings or Settings()
    with path.open("rb") as file:
        info, content = probe(file), fingerprint(file)
        chunks = [
            plan_chunk(i, info.duration_ms, settings) for i in range(count_chunks(info.duration_ms, settings))
        ]
        return info, [
            analyse_chunk(file, info, chunk, settings, setup, fingerprint=content) for chunk in chunks
        ]


def timeline_of(path, settings=None, setup="basic"):
    info, results = analyse(path, settings, setup)
    return aggregate([(result.evidence, result.windows) for result in results], info, settings or Settings())


def redrawn(draw, size=(640, 360)):
    """Return the example with each picture replaced by ``draw(seconds, rgb)``."""
    clip = read_clip()

    def pictures():
        for index, frame in enumerate(clip.pictures()):
            image = draw(index / CLIP_FRAME_RATE, frame.to_ndarray(format="rgb24"))
            yield av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")

    return replace(clip, pictures=pictures, size=size)


def talkers(timeline, start_ms, end_ms):
    """Return the (speaker, basis) pairs that fill most of a span."""
    shares = {}
    for turn in timeline.turns:
        shared = min(turn.span.end_ms, end_ms) - max(turn.span.start_ms, start_ms)
        shares[turn.speaker, turn.basis] = shares.get((turn.speaker, turn.basis), 0) + max(shared, 0)
    return {who for who, shared in shares.items() if shared > 0.6 * (end_ms - start_ms)}
