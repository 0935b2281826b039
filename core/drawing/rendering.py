"""Writing a recording anew, with boxes and names on the picture."""

import math
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO

import av

from lipline.core.archive.frames import FaceFrames
from lipline.core.archive.records import TurnRecord
from lipline.core.drawing.encoding import add_video, every_frame, is_high_definition, video_frame
from lipline.core.drawing.overlay import Overlay
from lipline.core.drawing.soundtrack import Soundtrack
from lipline.core.errors import InvalidInputError
from lipline.core.media.decoding import Decoding
from lipline.core.media.info import MediaInfo
from lipline.core.media.packets import PacketReader
from lipline.core.media.shaping import picture_size
from lipline.core.span import FRAME_MS, FRAME_RATE, Span

_VIDEO_OPTIONS = {"preset": "veryfast", "crf": "20"}


def render_video(
    path: Path,
    file: BinaryIO,
    info: MediaInfo,
    faces: Iterable[FaceFrames],
    turns: Iterable[TurnRecord],
    part: Span,
    progress: Callable[[float], None] | None = None,
) -> None:
    """Write a part of a recording in the container that the path's suffix names."""
    if info.geometry is None:
        raise InvalidInputError("it has no picture to draw on; `lipline plot` draws its timeline")
    part = Span(part.start_ms // FRAME_MS * FRAME_MS, part.end_ms)
    size = picture_size(info.geometry)
    overlay = Overlay(faces, turns, size)
    with ExitStack() as stack:
        output = stack.enter_context(av.open(str(path.absolute()), "w"))
        video = add_video(output, size, _VIDEO_OPTIONS, is_hd=is_high_definition(size))
        video.codec_context.thread_type = "AUTO"
        sound = None
        if info.audio and info.audio.start_s * 1000 < part.end_ms and part.start_ms < info.audio.end_s * 1000:
            # Each reader keeps its own place in the file, so the two can share it.
            reader = PacketReader(file, {info.audio: part.start_ms / 1000 - 1}, info.video or info.audio)
            sound = Soundtrack(stack.enter_context(closing(reader)), info.audio, part, output)
        decoding = stack.enter_context(Decoding(file, info, pictures=part, sound=None))
        for count, picture in enumerate(every_frame(decoding.pictures(), part, size), 1):
            output.mux(video.encode(video_frame(overlay.draw(picture), part.frames.start)))
            if sound:
                sound.write_until(count / FRAME_RATE)
            if progress:
                progress(count / len(part.frames))
        output.mux(video.encode(None))
        if sound:
            sound.write_until(math.inf)
