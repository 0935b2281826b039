"""Reading packets from any point of a recording, stamped as they are when it is read from the start."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import BinaryIO

from lipline.core.media.container import BARE_FORMATS, Container, Packet
from lipline.core.media.info import Mark, Track
from lipline.core.media.matroska import cluster_start

# How far apart in time neighbouring packets of two streams may lie.
INTERLEAVE_S = 10.0
# A frame that has only a decoding time is shown at most this much later.
_REORDERING_S = 0.5


def ticks_of(packet: Packet) -> int:
    """Return a stamped packet's presentation time or, failing that, its decoding time."""
    pts = packet.pts
    return pts if pts is not None else packet.dts or 0


def latest_showing_s(packet: Packet, track: Track) -> float:
    """Return a time by which a video packet's frame is surely shown."""
    return track.seconds(ticks_of(packet)) + (_REORDERING_S if packet.pts is None else 0.0)


def stamped_packets(container: Container, indexes: Collection[int]) -> Iterator[Packet]:
    """Yield the given streams' packets; one without a decoding time follows on from the one before."""
    is_bare = container.format in BARE_FORMATS
    following = dict.fromkeys(indexes, 0)
    container.keep_only(indexes)
    for packet in container.packets():
        index = packet.stream_index
        if index not in following:
            continue
        if is_bare or (packet.dts is None and packet.pts is None):
            packet.dts = following[index]
            packet.pts = packet.dts if packet.stream.type == "audio" else None
        following[index] = (ticks_of(packet) if packet.dts is None else packet.dts) + (packet.duration or 0)
        yield packet


def _mark_before(track: Track, time_s: float) -> Mark:
    """Return the last mark at or before a time, or else the first."""
    marks = track.marks
    after = bisect_right(marks, time_s, key=lambda mark: track.seconds(mark.ticks))
    return marks[max(after - 1, 0)]


class PacketReader:
    """The packets of some tracks, each from no later than the time at which it is needed.

    Seeks land late in many formats, so each is checked, and tried again further back.
    Video starts at a key frame.
    """

    def __init__(self, file: BinaryIO, needs: Mapping[Track, float]) -> None:
        self._file = file
        self._tracks = {track.index: track for track in needs}
        self._needs = {track.index: need_s for track, need_s in needs.items()}
        self.container = Container(file)
        try:
            self.packets = self._enter()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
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
            self._reopen(range(0))
        return self._mended(is_anchored=True)

    def _reopen(self, left_out: range) -> None:
        self.container.close()
        self.container = Container(self._file, left_out)

    def _seek(self, margin_s: float) -> bool:
        tracks = list(self._tracks.values())
        if not tracks[0].marks:
            streams = self.container.av.streams
            leader = min(tracks, key=lambda track: streams[track.index].type != "video")
            target_s = min(self._needs.values()) - margin_s + leader.origin_s
            return self.container.seek_time(leader.index, int(target_s / leader.tick_s))
        position = min(_mark_before(track, self._needs[track.index] - margin_s).position for track in tracks)
        if self.container.format != "matroska":
            return self.container.seek_byte(position)
        # FFmpeg cannot be moved by bytes in Matroska, so it is shown a file whose first cluster is ours.
        first = min(track.marks[0].position for track in tracks)
        self._reopen(range(cluster_start(self._file, first), cluster_start(self._file, position)))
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
                shifts[index] = ticks - ticks_of(packet)
            shift = shifts.get(index)
            if shift:
                packet.pts = None if packet.pts is None else packet.pts + shift
                packet.dts = None if packet.dts is None else packet.dts + shift
            if shift is not None:
                yield packet

    def _checked_head(self, packets: Iterator[Packet]) -> list[Packet] | None:
        """Read until every track has begun. Return what was read, or None if one began too late."""
        awaited = {index: s for index, s in self._needs.items() if s > self._tracks[index].start_s}
        is_video = {index: self.container.av.streams[index].type == "video" for index in self._tracks}
        # A track whose start is needed must not have begun before the point of entry.
        awaited |= {
            index: track.start_s + _REORDERING_S * is_video[index]
            for index, track in self._tracks.items()
            if index not in awaited and track.start_s < max(self._needs.values()) + INTERLEAVE_S
        }
        head: list[Packet] = []
        landed_s = float("inf")
        for packet in packets:
            index = packet.stream_index
            track = self._tracks[index]
            time_s = track.seconds(ticks_of(packet))
            landed_s = min(landed_s, time_s)
            head.append(packet)
            if index in awaited and (packet.is_keyframe or not is_video[index]):
                if (latest_showing_s(packet, track) if is_video[index] else time_s) > awaited[index] + 1e-6:
                    break
                del awaited[index]
            if not awaited or time_s > max(self._needs.values()) + INTERLEAVE_S:
                break
        # Sound that does not turn up although we came in well ahead of it has a hole here.
        is_whole = all(not is_video[index] and landed_s < s - INTERLEAVE_S for index, s in awaited.items())
        return head if is_whole else None
