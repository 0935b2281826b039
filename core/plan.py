"""Laying a grid of overlapping windows over a recording, and grouping them into chunks."""

from dataclasses import dataclass

from lipline.core.settings import Settings
from lipline.core.span import Span

# Mouth features look about half a second each way, and lips may be a second away from their sound.
PICTURE_CONTEXT_MS = 1000
# The speech model hears ten seconds at a time, and is surest in the middle.
SOUND_CONTEXT_MS = 5000


@dataclass(frozen=True, slots=True)
class Chunk:
    """One job's share of a recording. The chunks' spans tile it; each window has one owner."""

    index: int
    span: Span
    windows: tuple[Span, ...]
    """The windows that start in ``span``."""
    pictures: Span
    """What is decoded of the picture: the span, its windows, and context."""
    sound: Span


def count_chunks(duration_ms: int, settings: Settings) -> int:
    """Return the number of chunks. The last one takes a short remainder with it."""
    return max(round(duration_ms / settings.chunk_ms), 1)


def plan_chunk(index: int, duration_ms: int, settings: Settings) -> Chunk:
    """Return chunk ``index`` of a recording."""
    is_last = index == count_chunks(duration_ms, settings) - 1
    start_ms = index * settings.chunk_ms
    span = Span(start_ms, duration_ms if is_last else start_ms + settings.chunk_ms)
    return lay_windows(index, span, duration_ms, settings)


def lay_windows(index: int, span: Span, duration_ms: int, settings: Settings) -> Chunk:
    """Return the chunk that owns ``span``."""
    start_ms = span.start_ms
    hop_ms, window_ms = settings.hop_ms, settings.window_ms
    # The grid stops at the first window that reaches the end, which is cut short there.
    grid_end_ms = max(duration_ms - window_ms + hop_ms, 1)
    starts = range(-(-start_ms // hop_ms) * hop_ms, min(span.end_ms, grid_end_ms), hop_ms)
    windows = tuple(Span(start, min(start + window_ms, duration_ms)) for start in starts)
    end_ms = max((span.end_ms, *(window.end_ms for window in windows)))

    def widened(context_ms: int) -> Span:
        return Span(max(start_ms - context_ms, 0), min(end_ms + context_ms, duration_ms))

    return Chunk(index, span, windows, widened(PICTURE_CONTEXT_MS), widened(SOUND_CONTEXT_MS))
