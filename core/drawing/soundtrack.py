"""Carrying a recording's sound into a new file, with all its channels."""

from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import av
from av.container import OutputContainer
from av.filter import Graph

from lipline.core.media.container import Packet
from lipline.core.media.info import Track
from lipline.core.media.packets import PacketReader, ticks_of
from lipline.core.span import Span

_IN_MP4 = {"aac", "ac3", "alac", "eac3", "mp3"}
_IN_MOV = _IN_MP4 | {"pcm_s16be", "pcm_s16le", "pcm_s24be", "pcm_s24le"}
_COPIED = {"mp4": _IN_MP4, "mov": _IN_MOV, "matroska": _IN_MOV | {"dts", "flac", "mp2", "opus", "vorbis"}}
_AAC_RATE, _AAC_BITS_A_CHANNEL = 48_000, 128_000
_AAC_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "4.0", 5: "5.0", 6: "5.1", 8: "7.1"}
_RUN_UP_S = 0.1


class Soundtrack:
    """Copies a track's packets untouched where players take them in the new container, or else makes AAC."""

    def __init__(self, reader: PacketReader, track: Track, part: Span, output: OutputContainer) -> None:
        self._track, self._part, self._output = track, part, output
        self._source = cast(av.AudioStream, reader.container.av.streams[track.index])
        codec = self._source.codec_context.codec.canonical_name
        # AAC from a broadcast stream lacks the header that these containers need at their start.
        has_header = codec != "aac" or self._source.codec_context.extradata
        if has_header and codec in _COPIED[output.format.name]:
            self._stream = output.add_stream_from_template(self._source)
            self._packets = self._copied(self._within(reader.packets))
        else:
            layout = _AAC_LAYOUTS.get(self._source.codec_context.layout.nb_channels, "stereo")
            self._stream = output.add_stream("aac", _AAC_RATE, {"aac_coder": "fast"}, layout=layout)
            encoder = self._stream.codec_context
            encoder.bit_rate = _AAC_BITS_A_CHANNEL * encoder.layout.nb_channels
            self._packets = self._encoded(self._within(reader.packets))
        self._written_s = -float("inf")

    def write_until(self, time_s: float) -> None:
        """Write the sound up to a time in the new file, so that it lies beside its pictures."""
        while self._written_s < time_s and (packet := next(self._packets, None)) is not None:
            packet_s = float(ticks_of(packet) * (packet.time_base or 0))
            if packet_s > self._written_s:  # Containers refuse a clock that steps back.
                self._written_s = packet_s
                self._output.mux(packet)

    def _within(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        """Yield the part's packets, timed from its start."""
        track, start_s = self._track, self._part.start_ms / 1000
        for packet in packets:
            ticks = ticks_of(packet)
            if track.seconds(ticks) >= self._part.end_ms / 1000:
                return
            if track.seconds(ticks + (packet.duration or 0)) > start_s - _RUN_UP_S:
                packet.pts = packet.dts = ticks - round((track.origin_s + start_s) / track.tick_s)
                yield packet

    def _copied(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        for packet in packets:
            packet.stream = self._stream
            yield packet

    def _encoded(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        graph, kind = None, None
        for frame in self._decoded(packets):
            if graph is None or kind != (frame.sample_rate, frame.format.name, frame.layout.name):
                kind = frame.sample_rate, frame.format.name, frame.layout.name
                graph = self._resampling(frame, from_zero=graph is None)
            yield from self._through(graph, frame)
        if graph:
            yield from self._through(graph, None)
        yield from self._stream.encode(None)

    def _decoded(self, packets: Iterator[Packet]) -> Iterator[av.AudioFrame]:
        for packet in packets:
            with suppress(av.FFmpegError):  # Damage leaves a hole, which is filled with silence.
                yield from self._source.codec_context.decode(packet)

    def _resampling(self, frame: av.AudioFrame, *, from_zero: bool) -> Graph:
        """Return filters that place samples by their timestamps, trimming overlaps and filling holes."""
        graph = Graph()
        graph.link_nodes(
            graph.add_abuffer(
                sample_rate=frame.sample_rate,
                format=frame.format.name,
                layout=frame.layout.name,
                time_base=self._source.time_base,
            ),
            graph.add("aresample", f"{_AAC_RATE}:async=1" + (":first_pts=0" if from_zero else "")),
            graph.add(
                "aformat", f"sample_fmts=fltp:channel_layouts={self._stream.codec_context.layout.name}"
            ),
            graph.add("abuffersink"),
        ).configure()
        graph.set_audio_frame_size(1024)
        return graph

    def _through(self, graph: Graph, frame: av.AudioFrame | None) -> Iterator[Packet]:
        graph.push(frame)
        with suppress(BlockingIOError, EOFError):
            while True:
                yield from self._stream.encode(cast(av.AudioFrame, graph.pull()))
