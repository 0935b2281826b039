"""Opening a file object with FFmpeg's libraries, so that nothing but that file is read."""

import codecs
import io
import os
import re
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from typing import Any, BinaryIO, TypeAlias, cast

import av
from av.container import Flags
from av.stream import Discard

from lipline.core.errors import UnreadableMediaError
from lipline.core.media.discovery import is_recording_name
from lipline.core.media.layout import Detour, detour_to_fragment, next_fragment
from lipline.core.media.limits import MAX_PIXELS

Packet: TypeAlias = "av.Packet[Any]"

# Streams with no container around them, and so no timestamps: time is the count of what came before.
BARE_FORMATS = frozenset({
    "aac", "ac3", "amr", "dnxhd", "dts", "eac3", "h261", "h263", "h264", "hevc", "loas", "m4v", "mp3",
    "mpegvideo", "obu", "vc1", "vvc",
})  # fmt: skip
# Broadcast and streaming formats, whose clocks may jump and which have no index.
STREAMED_FORMATS = frozenset({"flv", "live_flv", "mpeg", "mpegts"})
INDEXED_FORMATS = frozenset({
    "aiff", "ape", "asf", "au", "avi", "caf", "dv", "flac", "gxf", "ivf", "lxf", "matroska", "mov", "mxf",
    "nistsphere", "nsv", "nut", "ogg", "rm", "w64", "wav", "wtv", "wv", "yuv4mpegpipe",
})  # fmt: skip

_OPTIONS = {
    # Playlists and concat scripts are formats too, and would open other files and addresses.
    "format_whitelist": ",".join(sorted(BARE_FORMATS | STREAMED_FORMATS | INDEXED_FORMATS)),
    "protocol_whitelist": "none",
    "merge_pmt_versions": "1",  # Joined transport streams may number their streams differently.
    "skip_estimate_duration_from_pts": "1",
    "max_pixels": str(MAX_PIXELS),
    "threads": "1",
}
_PLAYLIST = re.compile(rb"\W*(EXTM3U|ffconcat|playlist\]|.*<(MPD|ASX|smil|playlist)\b)", re.I | re.S)
# A concat script may lack its header. After any comments, its first line then names one recording.
_CONCAT_ENTRY = re.compile(rb"(?:\s|#.*\n)*file[ \t]+((?:'[^'\n]*'|\\.|[^\s'\\])+)[ \t\r]*$", re.M)
_MOST_ERRORS_IN_A_ROW = 1000


class _WatchedFile:
    """Keeps what a file raises away from FFmpeg, which would take an outage for damage and read on."""

    def __init__(self, file: BinaryIO, detour: Detour) -> None:
        self._file = file
        self._detour = detour
        self._failure: BaseException | None = None
        self.bytes_read = 0
        self.position = 0
        self.size = file.seek(0, io.SEEK_END) - detour.hidden + len(detour.shown)

    def read(self, size: int) -> bytes:
        if self._failure is not None or self.position >= self.size:
            return b""
        into_detour = self.position - self._detour.start
        try:
            if 0 <= into_detour < len(self._detour.shown):
                data = self._detour.shown[into_detour:][:size]
            else:
                self._file.seek(self.true_position(self.position))
                data = self._file.read(min(size, -into_detour) if into_detour < 0 else size)
        except BaseException as failure:  # Ctrl-C too: it cannot cross the C code that called us.
            self._failure = failure
            return b""
        self.position += len(data)
        self.bytes_read += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self.position, self.size)[whence]
        if position < 0:
            return -1
        self.position = position
        return position

    def tell(self) -> int:
        return self.position

    def true_position(self, position: int) -> int:
        start, hidden, shown = self._detour
        return position + (hidden - len(shown)) * (position >= start)

    def raise_failure(self) -> None:
        if self._failure is not None:
            raise self._failure from self._failure.__cause__


class Container:
    """An open recording, perhaps entered by a detour. Closing it leaves the file open."""

    def __init__(
        self,
        file: BinaryIO,
        *,
        detour: Detour | None = None,
        trusts_index: bool = True,
        may_decode: bool = True,
    ) -> None:
        self._file = _WatchedFile(file, detour or Detour())
        self.size = self._file.size
        self.trusts_index = trusts_index
        self._source = file
        if not self.size:
            raise UnreadableMediaError("the file is empty")
        # The first makes AVI follow its index: it otherwise counts packets, so damage would move all that
        # follows. The second keeps MP4 from visiting every fragment when it is opened.
        options = _OPTIONS | {"fflags": "+sortdts" if trusts_index else "+ignidx"}
        options |= {} if may_decode else {"codec_whitelist": "none"}
        try:
            self.av = av.open(self._file, "r", options=options)
        except av.FFmpegError as error:
            self._file.raise_failure()
            file.seek(0)
            raise UnreadableMediaError(_why_unreadable(file.read(1024))) from error
        self._file.raise_failure()
        # PyAV has missing presentation times guessed, and the guesses are wrong where frames are reordered.
        self.av.flags &= ~Flags.gen_pts.value
        self.format: str = self.av.format.name.split(",")[0]

    def close(self) -> None:
        self.av.close()

    @property
    def bytes_read(self) -> int:
        return self._file.bytes_read

    @property
    def _is_fragmented(self) -> bool:
        return self.format == "mov" and not self.trusts_index

    def position_of(self, packet: Packet) -> int | None:
        """Return a packet's place in the file, if it has one of its own."""
        position = packet.pos
        return None if position is None else self._file.true_position(position)

    def keep_only(self, indexes: Collection[int]) -> None:
        """Pass over the other streams' packets; most formats then do not read them."""
        if self._is_fragmented:  # Every packet counts then, to know how far the file was read.
            return
        for stream in self.av.streams:
            stream.discard = Discard.default if stream.index in indexes else Discard.all

    def seek_time(self, index: int, ticks: int) -> bool:
        """Go to about the last key frame of a stream at or before ``ticks``; False if that is refused."""
        return self._seek(ticks, stream=self.av.streams[index])

    def seek_byte(self, position: int) -> bool:
        """Go to a place in the file; False if that is refused."""
        return self._seek(position, unsupported_byte_offset=True)

    def _seek(self, offset: int, **how: Any) -> bool:
        try:
            self.av.seek(offset, **how)
        except av.FFmpegError:
            return False
        finally:
            self._file.raise_failure()
        return True

    def packets(self) -> Iterator[Packet]:
        """Yield the packets from here on, reading past damage where the format can."""
        reached = 0
        for packet in self._demuxed():
            reached = max(reached, packet.pos or 0)
            yield packet
        # FFmpeg stops at the first damaged fragment of an MP4 file, so the next sound one is entered anew.
        while self._is_fragmented and (fragment := next_fragment(self._source, reached)) is not None:
            reached, detour = fragment, detour_to_fragment(self._source, fragment)
            with (
                suppress(UnreadableMediaError),
                closing(Container(self._source, detour=detour, trusts_index=False)) as rest,
            ):
                for packet in rest._demuxed():
                    if (packet.pos or 0) > fragment:
                        reached = max(reached, packet.pos or 0)
                        yield packet

    def _demuxed(self) -> Iterator[Packet]:
        errors = 0
        while errors < _MOST_ERRORS_IN_A_ROW:
            position = self._file.position
            try:
                for packet in self.av.demux():
                    self._file.raise_failure()
                    if packet.size:
                        errors = 0
                        yield packet
                    elif packet.dts is None and packet.pts is None and packet.pos is None:
                        break  # PyAV's end marker. Going on fails if a stream has appeared in mid-file.
                return
            except av.FFmpegError:
                self._file.raise_failure()
                errors = errors + 1 if self._file.position == position else 0


def stated_picture_size(file: BinaryIO, index: int) -> tuple[int, int]:
    """Return the size that the container gives a stream, even one too large for a decoder to be opened."""
    with closing(Container(file, may_decode=False)) as container:
        stream = cast(av.VideoStream, container.av.streams[index])
        return stream.codec_context.width, stream.codec_context.height


def _why_unreadable(head: bytes) -> str:
    if head[4:8] == b"ftyp":
        return "an MP4 or QuickTime file without a usable index (moov); it may be cut off or still copying"
    entry = _CONCAT_ENTRY.match(head.removeprefix(codecs.BOM_UTF8))
    if _PLAYLIST.match(head) or (entry and is_recording_name(os.fsdecode(entry[1]).strip("'./"))):
        return "a playlist or script, not a recording; give the files that it lists instead"
    return "not a video or sound recording in a known format"
