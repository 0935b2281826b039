"""Turning a recording's grid of pictures into H.264."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc

from lipline.core.media.picture import Picture
from lipline.core.span import FRAME_RATE, Span

_TALLEST_SD = 576


def every_frame(pictures: Iterable[Picture], span: Span, size: tuple[int, int]) -> Iterator[Picture]:
    """Yield a picture for each of the span's frames: black, where the recording has none."""
    width, height = size
    luma, chroma = np.full((height, width), 16, np.uint8), np.full((height // 2, width // 2), 128, np.uint8)
    following = span.frames.start
    for picture in pictures:
        yield from (Picture(frame, luma, chroma, chroma) for frame in range(following, picture.frame))
        yield picture
        following = picture.frame + 1
    yield from (Picture(frame, luma, chroma, chroma) for frame in range(following, span.frames.stop))


def is_high_definition(size: tuple[int, int]) -> bool:
    """Tell whether a picture's colours are likely to be BT.709's, as players assume by its size."""
    return min(size) > _TALLEST_SD


def add_video(
    output: OutputContainer, size: tuple[int, int], options: dict[str, str], *, is_hd: bool
) -> av.VideoStream:
    stream = output.add_stream("libx264", rate=FRAME_RATE, options=options)
    codec = stream.codec_context
    codec.width, codec.height = size
    if is_hd:
        codec.colorspace, codec.color_trc = Colorspace.ITU709, ColorTrc.BT709
        codec.color_primaries = ColorPrimaries.BT709
    return stream


def video_frame(picture: Picture, first_frame: int) -> av.VideoFrame:
    """Copy a picture into a frame, timed from the grid frame ``first_frame``."""
    planes = np.concatenate([picture.luma, picture.blue, picture.red], axis=None)
    frame = av.VideoFrame.from_numpy_buffer(planes.reshape(-1, picture.luma.shape[1]), format="yuv420p")
    frame.pts, frame.time_base = picture.frame - first_frame, Fraction(1, FRAME_RATE)
    return frame
