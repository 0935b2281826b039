"""The largest recordings that lipline takes. Each limit lies above what archives hold."""

from lipline.core.errors import LimitError

MAX_HOURS = 72
MAX_PIXELS = 8192 * 4608
MAX_CHANNELS = 64
MAX_SAMPLE_RATE = 384_000


def check_duration(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise LimitError(f"the recording lasts over {MAX_HOURS} hours, which is the limit; split it first")


def check_picture(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise LimitError(
            f"the picture is {width}x{height} and the limit is {MAX_PIXELS / 1e6:.1f} megapixels;"
            " scale it down first"
        )


def check_sound(channels: int, sample_rate: int) -> None:
    if channels > MAX_CHANNELS or sample_rate > MAX_SAMPLE_RATE:
        raise LimitError(
            f"the sound has {channels} channels at {sample_rate} Hz and the limit is"
            f" {MAX_CHANNELS} channels at {MAX_SAMPLE_RATE} Hz"
        )
