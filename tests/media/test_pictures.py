"""However a picture is stored, it comes out upright, with square pixels, and at one size."""

import gc
import weakref
from fractions import Fraction

import av
import numpy as np
import pytest

from lipline.core.media.decoding import Decoding
from lipline.core.media.probe import probe
from lipline.core.span import Span
from support.clock import assert_chunks_match, clock_clip, decode
from support.media import EXAMPLE, Clip, join, resave

SHAPES = {
    **{f"turned {degrees}": ({"rotation": degrees}, (96, 64)) for degrees in (90, 180, 270)},
    **{
        f"mirrored {degrees}": ({"rotation": degrees, "mirrored": True}, (96, 64))
        for degrees in (0, 90, 180, 270)
    },
    "anamorphic": ({"size": (72, 64), "pixel_aspect": Fraction(4, 3)}, (96, 64)),
    "anamorphic and turned": ({"size": (96, 48), "pixel_aspect": Fraction(4, 3), "rotation": 90}, (96, 64)),
    "portrait": ({"size": (96, 170)}, (96, 170)),
    "10-bit": ({"pixel_format": "yuv420p10le"}, (96, 64)),
    "4:2:2": ({"pixel_format": "yuv422p"}, (96, 64)),
    "odd size": ({"pixel_format": "yuv444p", "size": (97, 65)}, (96, 64)),
    "RGB": ({"pixel_format": "rgb24", "video_codec": "png"}, (96, 64)),
    "grey": ({"pixel_format": "gray"}, (96, 64)),
    "interlaced": ({"interlaced": True}, (96, 64)),
    "4K": ({"size": (3840, 2160), "video_options": {"preset": "ultrafast"}}, (1920, 1080)),
}


def pictures_of(path, span):
    with path.open("rb") as file, Decoding(file, probe(file), pictures=span, sound=None) as decoding:
        return list(decoding.pictures())


@pytest.mark.parametrize("shape", SHAPES)
def test_pictures_are_upright_with_square_pixels(tmp_path, shape):
    form, (width, height) = SHAPES[shape]
    path = resave(tmp_path / "a.mov", clip=clock_clip(), seconds=0.16, audio_codec=None, **form)
    whole = decode(path)
    assert whole.numbers == {frame: frame for frame in range(4)}
    assert whole.info.width / whole.info.height == pytest.approx(width / height, rel=0.01)
    [picture] = pictures_of(path, Span(0, 40))
    assert picture.luma.shape == (height, width)
    assert picture.blue.shape == picture.red.shape == (height // 2, width // 2)


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv422p10le"])
def test_colours_survive(tmp_path, pixel_format):
    path = resave(tmp_path / "a.mp4", seconds=0.04, audio_codec=None, rotation=270, pixel_format=pixel_format)
    [picture] = pictures_of(path, Span(0, 40))
    with av.open(EXAMPLE) as container:
        planes = next(container.decode(video=0)).to_ndarray().astype(int)
    blue, red = planes[360:].reshape(2, 180, 320)
    for ours, theirs in ((picture.luma, planes[:360]), (picture.blue, blue), (picture.red, red)):
        assert np.abs(ours - theirs).mean() < 3


def test_ordinary_pictures_are_not_copied_and_outlive_their_decoder():
    first, *_, last = pictures_of(EXAMPLE, Span(0, 2000))
    with av.open(EXAMPLE) as container:
        assert np.array_equal(first.luma, next(container.decode(video=0)).to_ndarray()[:360])
    owner = last.luma
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert isinstance(getattr(owner, "obj", owner), av.video.plane.VideoPlane)


def test_interlaced_movement_is_not_combed(tmp_path):
    combed = np.zeros((64, 96), np.uint8)
    combed[::2, :48] = combed[1::2, 48:] = 255
    clip = Clip(
        lambda: iter(lambda: av.VideoFrame.from_ndarray(combed, "gray"), None), np.zeros(9600), (96, 64)
    )
    path = resave(tmp_path / "a.mp4", clip=clip, interlaced=True, audio_codec=None)
    luma = decode(path).lumas[2]
    assert luma[:, :44].min() > 200
    assert luma[:, 52:].max() < 50


def test_a_size_change_keeps_one_size_and_stretches_nothing(tmp_path):
    sizes = [{"size": (192, 128)}, {"size": (384, 256)}, {"size": (144, 128), "pixel_aspect": Fraction(4, 3)}]
    parts = [
        resave(tmp_path / f"{n}.ts", clip=clock_clip(), seconds=2, start_s=2 * n, audio_codec=None, **size)
        for n, size in enumerate([*sizes, {"size": (96, 128)}])
    ]
    path = join(tmp_path / "all.ts", *parts)
    whole = decode(path)
    assert {luma.shape for luma in whole.lumas.values()} == {(128, 192)}
    assert [whole.numbers[frame] for frame in range(150)] == list(range(150))
    bright_columns = np.flatnonzero(whole.lumas[170][96] > 128)
    assert (bright_columns[0], bright_columns[-1]) == (48, 95)
    assert_chunks_match(path, whole, chunk_ms=1300)


@pytest.mark.parametrize(("name", "codec"), [("song.mp3", "libmp3lame"), ("song.mp4", "aac")])
def test_cover_art_is_not_video(tmp_path, name, codec):
    plain = resave(
        tmp_path / f"plain_{name}", clip=clock_clip(), seconds=2, video_codec=None, audio_codec=codec
    )
    with av.open(plain) as source, av.open(tmp_path / name, "w") as output:
        sound = output.add_stream_from_template(source.streams[0])
        cover = output.add_stream("mjpeg", width=64, height=64, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic.value
        output.mux(cover.encode(av.VideoFrame(64, 64, "yuvj420p")) + cover.encode())
        for packet in source.demux():
            if packet.size:
                packet.stream = sound
                output.mux(packet)
    with av.open(tmp_path / name) as written:
        assert written.streams.video
    whole = decode(tmp_path / name)
    assert (whole.info.width, whole.info.frame_rate, whole.lumas) == (0, None, {})
    assert whole.heard_ms(1000) == pytest.approx(1000, abs=30)


def test_a_decoding_leaves_nothing_for_the_garbage_collector():
    """Its reader holds the decoder, and so tens of megabytes of frames."""
    gc.disable()
    try:
        with EXAMPLE.open("rb") as file:
            with Decoding(file, probe(file), pictures=Span(0, 1000), sound=Span(0, 1000)) as decoding:
                next(decoding.pictures())
                reader = weakref.ref(decoding._reader)
            del decoding
        assert reader() is None
    finally:
        gc.enable()
