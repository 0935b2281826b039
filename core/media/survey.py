"""Finding where each track starts and ends, and marking a way into files that have no usable index."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from lipline.core.media.container import STREAMED_FORMATS, Container, Packet
from lipline.core.media.info import Mark, Track
from lipline.core.media.limits import check_duration
from lipline.core.media.packets import INTERLEAVE_S, MARK_SPACING_S, stamped_packets, ticks_of

_TAIL_S = 1.0
_SHORTFALL_S = 0.1
# Smaller steps back are taken for jitter, or for frames stored out of order.
_STEP_BACK_S = 0.5


def _end_of(packet: Packet, track: Track) -> float:
    return track.seconds(ticks_of(packet) + (packet.duration or 0))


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
            ends[index] = max(ends.get(index, 0.0), _end_of(packet, by_index[index]))
    return ends


@dataclass
class _Course:
    """One track's progress through a survey."""

    track: Track
    is_video: bool
    shift_s: float = 0.0
    start_s: float = math.inf
    latest_s: float | None = None
    end_s: float = 0.0
    position: int = -1
    marked_s: float = -math.inf
    marks: list[Mark] = field(default_factory=list)


def survey(container: Container, tracks: Sequence[Track]) -> list[Track]:
    """Return the tracks with their extents and marks, from one pass over all packets. Nothing is decoded."""
    streams = container.av.streams
    courses = {track.index: _Course(track, streams[track.index].type == "video") for track in tracks}
    may_jump = container.format in STREAMED_FORMATS
    for packet in stamped_packets(container, courses):
        course = courses[packet.stream_index]
        track, ticks, position = course.track, ticks_of(packet), packet.pos
        if position is not None and position > course.position:
            shift_s = course.shift_s
            if may_jump:
                shift_s = _shift_for(track.seconds(ticks), position, course, list(courses.values()))
            elif container.format == "mxf" and course.is_video:
                # Each frame is stored beside its sound, which tells how many were lost in damage.
                behind_s = max(each.end_s for each in courses.values()) - track.seconds(ticks) - shift_s
                shift_s += behind_s if behind_s > _STEP_BACK_S else 0.0
            has_jumped = shift_s != course.shift_s
            course.shift_s, course.position = shift_s, position
            time_s = track.seconds(ticks) + shift_s
            is_due = time_s >= course.marked_s + MARK_SPACING_S
            if has_jumped or not course.marks or (is_due and (packet.is_keyframe or not course.is_video)):
                course.marks.append(Mark(position, packet.size, ticks + round(shift_s / track.tick_s)))
                course.marked_s = time_s
                check_duration(time_s)
            course.latest_s = time_s
        course.start_s = min(course.start_s, track.seconds(ticks) + course.shift_s)
        course.end_s = max(course.end_s, _end_of(packet, track) + course.shift_s)
    return [
        replace(
            course.track,
            start_s=min(course.start_s, course.end_s),
            end_s=course.end_s,
            marks=tuple(course.marks),
        )
        for course in courses.values()
    ]


def _shift_for(stated_s: float, position: int, course: _Course, courses: list[_Course]) -> float:
    """Return what to add to a packet's stated time, so that the recording plays on across a jump."""
    time_s = stated_s + course.shift_s
    if course.latest_s is not None and -_STEP_BACK_S <= time_s - course.latest_s <= INTERLEAVE_S:
        return course.shift_s
    is_ahead = course.latest_s is None or time_s > course.latest_s
    for other in courses:
        # Keep in step with a track that has crossed this jump already, or that ran on through a hole in ours.
        if other is course or other.latest_s is None or not (is_ahead or other.shift_s != course.shift_s):
            continue
        if abs(stated_s + other.shift_s - other.latest_s) <= INTERLEAVE_S:
            return other.shift_s
    end_s = max(each.end_s for each in courses)
    last_position = max(each.position for each in courses)
    if last_position < 0:
        return course.shift_s
    # A step forward over about as many unreadable bytes as that time takes is damage, and time did pass.
    if is_ahead and (position - last_position) * end_s > 0.25 * last_position * (time_s - end_s) > 0:
        return course.shift_s
    return end_s - stated_s
