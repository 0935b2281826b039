"""Playing any recording in a browser: as it is if that is safe, or converted a few seconds at a time."""

import io
from contextlib import closing
from fractions import Fraction
from typing import BinaryIO, cast

import av
import numpy as np

from lipline.core.arrays import Floats
from lipline.core.drawing.encoding import add_video, every_frame, is_high_definition, video_frame
from lipline.core.errors import InvalidInputError
from lipline.core.media.container import Container
from lipline.core.media.decoding import Decoding
from lipline.core.media.info import MediaInfo
from lipline.core.media.shaping import picture_size
from lipline.core.span import FRAME_MS, SAMPLE_RATE, Span

# A whole number both of pictures and of AAC frames, so that segments join without a gap.
SEGMENT_MS = 3200
_AAC_FRAME_MS = 1024 * 1000 // SAMPLE_RATE
# AAC frames overlap, so the encoder hears a little of each neighbour, which is then dropped.
_SOUND_MARGIN_MS = 2 * _AAC_FRAME_MS
_MOST_PIXELS = 1280 * 720
_VIDEO_OPTIONS = {"preset": "ultrafast", "tune": "zerolatency", "crf": "24", "threads": "1"}

_CONTAINERS = {"mov": "video/mp4", "matroska": "video/webm", "wav": "audio/wav", "flac": "audio/flac"}
_CODECS = {
    "mov": {"h264", "vp9", "av1", "aac", "mp3", "opus"},
    "matroska": {"vp8", "vp9", "av1", "opus", "vorbis"},
    "wav": {"pcm_s16le"},
    "flac": {"flac"},
}


def browser_media_type(file: BinaryIO, info: MediaInfo) -> str | None:
    """Return the type to send a file as, if a browser will play the tracks that were analysed, on our clock.

    Trying it is no test: given one codec that it lacks, a browser plays the other track and says nothing.
    """
    tracks = [track for track in (info.video, info.audio) if track]
    is_plain = not any(track.marks or abs(track.origin_s) * 1000 > FRAME_MS / 2 for track in tracks)
    is_combed = info.geometry is not None and info.geometry.interlaced
    if info.container not in _CONTAINERS or not is_plain or is_combed or info.cut_off_ms:
        return None
    with closing(Container(file)) as container:
        streams: list[av.VideoStream | av.AudioStream] = [
            *container.av.streams.video,
            *container.av.streams.audio,
        ]
        if len(streams) != len(tracks):
            return None
        codecs = {stream.codec_context.codec.canonical_name for stream in streams}
        colours = {stream.codec_context.pix_fmt for stream in container.av.streams.video}
    is_playable = codecs <= _CODECS[info.container] and colours <= {"yuv420p", "yuvj420p"}
    return _CONTAINERS[info.container] if is_playable else None


def segment_media_type(info: MediaInfo) -> str:
    return 'video/mp4; codecs="avc1.42c01f, mp4a.40.2"' if info.geometry else 'audio/mp4; codecs="mp4a.40.2"'


def convert_segment(file: BinaryIO, info: MediaInfo, index: int) -> bytes:
    """Return a fragmented MP4 file, timed from 0, of what the analysis saw and heard in one segment."""
    start_ms = index * SEGMENT_MS
    if not 0 <= start_ms < info.duration_ms:
        raise InvalidInputError(f"the segments are numbered 0 to {(info.duration_ms - 1) // SEGMENT_MS}")
    span = Span(start_ms, min(start_ms + SEGMENT_MS, info.duration_ms))
    heard = Span(max(start_ms - _SOUND_MARGIN_MS, 0), span.end_ms + _SOUND_MARGIN_MS)
    made = io.BytesIO()
    with (
        av.open(made, "w", "mp4", options={"movflags": "frag_custom+empty_moov+default_base_moof"}) as output,
        Decoding(file, info, pictures=span, sound=heard) as decoding,
    ):
        audio = output.add_stream("aac", rate=SAMPLE_RATE, layout="mono", options={"aac_coder": "fast"})
        audio.codec_context.bit_rate = 48_000
        if info.geometry:
            size = picture_size(info.geometry)
            video = add_video(output, _reduced(size), _VIDEO_OPTIONS, is_hd=is_high_definition(size))
            for picture in every_frame(decoding.pictures(), span, size):
                output.mux(video.encode(video_frame(picture, span.frames.start)))
            output.mux(video.encode(None))
        for packet in _encode_sound(audio, decoding.sound(), heard.start_ms - start_ms):
            if 0 <= cast(int, packet.pts) < span.length_ms * SAMPLE_RATE // 1000:
                output.mux(packet)
    return made.getvalue()


def _reduced(size: tuple[int, int]) -> tuple[int, int]:
    scale = min((_MOST_PIXELS / (size[0] * size[1])) ** 0.5, 1)
    return max(round(size[0] * scale / 2), 1) * 2, max(round(size[1] * scale / 2), 1) * 2


def _encode_sound(audio: av.AudioStream, samples: Floats, start_ms: int) -> "list[av.Packet[av.AudioStream]]":
    frame = av.AudioFrame.from_ndarray(np.asarray(samples[None], np.float32), "fltp", "mono")
    frame.sample_rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
    frame.pts = start_ms * SAMPLE_RATE // 1000
    return audio.encode(frame) + audio.encode(None)
