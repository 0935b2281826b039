"""One pass over a file without a usable index, to mend its clock and to mark ways into it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from lipline.core.media.container import STREAMED_FORMATS, Container, Packet
from lipline.core.media.info import Mark, Track
from lipline.core.media.limits import check_duration
from lipline.core.media.packets import (
    INTERLEAVE_S,
    MARK_SPACING_S,
    end_of,
    marked_ticks,
    stamped_packets,
    ticks_of,
)

# Smaller steps of a clock are taken for jitter.
_STEP_S = 0.5


class _Leap(NamedTuple):
    """A packet whose time is far from the one before, and how its track stood until then."""

    fallback: Mark
    """The packet with the time that it would have had without the leap."""
    latest_s: float
    shift_s: float
    end_s: float


@dataclass
class _Course:
    """One track's progress. Its times are on the recording's clock; stated ones are as the file has them."""

    track: Track
    is_video: bool
    shift_s: float = 0.0
    start_s: float = math.inf
    end_s: float = 0.0
    latest_s: float | None = None
    """The last decoding time, since only that never runs backwards in a sound file."""
    position: int = -1
    leap: _Leap | None = None
    marks: list[Mark] = field(default_factory=list)

    def mark(self, packet: Packet, position: int, time_s: float) -> Mark:
        return Mark(position, packet.size, round((time_s + self.track.origin_s) / self.track.tick_s))


def survey(container: Container, tracks: Sequence[Track]) -> list[Track]:
    """Return the tracks with their extents and marks. Nothing is decoded."""
    streams = container.av.streams
    by_index = {track.index: _Course(track, streams[track.index].type == "video") for track in tracks}
    courses = list(by_index.values())
    for packet in stamped_packets(container, by_index):
        course = by_index[packet.stream_index]
        track, position = course.track, packet.pos
        stated_s = track.seconds(ticks_of(packet))
        if position is not None and position > course.position:
            has_jumped = False
            if container.format in STREAMED_FORMATS:
                has_jumped = _follow_clock(packet, position, course, courses)
            elif container.format == "mxf" and course.is_video:
                # Each frame is stored beside its sound, which tells how many were lost in damage.
                behind_s = max(each.end_s for each in courses) - stated_s - course.shift_s
                if has_jumped := behind_s > _STEP_S:
                    course.shift_s += behind_s
            course.position = position
            time_s = track.seconds(marked_ticks(container, packet)) + course.shift_s
            is_due = not course.marks or (
                time_s >= track.seconds(course.marks[-1].ticks) + MARK_SPACING_S
                and (packet.is_keyframe or not course.is_video)
            )
            if has_jumped or is_due:
                check_duration(time_s)
                course.marks.append(course.mark(packet, position, time_s))
        course.start_s = min(course.start_s, stated_s + course.shift_s)
        course.end_s = max(course.end_s, end_of(packet, track) + course.shift_s)
    return [
        replace(each.track, start_s=min(each.start_s, each.end_s), end_s=each.end_s, marks=tuple(each.marks))
        for each in courses
    ]


def _follow_clock(packet: Packet, position: int, course: _Course, courses: list[_Course]) -> bool:
    """Set the shift that makes a track play on across a jump of its clock; return whether it changed."""
    shown_s = course.track.seconds(ticks_of(packet))
    stated_s = shown_s if packet.dts is None else course.track.seconds(packet.dts)
    leap, course.leap = course.leap, None
    latest_s, old_shift_s = course.latest_s, course.shift_s
    step_s = math.inf if latest_s is None else stated_s + old_shift_s - latest_s
    is_back = (
        leap is not None
        and abs(step_s) > _STEP_S
        and 0 <= stated_s + leap.shift_s - leap.latest_s < 2 * _STEP_S
    )
    if leap and is_back:  # One timestamp was garbled, and the clock never moved.
        if course.marks[-1].position == leap.fallback.position:
            course.marks.pop()
        course.marks.append(leap.fallback)
        course.shift_s, course.end_s = leap.shift_s, leap.end_s
    elif abs(step_s) > _STEP_S:
        if latest_s is not None:
            course.leap = _Leap(
                course.mark(packet, position, course.end_s), latest_s, old_shift_s, course.end_s
            )
        if not 0 < step_s <= INTERLEAVE_S:
            course.shift_s = _shift_after_jump(shown_s, step_s > 0, position, course, courses)
    course.latest_s = stated_s + course.shift_s
    return is_back or course.shift_s != old_shift_s


def _shift_after_jump(
    stated_s: float, is_ahead: bool, position: int, course: _Course, courses: list[_Course]
) -> float:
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
    time_s = stated_s + course.shift_s
    # A step forward over about as many unreadable bytes as that time takes is damage, and time did pass.
    if is_ahead and (position - last_position) * end_s > 0.25 * last_position * (time_s - end_s) > 0:
        return course.shift_s
    return end_s - stated_s
