"""Finding where the tracks of an indexed file end, by reading its last seconds."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from lipline.core.media.container import Container
from lipline.core.media.info import Track
from lipline.core.media.packets import end_of, stamped_packets

_TAIL_S = 1.0
_SHORTFALL_S = 0.1


def measure_ends(
    container: Container, tracks: Sequence[Track], declared_s: float, promised_s: float
) -> list[Track] | None:
    """Return the tracks with their ends, read from the file's tail; None if no index leads there."""
    target_s = declared_s - _TAIL_S
    if container.format in ("matroska", "avi", "mxf"):
        # These seek without their index too: by reading all that comes before, or by a guess.
        ends = _read_ends(container, tracks, target_s, most_bytes=container.size // 2)
        if not ends or (promised_s and abs(ends.get(tracks[0].index, 0) - promised_s) > _SHORTFALL_S):
            return None
    else:
        ends = _read_ends(container, tracks, target_s)
    while len(ends) < len(tracks) and target_s > 0:  # A track has ended early.
        target_s = declared_s - 4 * (declared_s - target_s)
        ends = _read_ends(container, tracks, target_s)
    return [replace(track, end_s=ends.get(track.index, 0.0)) for track in tracks] if ends else None


def _read_ends(
    container: Container, tracks: Sequence[Track], from_s: float, most_bytes: float = math.inf
) -> dict[int, float]:
    """Return by index the ends of the tracks that are met after a seek; none if that takes too many bytes."""
    by_index = {track.index: track for track in tracks}
    leader = tracks[0]
    most_bytes += container.bytes_read
    ends: dict[int, float] = {}
    if not container.seek_time(leader.index, int((max(from_s, 0) + leader.origin_s) / leader.tick_s)):
        return {}
    for packet in stamped_packets(container, by_index):
        index = packet.stream_index
        has_guessed = container.format == "mxf" and index not in ends and not packet.is_keyframe
        if has_guessed or container.bytes_read > most_bytes:
            return {}
        if not packet.is_discard:
            ends[index] = max(ends.get(index, 0.0), end_of(packet, by_index[index]))
    return ends
