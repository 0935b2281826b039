import shutil
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PIL import Image, ImageColor
from scipy.signal import correlate

from lipline.core.drawing.marks import DOUBT_COLOUR, colour_of
from support.media import EXAMPLE, resave, sound_of
from support.review import MARKUP, publish_footage, score_windows, talk
from support.timelines import LEFT, RIGHT, make_timeline, publish


def is_coloured(pixels, colour, tolerance):
    return np.abs(np.asarray(pixels, int)[..., :3] - ImageColor.getrgb(colour)).max(axis=-1) <= tolerance


def sound_packets(path):
    with av.open(path) as container:
        return [(packet.pts, bytes(packet)) for packet in container.demux(audio=0) if packet.size]


def test_a_plot_puts_turns_where_they_are(archive, lipline, tmp_path, monkeypatch):
    publish(archive, "talk.mp4", talk(), duration_s=20)
    monkeypatch.chdir(tmp_path)
    assert lipline("plot", "talk").output == "Wrote talk.png\n"
    image = np.array(Image.open("talk.png"))[:-100]  # Without the legend.

    def edges(colour):
        row = max(is_coloured(image, colour, 2), key=np.sum)
        return np.flatnonzero(np.diff(row))

    # Four edges fix the scale, and the rest must fit it.
    slope, origin = np.polyfit(edges(colour_of(2)), [4, 8, 16, 19], 1)
    assert edges(colour_of(1)) * slope + origin == pytest.approx([0.48, 3, 9, 12], abs=0.05)
    assert edges(DOUBT_COLOUR) * slope + origin == pytest.approx([9, 12], abs=0.05)


def test_an_svg_plot_keeps_names_as_text_and_shows_a_part(archive, lipline, tmp_path):
    publish(archive, "a $b$ <c>.mp4", talk(), duration_s=20)
    score_windows(archive, 1, [(0, start_s, 0.5) for start_s in range(19)])
    lipline("name", "1", MARKUP[:30])
    lipline("name", "2", "司会")
    lipline("plot", "1", "--from", "4", "--to", "0:10", "--out", tmp_path / "part.SVG")
    svg = ElementTree.parse(tmp_path / "part.SVG")
    texts = {text.text for text in svg.iterfind(".//{*}text")}
    assert {"a $b$ <c>.mp4", MARKUP[:30].strip(), "司会", "0:04.0", "0:10.0"} <= texts
    assert "speaker_3" not in texts
    [curve] = svg.findall(".//{*}g[@id='LineCollection_1']/{*}path")
    assert f"stroke: {colour_of(1)}" in curve.get("style")


def test_a_recording_without_turns_is_plotted_with_its_reason(archive, lipline, tmp_path):
    publish(archive, "quiet.mp4", make_timeline([], note="no turns: no speech was heard"))
    lipline("plot", "quiet", "--out", tmp_path / "quiet.svg")
    assert "no speech was heard" in (tmp_path / "quiet.svg").read_text()


def test_render_lights_the_speaker_and_copies_the_sound(archive, lipline, tmp_path):
    video = resave(tmp_path / "talk.mp4", seconds=3)
    turns = [(1, 0, 1), (2, 1, 2), (3, 2, 3)]
    publish_footage(archive, video, make_timeline(turns, [(1, 0, 3, LEFT), (2, 0, 3, RIGHT)]))
    lipline("render", "talk", "--out", tmp_path / "out.mp4")
    assert sound_packets(tmp_path / "out.mp4") == sound_packets(video)

    with av.open(tmp_path / "out.mp4") as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]

    def lit(number, x1, y1, x2, y2):
        place = np.s_[round(y1 * 360) : round(y2 * 360), round(x1 * 640) : round(x2 * 640)]
        shares = [is_coloured(frame[place], colour_of(number), 30).mean() for frame in frames]
        return [index for index, share in enumerate(shares) if share > 0.3]

    assert lit(1, 0.1, 0.3, 0.103, 0.5) == list(range(25))
    assert lit(2, 0.7, 0.3, 0.703, 0.5) == list(range(25, 50))
    assert lit(3, 0.02, 0.94, 0.15, 0.97) == list(range(50, 75))


@pytest.mark.parametrize(
    ("name", "form", "out", "codec"),
    [
        ("tape.mxf", {"video_codec": "mpeg2video", "audio_codec": "pcm_s16le"}, "out.mp4", "aac"),
        ("tape.mxf", {"video_codec": "mpeg2video", "audio_codec": "pcm_s16le"}, "out.mov", "pcm_s16le"),
        ("broadcast.ts", {"clock_start_s": 600}, "out.mp4", "aac"),
        ("phone.mp4", {"rotation": 90}, "out.mp4", "aac"),
    ],
)
def test_a_rendered_part_is_upright_and_in_step_with_its_sound(
    archive, lipline, tmp_path, name, form, out, codec
):
    video = resave(tmp_path / name, seconds=4, size=(160, 90), wiring=((1, 1),), **form)
    publish_footage(archive, video)
    lipline("render", "1", "--from", "2", "--to", "3.6", "--out", tmp_path / out)
    with av.open(tmp_path / out) as container:
        picture, sound = (stream.codec_context for stream in container.streams)
        assert (picture.width, picture.height, container.streams[0].frames) == (160, 90, 40)
        assert (sound.name, sound.layout.nb_channels) == (codec, 2)
        first_s = next(container.decode(audio=0)).time
    found_s = np.argmax(correlate(sound_of(EXAMPLE), sound_of(tmp_path / out), "valid")) / 16_000
    # A transport stream's clock starts with the AAC encoder's run-up, a frame before the content.
    assert found_s - first_s == pytest.approx(2, abs=0.025 if name.endswith(".ts") else 0.002)


def test_nothing_of_the_user_s_is_replaced(archive, lipline, tmp_path):
    video, other = shutil.copy(EXAMPLE, tmp_path / "talk.mp4"), tmp_path / "other.mp4"
    other.write_text("mine")
    publish_footage(archive, video)
    publish_footage(archive, resave(tmp_path / "radio.wav", video_codec=None, audio_codec="pcm_s16le"))
    before = set(tmp_path.iterdir())
    for arguments, cause in (
        (("render", "talk", "--out", video, "--force"), "is the recording itself"),
        (("render", "talk", "--out", other), "--force replaces it"),
        (("render", "talk", "--out", tmp_path / "out.gif"), "must end in .mp4"),
        (("render", "radio", "--out", tmp_path / "out.mp4"), "no picture"),
        (("plot", "talk", "--out", tmp_path / "out.pdf"), "must end in .png or .svg"),
        (("plot", "talk", "--from", "25"), "--from must come before"),
    ):
        assert cause in lipline(*arguments, status=1).output
    assert (video.read_bytes(), other.read_text()) == (EXAMPLE.read_bytes(), "mine")
    assert set(tmp_path.iterdir()) == before
