"""A tiny clip whose every picture and every stretch of sound tells its own time, and ways to read it."""

import io
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise

import av
import numpy as np
import soxr
from scipy.signal import correlate

from lipline.core.media.decoding import Decoding
from lipline.core.media.info import MediaInfo
from lipline.core.media.probe import probe
from lipline.core.span import SAMPLE_RATE, Span
from support.media import CLIP_SAMPLE_RATE, Clip

_BITS = 12
_SECONDS = 130
_DITHER = 1e-4  # AC-3 and MP2 decoders add noise of their own to the last bits.


@cache
def clock_sound():
    """Noise that never repeats, low enough to survive any codec, and swelling like syllables."""
    noise = soxr.resample(np.random.default_rng(1).normal(0, 0.1, _SECONDS * 3000), 3000, SAMPLE_RATE)
    return noise * (1 + 0.5 * np.sin(np.arange(len(noise)) * 20 / SAMPLE_RATE))


@cache
def clock_clip():
    """The top half of a picture is its number in binary; of the bottom half only the left is bright."""

    def pictures():
        for number in count():
            pixels = np.zeros((64, 96), np.uint8)
            pixels[:32] = np.repeat(255 * (number >> np.arange(_BITS) & 1), 8)
            pixels[32:, :48] = 255
            yield av.VideoFrame.from_ndarray(pixels, "gray")

    return Clip(pictures, soxr.resample(clock_sound(), SAMPLE_RATE, CLIP_SAMPLE_RATE), (96, 64))


def picture_number(luma):
    """Return the number that a picture shows, or None if it is not upright."""
    height, width = luma.shape
    if not luma[height * 3 // 4, width // 4] > 128 > luma[height * 3 // 4, width * 3 // 4]:
        return None
    bits = luma[height // 4, ((np.arange(_BITS) + 0.5) * width / _BITS).astype(int)] > 128
    return int(bits @ (1 << np.arange(_BITS)))


def clip_time_ms(samples):
    """Return where in the clip a stretch of 16 kHz sound comes from, or None if it is from nowhere."""
    best = np.abs(correlate(clock_sound(), samples, "valid", "fft")).argmax()
    source = clock_sound()[best : best + len(samples)]
    is_alike = abs(source @ samples) > 0.7 * np.linalg.norm(source) * np.linalg.norm(samples)
    return best * 1000 / SAMPLE_RATE if is_alike else None


@dataclass
class Decoded:
    info: MediaInfo
    lumas: dict
    sound: np.ndarray
    skipped: list

    @property
    def numbers(self):
        """The number shown at each grid frame."""
        return {frame: picture_number(luma) for frame, luma in self.lumas.items()}

    def heard_ms(self, at_ms):
        """Return the time in the clip of the sound that is heard at ``at_ms``."""
        return clip_time_ms(self.sound[at_ms * 16 : (at_ms + 400) * 16])


def decode(path, span=None, info=None):
    with path.open("rb") as file:
        info = info or probe(file)
        span = span or Span(0, info.duration_ms)
        with Decoding(file, info, pictures=span, sound=span) as decoding:
            lumas = {picture.frame: picture.luma for picture in decoding.pictures()}
            return Decoded(info, lumas, decoding.sound(), decoding.skipped)


def assert_chunks_match(path, whole, chunk_ms=3170, sound_edges_ms=()):
    """Check that decoding a file piece by piece gives what decoding it straight through gave.

    Where the sound breaks off, a parser holds its last packet back, so ``sound_edges_ms`` are passed over.
    """
    counts = np.ones(len(whole.sound), bool)
    for edge_ms in sound_edges_ms:
        counts[(edge_ms - 60) * 16 : (edge_ms + 60) * 16] = False
    duration_ms = whole.info.duration_ms
    for start_ms, end_ms in pairwise([*range(0, duration_ms, chunk_ms), duration_ms]):
        span = Span(start_ms, end_ms)
        part = decode(path, span, whole.info)
        assert list(part.lumas) == [frame for frame in whole.lumas if frame in span.frames], span
        assert all(np.array_equal(luma, whole.lumas[frame]) for frame, luma in part.lumas.items()), span
        samples = slice(start_ms * 16, end_ms * 16)
        assert np.abs((part.sound - whole.sound[samples]) * counts[samples]).max() <= _DITHER, span


class MeteredFile(io.BytesIO):
    """A file that counts what is read of it, and can start failing as remote storage does."""

    def __init__(self, path, *, failure=None, after_reads=0):
        super().__init__(path.read_bytes())
        self.size = path.stat().st_size
        self.bytes_read = self.reads = 0
        self._failure, self._after_reads = failure, after_reads

    def read(self, size=-1):
        self.reads += 1
        if self._failure and self.reads == self._after_reads + 1:
            raise self._failure
        data = super().read(size)
        self.bytes_read += len(data)
        return data
