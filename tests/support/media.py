"""Recordings for tests, written with PyAV alone: the example clip at any length and in any form."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import soxr

from support import EXAMPLE

EXAMPLE_SECONDS = 20
CLIP_FRAME_RATE = 25
CLIP_SAMPLE_RATE = 48_000


def example_turns(seconds=EXAMPLE_SECONDS):
    """Return the true (start_ms, end_ms, "left" or "right") of the example, looped or cut to a length."""
    rows = [line.split() for line in EXAMPLE.with_suffix(".rttm").read_text().splitlines()]
    return [
        (round(start * 1000), round(min(start + float(row[4]), seconds) * 1000), row[7])
        for lap in range(0, math.ceil(seconds), EXAMPLE_SECONDS)
        for row in rows
        if (start := lap + float(row[3])) < seconds
    ]


@contextmanager
def _writing(path, seekable, options=None):
    with Path(path).open("wb") as file:
        target = str(Path(path).absolute()) if seekable else SimpleNamespace(write=file.write, name=file.name)
        with av.open(target, "w", container_options=options) as output:
            yield output


def loop_example(path, seconds=EXAMPLE_SECONDS, *, title="example", seekable=True, muxer_options=None):
    """Write the example looped or cut to a length, at once, since nothing is encoded.

    Files with different titles are different recordings to lipline.
    """
    with _writing(path, seekable, muxer_options) as output:
        output.metadata["title"] = title
        with av.open(EXAMPLE) as source:
            copies = [output.add_stream_from_template(stream) for stream in source.streams]
        for lap in range(0, math.ceil(seconds), EXAMPLE_SECONDS):
            with av.open(EXAMPLE) as source:
                ended = set()
                for packet in source.demux():
                    if not packet.size or (lap and packet.pts < 0):
                        continue
                    shift = int(lap / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    left = int(seconds / packet.time_base) - packet.pts
                    if left <= 0:  # Frames stored after this one may need it, so they go too.
                        ended.add(packet.stream.index)
                    if packet.stream.index not in ended:
                        packet.duration = min(packet.duration, left)
                        packet.stream = copies[packet.stream.index]
                        output.mux(packet)
    return Path(path)


@dataclass(frozen=True)
class Clip:
    """Content to be saved: pictures at 25 a second without end, and mono sound at 48 kHz."""

    pictures: Callable[[], Iterator[av.VideoFrame]]
    sound: np.ndarray
    size: tuple[int, int]

    @property
    def seconds(self):
        return len(self.sound) / CLIP_SAMPLE_RATE


@cache
def sound_of(file, rate=16_000):
    with av.open(file) as container:
        resampler = av.AudioResampler("flt", "mono", rate)
        frames = [part for frame in container.decode(audio=0) for part in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def read_clip(path=EXAMPLE):
    """Return the content of an ordinary file of 25 frames a second, looping."""

    def pictures():
        while True:
            with av.open(path) as source:
                yield from source.decode(video=0)

    with av.open(path) as source:
        video = source.streams.video[0]
        length = video.frames * CLIP_SAMPLE_RATE // CLIP_FRAME_RATE
        return Clip(
            pictures,
            np.pad(sound_of(path, CLIP_SAMPLE_RATE), (0, length))[:length],
            (video.codec_context.width, video.codec_context.height),
        )


@dataclass(frozen=True)
class Form:
    """A way of saving a clip. The container follows from the file's suffix."""

    seconds: float | None = None
    start_s: float = 0
    """Where in the clip the file begins."""
    clock_start_s: float = 0
    muxer_options: dict = field(default_factory=dict)
    metadata: dict = field(default_factory=dict)
    seekable: bool = True
    """False writes as into a pipe, which leaves out the index and the duration."""

    video_codec: str | None = "libx264"
    """None for sound only."""
    video_options: dict = field(default_factory=dict)
    rate: Fraction | int = CLIP_FRAME_RATE
    variable_rate: bool = False
    size: tuple[int, int] | None = None
    """As stored, before any turning."""
    pixel_format: str = "yuv420p"
    pixel_aspect: Fraction | None = None
    filters: tuple[str, ...] = ()
    """FFmpeg filters for the picture, such as ``"drawbox=t=fill"``, which hides everyone."""
    rotation: int = 0
    """Degrees anticlockwise by which a player must turn the stored picture."""
    mirrored: bool = False
    interlaced: bool = False
    video_from_s: float = 0

    audio_codec: str | None = "aac"
    """None for no sound track."""
    sample_rate: int = CLIP_SAMPLE_RATE
    wiring: tuple[tuple[float, ...], ...] = ((1,),)
    """For each track, the clip's gain in each channel. ``((0,),)`` is silence."""
    sound_delay_s: float = 0
    audio_hole_s: tuple[float, float] = (0, 0)
    """A stretch with no audio packets."""


_VIDEO_DEFAULTS = {
    "libx264": {"preset": "superfast", "crf": "20", "g": "50"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:keyint=50:pools=none"},
    "libvpx": {"deadline": "realtime", "cpu-used": "8", "g": "50", "b": "2M"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "g": "50", "b": "2M"},
}
# Noise substitution is random, so with it no two decodings would be quite alike.
_AUDIO_OPTIONS = {"aac": {"aac_coder": "fast", "aac_pns": "0"}, "vorbis": {"strict": "experimental"}}
_TURNS = {0: (), 90: ("transpose=clock",), 180: ("hflip", "vflip"), 270: ("transpose=cclock",)}
_LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1", 16: "hexadecagonal"}


def resave(path, form=None, clip=None, **changes):
    """Save a clip (by default the example) in a form, given whole or by its fields, and return the path."""
    form, clip = form or Form(**changes), clip or read_clip()
    seconds = form.seconds or clip.seconds
    with _writing(path, form.seekable, form.muxer_options) as output:
        output.metadata.update(form.metadata)
        encoders = [_video_encoder(output, clip, form, seconds)] if form.video_codec else []
        if form.audio_codec:
            encoders += [_audio_encoder(output, clip, form, seconds, gains) for gains in form.wiring]
        packets = [packet for encoder in encoders for packet in encoder]
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return Path(path)


def _video_encoder(output, clip, form, seconds):
    width, height = form.size or clip.size
    options = _VIDEO_DEFAULTS.get(form.video_codec, {"b": "4M"}) | form.video_options
    if form.interlaced:
        options["flags"] = "+ildct+ilme"
    stream = output.add_stream(
        form.video_codec, form.rate, options, pix_fmt=form.pixel_format, thread_count=1
    )
    encoder = stream.codec_context
    encoder.width, encoder.height = (height, width) if form.rotation % 180 else (width, height)
    if form.pixel_aspect:
        encoder.sample_aspect_ratio = form.pixel_aspect
    if form.rotation or form.mirrored:
        stream.set_display_rotation(form.rotation, hflip=form.mirrored)
    tick = encoder.time_base = Fraction(1, 1000) if form.variable_rate else 1 / Fraction(form.rate)
    filters = [*form.filters, f"scale={width}:{height}", *["hflip"] * form.mirrored, *_TURNS[form.rotation]]
    filters += [f"format={form.pixel_format}", *["setfield=tff"] * form.interlaced]

    def packets():
        graph = None
        for time, frame in _timed_pictures(clip, form, seconds):
            graph = graph or _filter_graph(frame, filters)
            graph.push(frame)
            frame = graph.pull()
            frame.pts, frame.time_base, frame.pict_type = round((time + form.clock_start_s) / tick), tick, 0
            frame.duration = 0
            yield from stream.encode(frame)
        yield from stream.encode()

    return packets()


def _filter_graph(frame, filters):
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    graph.link_nodes(source, *(graph.add(*text.split("=", 1)) for text in filters), graph.add("buffersink"))
    graph.configure()
    return graph


def _timed_pictures(clip, form, seconds):
    """Yield each time at which the file has a frame, with the clip's picture nearest to it."""
    rng = np.random.default_rng(0)
    pictures, index, frame = clip.pictures(), -1, None
    for number in count():
        time = number / Fraction(form.rate)
        if float(time) >= seconds:
            return
        if form.variable_rate and number:
            time += rng.uniform(-0.3, 0.3) / form.rate
        if time < form.video_from_s or (form.variable_rate and number and rng.random() < 0.15):
            continue
        while index < math.floor((time + form.start_s) * CLIP_FRAME_RATE + 0.499):
            index, frame = index + 1, next(pictures)
        yield time, frame


def _audio_encoder(output, clip, form, seconds, gains):
    rate, layout = form.sample_rate, _LAYOUTS[len(gains)]
    options = _AUDIO_OPTIONS.get(form.audio_codec, {})
    stream = output.add_stream(form.audio_codec, rate, options, layout=layout)
    stream.codec_context.bit_rate = min(96_000, 4 * rate) * len(gains)
    sound = np.roll(clip.sound, round((form.sound_delay_s - form.start_s) * CLIP_SAMPLE_RATE))
    sound = soxr.resample(np.resize(sound, round(seconds * CLIP_SAMPLE_RATE)), CLIP_SAMPLE_RATE, rate)
    channels = np.clip(np.outer(sound, gains), -1, 1).astype(np.float32)

    def packets():
        step = rate // CLIP_FRAME_RATE
        for first in range(0, len(sound), step):
            frame = av.AudioFrame.from_ndarray(channels[first : first + step].reshape(1, -1), "flt", layout)
            frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
            frame.pts = first + round(form.clock_start_s * rate)
            yield from stream.encode(frame)
        yield from stream.encode()

    start_s, end_s = form.audio_hole_s
    return (p for p in packets() if not start_s <= max(p.pts * p.time_base - form.clock_start_s, 0) < end_s)


def join(path, *parts):
    """Write files end to end, as people join transport streams, and return the path."""
    Path(path).write_bytes(b"".join(Path(part).read_bytes() for part in parts))
    return Path(path)


def damage(path, start, end, *, fill=None):
    """Overwrite a file between two shares of its size with one byte or, by default, seeded noise."""
    data = bytearray(Path(path).read_bytes())
    first, last = int(len(data) * start), int(len(data) * end)
    data[first:last] = np.random.default_rng(0).bytes(last - first) if fill is None else fill * (last - first)
    Path(path).write_bytes(data)
    return Path(path)


def truncate(path, share):
    """Keep the first share of a file's bytes."""
    data = Path(path).read_bytes()
    Path(path).write_bytes(data[: int(len(data) * share)])
    return Path(path)
