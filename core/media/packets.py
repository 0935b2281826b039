"""Reading packets from any point of a recording, stamped as they are when it is read from the start."""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import BinaryIO

from lipline.core.media.container import BARE_FORMATS, Container, Packet
from lipline.core.media.info import Mark, Track
from lipline.core.media.layout import Detour, detour_to

# How far apart in time neighbouring packets of two streams may lie.
INTERLEAVE_S = 10.0
MARK_SPACING_S = 15.0
# How far before a packet's stated place reading must begin, for that packet to come out whole.
_LEAD_IN_BYTES = {"avi": 8, "mpeg": 4096}
# A frame that has only a decoding time is shown at most this much later.
_REORDERING_S = 0.5
_MOST_TS_REORDERING = 10 * 90_000


def ticks_of(packet: Packet) -> int:
    """Return a stamped packet's presentation time or, failing that, its decoding time."""
    pts = packet.pts
    return pts if pts is not None else packet.dts or 0


def marked_ticks(container: Container, packet: Packet) -> int:
    """Return the timestamp that a mark corrects. In MP4, the other depends on the fragments seen so far."""
    return packet.dts or 0 if container.format == "mov" else ticks_of(packet)


def end_of(packet: Packet, track: Track) -> float:
    return track.seconds(ticks_of(packet) + (packet.duration or 0))


def latest_showing_s(packet: Packet, track: Track) -> float:
    """Return a time by which a video packet's frame is surely shown."""
    return track.seconds(ticks_of(packet)) + (_REORDERING_S if packet.pts is None else 0.0)


def stamped_packets(container: Container, indexes: Collection[int]) -> Iterator[Packet]:
    """Yield the given streams' packets; one without a decoding time follows on from the one before."""
    counted = set(indexes) if container.format in BARE_FORMATS else set()
    if container.format == "mxf" and not container.trusts_index:  # Its frames' times are in the index alone.
        counted = {stream.index for stream in container.av.streams.video}
    following = dict.fromkeys(indexes, 0)
    positions = dict.fromkeys(indexes, 0)
    container.keep_only(indexes)
    for packet in container.packets():
        index = packet.stream_index
        if index not in following:
            continue
        if container.format == "mpegts" and (position := packet.pos) is not None:
            if position < positions[index]:  # Left over from before the streams were renumbered.
                continue
            positions[index] = position
            if packet.dts is not None and abs(ticks_of(packet) - packet.dts) > _MOST_TS_REORDERING:
                packet.pts = None  # Garbled in transmission.
        if index in counted or (packet.dts is None and packet.pts is None):
            packet.dts = following[index]
            packet.pts = packet.dts if container.av.streams[index].type == "audio" else None
        following[index] = (ticks_of(packet) if packet.dts is None else packet.dts) + (packet.duration or 0)
        yield packet


def _marks_until(track: Track, time_s: float) -> int:
    return bisect_right(track.marks, time_s, key=lambda mark: track.seconds(mark.ticks))


def _mark_before(track: Track, time_s: float) -> Mark:
    """Return the last mark at or before a time, or else the first."""
    return track.marks[max(_marks_until(track, time_s) - 1, 0)]


def _past_hole(sound: Track, time_s: float) -> float:
    """Return a time or, if marks are missing there because the sound is, the time at which it returns."""
    count = _marks_until(sound, time_s)
    if 0 < count < len(sound.marks):
        before_s, after_s = (sound.seconds(mark.ticks) for mark in sound.marks[count - 1 : count + 1])
        if time_s - before_s > 2 * MARK_SPACING_S:
            return after_s
    return time_s


class PacketReader:
    """The packets of some tracks, each from no later than the time at which it is needed.

    Seeks land late in many formats, so each is checked, and tried again further back.
    Video starts at a key frame. ``leader`` is the track to seek by: often only the picture is indexed.
    """

    def __init__(self, file: BinaryIO, needs: Mapping[Track, float], leader: Track) -> None:
        self._file = file
        self._tracks = {track.index: track for track in needs}
        self._leader = leader
        self.container = Container(file, trusts_index=not leader.marks)
        self._videos = {stream.index for stream in self.container.av.streams.video}
        self._needs = {
            track.index: need_s if track.index in self._videos else _past_hole(track, need_s)
            for track, need_s in needs.items()
        }
        try:
            self.packets = self._enter()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        # The generator refers back to this reader, and that cycle would keep the decoder's frames in memory.
        self.packets = iter(())
        self.container.close()

    def _enter(self) -> Iterator[Packet]:
        margin_s, has_moved = 0.0, False
        first_s = min(track.start_s for track in self._tracks.values())
        while min(self._needs.values()) - margin_s > first_s:
            has_moved = True
            if self._seek(margin_s):
                packets = self._mended(is_anchored=False)
                if (head := self._checked_head(packets)) is not None:
                    return chain(head, packets)
            margin_s = margin_s * 3 + 2
        if has_moved:  # Only a fresh start is sure to bring the very first packets.
            self._reopen(None)
        return self._mended(is_anchored=True)

    def _reopen(self, detour: Detour | None) -> None:
        self.container.close()
        self.container = Container(self._file, detour=detour, trusts_index=not self._leader.marks)

    def _seek(self, margin_s: float) -> bool:
        tracks, leader = self._tracks.values(), self._leader
        if not leader.marks:
            target_s = min(self._needs.values()) - margin_s + leader.origin_s
            return self.container.seek_time(leader.index, int(target_s / leader.tick_s))
        position = min(_mark_before(track, self._needs[track.index] - margin_s).position for track in tracks)
        first = min(track.marks[0].position for track in tracks)
        detour = detour_to(self._file, self.container.format, first, position)
        if detour is None:
            return self.container.seek_byte(max(position - _LEAD_IN_BYTES.get(self.container.format, 0), 0))
        self._reopen(detour)
        return True

    def _mended(self, *, is_anchored: bool) -> Iterator[Packet]:
        """Yield packets with true timestamps. After a seek, a marked track has none until its next mark."""
        marks = {
            index: {(mark.position, mark.size): mark.ticks for mark in track.marks}
            for index, track in self._tracks.items()
        }
        shifts = {index: 0 for index in marks if is_anchored or not marks[index]}
        container = self.container
        for packet in stamped_packets(container, self._tracks):
            index = packet.stream_index
            if (
                ticks := marks[index].pop((container.position_of(packet) or 0, packet.size), None)
            ) is not None:
                shifts[index] = ticks - marked_ticks(container, packet)
            shift = shifts.get(index)
            if shift:
                packet.pts = None if packet.pts is None else packet.pts + shift
                packet.dts = None if packet.dts is None else packet.dts + shift
            if shift is not None:
                yield packet

    def _checked_head(self, packets: Iterator[Packet]) -> list[Packet] | None:
        """Read until every track has begun. Return what was read, or None if one began too late."""
        due = {
            index: max(need_s, self._tracks[index].start_s + _REORDERING_S * (index in self._videos))
            for index, need_s in self._needs.items()
        }
        # A track that only begins well after the point of entry cannot have been missed.
        horizon_s = min(due.values()) + INTERLEAVE_S
        awaited = {
            index: due_s
            for index, due_s in due.items()
            if (self._tracks[index].start_s if index in self._videos else due_s) < horizon_s
        }
        head: list[Packet] = []
        landed_s = math.inf
        for packet in packets:
            index = packet.stream_index
            track, is_video = self._tracks[index], index in self._videos
            time_s = track.seconds(ticks_of(packet))
            landed_s = min(landed_s, time_s)
            head.append(packet)
            if index in awaited and (packet.is_keyframe or not is_video):
                if (latest_showing_s(packet, track) if is_video else time_s) <= awaited[index] + 1e-6:
                    del awaited[index]
                elif is_video or not self._is_hole(index, landed_s):
                    return None
            if all(self._is_hole(index, landed_s) for index in awaited):
                return head
            if time_s > max(awaited.values()) + INTERLEAVE_S:
                break
        return None

    def _is_hole(self, index: int, landed_s: float) -> bool:
        """Tell whether we came in so far ahead that sound which has not turned up cannot have been missed."""
        is_unmarked_sound = index not in self._videos and not self._tracks[index].marks
        return is_unmarked_sound and landed_s < self._needs[index] - INTERLEAVE_S
