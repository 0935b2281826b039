# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "av", "huggingface-hub", "matplotlib", "opencv-python-headless", "piper-tts", "scikit-image", "scipy",
# ]
# ///
"""Make two_speakers.mp4 and its truth, two_speakers.rttm:  uv run examples/make_two_speakers.py

Two public-domain portraits take turns, their mouths moved by synthetic voices. piper-tts is under the GPL,
so it is needed by this script alone and is no dependency of lipline. Its voices vary a little between runs.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from huggingface_hub import hf_hub_download
from matplotlib.cbook import get_sample_data
from numpy.typing import NDArray
from piper import PiperVoice, SynthesisConfig
from scipy.ndimage import gaussian_filter1d
from scipy.signal import resample_poly
from skimage.data import astronaut

Array = NDArray[Any]
Point = tuple[float, float]

SECONDS = 20
FRAME_RATE = 25
SAMPLE_RATE = 32_000  # The clip is then a whole number of AAC frames, and loops without re-encoding.
TILE_WIDTH, HEIGHT = 320, 360
CAPTION = "SYNTHETIC: animated photographs, computer voices"
LINES = (
    ("left", "This clip is a test, made from two photographs and a pair of computer voices."),
    ("right", "Nobody ever spoke these words. A small program moves both of our mouths."),
    ("left", "So how can a machine find out which of us is talking at the moment?"),
    ("right", "It compares the movement of my lips with the sound, and marks my part."),
)


@dataclass(frozen=True)
class Portrait:
    """A photograph, its voice, and its landmarks in the photograph's own pixels."""

    photo: Array
    voice: str
    corner: Point
    """The top left of the part that is shown."""
    zoom: float
    lips: tuple[Point, Point, Point]
    """The line along which the mouth opens: left corner, middle, right corner."""
    chin_y: float
    eyes: tuple[Point, Point]
    smile_px: float
    """How far the lower lip must rise to close the mouth."""


def load_portraits() -> dict[str, Portrait]:
    hopper = cv2.imread(str(get_sample_data("grace_hopper.jpg", asfileobj=False)), cv2.IMREAD_COLOR_RGB)
    return {
        "left": Portrait(
            photo=astronaut(),
            voice="en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
            corner=(124, 8),
            zoom=1.6,
            lips=((203.5, 139.6), (222.5, 149.8), (245, 141)),
            chin_y=178,
            eyes=((202.8, 101), (246.4, 103.5)),
            smile_px=4.5,
        ),
        "right": Portrait(
            photo=np.asarray(hopper),
            voice="en/en_GB/cori/high/en_GB-cori-high.onnx",
            corner=(66, 8),
            zoom=0.8,
            lips=((229.8, 280.6), (267, 277.8), (303.6, 277.2)),
            chin_y=330,
            eyes=((222.5, 190.3), (304.8, 186.5)),
            smile_px=0,
        ),
    }


def speak(voice_file: str, text: str) -> Array:
    """Return a line's samples, without the silence around it and with no long pause inside."""
    hf_hub_download("rhasspy/piper-voices", voice_file + ".json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", voice_file))
    parts = voice.synthesize(text, SynthesisConfig(length_scale=0.95))
    samples = resample_poly(
        np.concatenate([part.audio_float_array for part in parts]), SAMPLE_RATE, voice.config.sample_rate
    )
    loud = np.flatnonzero(np.abs(samples) > 0.02)
    samples = samples[max(loud[0] - 300, 0) : loud[-1] + 300]
    return np.asarray(0.08 * samples / samples.std())


def mouth_shapes(samples: Array) -> tuple[Array, Array]:
    """Return for each frame how far the mouth is open (0 to 1) and spread (-1, rounded, to 1).

    The jaw follows the energy around the first formant of open vowels, and the lips the second formant.
    """
    size, hop = SAMPLE_RATE // 20, SAMPLE_RATE // FRAME_RATE
    # Lips move a little ahead of their sound.
    padded = np.pad(samples, (size // 2 - SAMPLE_RATE // 50, size))
    windows = np.lib.stride_tricks.sliding_window_view(padded, size)[::hop][: SECONDS * FRAME_RATE]
    power = np.abs(np.fft.rfft(windows * np.hanning(size))) ** 2
    hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)

    def band(low: int, high: int) -> Array:
        return np.asarray(power[:, (hertz >= low) & (hertz < high)].sum(axis=1) + 1e-6)

    vowel = (band(550, 1800) + 0.1 * band(1800, 3500) + 0.02 * band(100, 550)) ** 0.3
    opening = np.clip(vowel / np.percentile(vowel, 98) * 1.1 - 0.1, 0, 1)
    spread = np.tanh(np.log(4 * band(1800, 8000) / band(600, 1500)) / 3) * np.minimum(4 * opening, 1)
    return gaussian_filter1d(opening, 0.6), gaussian_filter1d(spread, 1.2)


def wander(rng: np.random.Generator, frames: float) -> Array:
    """Return a slow random signal of unit size that ends where it began."""
    signal = gaussian_filter1d(rng.standard_normal(SECONDS * FRAME_RATE), frames, mode="wrap")
    return np.asarray((signal - signal.mean()) / signal.std())


def blinks(rng: np.random.Generator) -> Array:
    closed = np.zeros(SECONDS * FRAME_RATE)
    for start in range(20, len(closed) - 60, 90):
        first = start + rng.integers(50)
        closed[first : first + 5] = (0.5, 1, 0.9, 0.5, 0.2)
    return closed


def draw_face(portrait: Portrait, opening: float, spread: float, blink: float, pose: Array) -> Array:
    """Return one tile. Each of its pixels looks up where in the photograph it came from."""
    (left_x, _), (middle_x, middle_y), (right_x, _) = portrait.lips
    half = (right_x - left_x) / 2  # Half the mouth's width is the unit of length.
    rows, columns = np.mgrid[:HEIGHT, :TILE_WIDTH] / portrait.zoom
    x, y = columns + portrait.corner[0], rows + portrait.corner[1]

    # The head sways and rolls on still shoulders.
    head = np.exp(-((np.hypot(x - middle_x, 0.8 * (y - middle_y + 2 * half)) / (5 * half)) ** 4))
    x, y = (
        x + head * (half * pose[0] + pose[2] * (y - portrait.chin_y)),
        y + head * (half * pose[1] - pose[2] * (x - middle_x)),
    )
    for eye_x, eye_y in portrait.eyes:
        lid = np.exp(-(((x - eye_x) / (0.5 * half)) ** 4) - ((y - eye_y) / (0.26 * half)) ** 4)
        y = y - blink * lid * (y - eye_y + 0.27 * half)

    near_mouth = np.exp(-(((x - middle_x) / (1.6 * half)) ** 2) - ((y - middle_y) / half) ** 2)
    x = x - (0.16 * spread - 0.1 * opening) * (x - middle_x) * near_mouth
    across = (x - (left_x + right_x) / 2) / half
    parting = np.polyval(np.polyfit(*np.transpose(portrait.lips), 2), np.clip(x, left_x, right_x))
    below = y - parting
    lens = np.clip(1 - across**2, 0, 1) ** 0.7
    drop = opening * (0.42 * half + 0.7 * portrait.smile_px)
    lower_lip, upper_lip = (drop - portrait.smile_px) * lens, -0.07 * half * opening * lens
    # The lower lip's movement gives way to that of the jaw, which fades out down the neck.
    chin = portrait.chin_y - middle_y
    jaw = 0.6 * drop * np.exp(-((across / 1.7) ** 4) - (np.maximum(below - chin - drop, 0) / half) ** 2)
    towards_chin = np.clip((below - lower_lip) / (0.8 * chin), 0, 1)
    lower_y = y - lower_lip * (1 - towards_chin) - jaw * towards_chin
    upper_y = y - upper_lip * np.exp(np.minimum(below, 0) / (0.5 * half))

    def sample(source_y: Array) -> Array:
        maps = x.astype(np.float32), source_y.astype(np.float32)
        return cv2.remap(portrait.photo, *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)

    def past(edge: Array) -> Array:
        return np.asarray(np.clip((below - edge) * portrait.zoom / 1.5 + 0.5, 0, 1)[..., None])

    tongue = np.clip((below - 0.2 * half) / (0.25 * half), 0, 1)[..., None] * lens[..., None]
    inside = np.array([38, 12, 14]) + tongue * np.array([85, 35, 38])
    if not portrait.smile_px:  # Closed lips hide the teeth, so they are painted in.
        teeth = (1 - past(upper_lip + 0.11 * half * lens)) * lens[..., None] ** 2
        inside = inside + teeth * (np.array([205, 190, 170]) - inside)
    lower = past(lower_lip)
    gap = np.maximum(past(upper_lip) - lower, 0)
    return np.asarray(sample(upper_y) * (1 - lower - gap) + inside * gap + sample(lower_y) * lower)


def write_clip(path: Path, portraits: dict[str, Portrait], voices: dict[str, Array]) -> None:
    rng = np.random.default_rng(0)
    motions = []
    for side, portrait in portraits.items():
        opening, spread = mouth_shapes(voices[side])
        nod = 0.12 * gaussian_filter1d(opening, 4)
        poses = np.stack([0.04 * wander(rng, 22), 0.025 * wander(rng, 16) - nod, 0.008 * wander(rng, 25)], 1)
        motions.append((portrait, opening, spread, blinks(rng), poses))

    with av.open(path, "w", options={"movflags": "faststart"}) as output:
        output.metadata["title"] = CAPTION
        options = {"crf": "25.5", "preset": "slow", "g": "100"}
        video = output.add_stream("libx264", FRAME_RATE, options, width=2 * TILE_WIDTH, height=HEIGHT)
        audio = output.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=64_000)
        for index in range(SECONDS * FRAME_RATE):
            picture = np.hstack([draw_face(who, *(part[index] for part in parts)) for who, *parts in motions])
            picture = np.clip(picture + rng.normal(0, 1.5, (*picture.shape[:2], 1)), 0, 255).astype(np.uint8)
            picture[-26:] = 20
            cv2.putText(
                picture, CAPTION, (92, HEIGHT - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255,) * 3, 1, cv2.LINE_AA
            )
            output.mux(video.encode(av.VideoFrame.from_ndarray(picture)))
        output.mux(video.encode())
        samples = sum(voices.values()) + rng.normal(0, 0.0005, SECONDS * SAMPLE_RATE)
        frame = av.AudioFrame.from_ndarray(np.clip(samples, -1, 1).astype(np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        output.mux(audio.encode(frame) + audio.encode())


def main() -> None:
    portraits = load_portraits()
    lines = [(side, speak(portraits[side].voice, text)) for side, text in LINES]
    pause = (SECONDS * SAMPLE_RATE - sum(len(samples) for _, samples in lines)) // len(lines)
    if pause < SAMPLE_RATE // 2:
        raise SystemExit("the lines leave less than half a second between turns; shorten them")
    voices = {side: np.zeros(SECONDS * SAMPLE_RATE) for side in portraits}
    start, truth = pause // 2, ""
    for side, samples in lines:
        voices[side][start : start + len(samples)] = samples
        times = f"{start / SAMPLE_RATE:.3f} {len(samples) / SAMPLE_RATE:.3f}"
        truth += f"SPEAKER two_speakers 1 {times} <NA> <NA> {side} <NA> <NA>\n"
        start += len(samples) + pause
    path = Path(__file__).with_name("two_speakers.mp4")
    write_clip(path, portraits, voices)
    path.with_suffix(".rttm").write_text(truth)


if __name__ == "__main__":
    main()
