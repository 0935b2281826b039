from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipline.core.audio.speech import listening_spans
from lipline.core.errors import InvalidInputError
from lipline.core.plan import count_chunks, plan_chunk
from lipline.core.settings import Settings
from lipline.core.span import Span


def chunks_of(duration_ms, chosen):
    return [plan_chunk(index, duration_ms, chosen) for index in range(count_chunks(duration_ms, chosen))]


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 200_000), st.integers(10, 100), st.integers(5, 10), st.integers(25, 2000))
def test_chunks_tile_the_recording_and_share_out_one_grid(duration_ms, window, hop, chunk):
    chosen = Settings(window_ms=40 * window, hop_ms=40 * hop, chunk_ms=40 * chunk)
    chunks = chunks_of(duration_ms, chosen)

    grid = [Span(0, min(chosen.window_ms, duration_ms))]
    while grid[-1].end_ms < duration_ms:
        start = grid[-1].start_ms + chosen.hop_ms
        grid.append(Span(start, min(start + chosen.window_ms, duration_ms)))
    assert [window for chunk in chunks for window in chunk.windows] == grid
    assert (chunks[0].span.start_ms, chunks[-1].span.end_ms) == (0, duration_ms)
    assert all(a.span.end_ms == b.span.start_ms for a, b in pairwise(chunks))
    for chunk in chunks:
        assert all(chunk.pictures.overlap_ms(window) == window.length_ms for window in chunk.windows)
        for heard in listening_spans(len(Span(0, duration_ms).frames)):
            if heard[len(heard) // 2] in chunk.span.frames:
                assert heard[0] in chunk.sound.frames and heard[-1] in chunk.sound.frames


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"window_ms": 200}, "the window"),
        ({"window_ms": 2010}, "multiple of 40"),
        ({"hop_ms": 4000}, "the hop"),
        ({"chunk_ms": 10**7}, "the chunk"),
        ({"method": "papr"}, "sync or paper"),
        ({"speakers": 0}, "speakers"),
        ({"audio_track": 0}, "counted from 1"),
    ],
)
def test_bad_settings_name_their_cause(changes, cause):
    with pytest.raises(InvalidInputError, match=cause):
        Settings(**changes)
