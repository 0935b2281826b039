"""Times as people write them, and a source's own timecode."""

import re
from fractions import Fraction
from functools import lru_cache

from lipline.core.errors import InvalidInputError
from lipline.core.span import Span

MAX_TIME_MS = 2**31 - 1
_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,6}):)?(\d{1,9}(?:[.,]\d*)?|[.,]\d+)\s*(ms|s|min|m|h)?", re.ASCII)
_UNIT_MS = {None: 1000, "ms": 1, "s": 1000, "m": 60_000, "min": 60_000, "h": 3_600_000}
_TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)([:;.])(\d{2,3})", re.ASCII)


def parse_time(text: str) -> int:
    """Return the milliseconds in ``83.5``, ``1:23.5``, ``0:01:23,500``, ``500ms`` or ``2min``."""
    match = _TIME.fullmatch(text.strip())
    if not match or (match[2] and match[4]):
        raise InvalidInputError(f"a time is written as seconds, M:SS or H:MM:SS.mmm, got {text!r}")
    hours, minutes, rest = int(match[1] or 0), int(match[2] or 0), float(match[3].replace(",", "."))
    if (match[2] and rest >= 60) or (match[1] and minutes >= 60):
        raise InvalidInputError(f"minutes and seconds after a colon stay under 60, got {text!r}")
    time_ms = (hours * 60 + minutes) * 60_000 + round(rest * _UNIT_MS[match[4]])
    if time_ms > MAX_TIME_MS:
        raise InvalidInputError(f"no recording is as long as {text!r}")
    return time_ms


def parse_moment(text: str) -> int | Span:
    """Read a time, or a range written ``START-END``."""
    start, dash, end = text.replace("–", "-").partition("-")
    if not dash or not start.strip():
        return parse_time(text)
    if parse_time(start) >= parse_time(end):
        raise InvalidInputError(f"a range must end after it starts, got {text!r}")
    return Span(parse_time(start), parse_time(end))


def clock(time_ms: int, point: str = ".") -> str:
    """Write ``HH:MM:SS.mmm``."""
    seconds = time_ms // 1000
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{point}{time_ms % 1000:03}"


def short_clock(time_ms: int, *, tenths: bool = True) -> str:
    """Write ``M:SS.t``, with hours in front from the first."""
    seconds, tenth = divmod(round(time_ms / 100), 10)
    minutes = f"{seconds // 3600}:{seconds // 60 % 60:02}" if seconds >= 3600 else seconds // 60
    return f"{minutes}:{seconds % 60:02}" + (f".{tenth}" if tenths else "")


def fine_clock(time_ms: int) -> str:
    """Write ``M:SS.hh``, which is exact on the grid of frames and so can be typed back."""
    return f"{short_clock(time_ms - time_ms % 1000, tenths=False)}.{time_ms % 1000 // 10:02}"


def frame_at(time_ms: int, rate: Fraction) -> int:
    """Return the frame that shows at a time. Half a millisecond allows for its start having been rounded."""
    return (2 * time_ms + 1) * rate.numerator // (2000 * rate.denominator)


class Timecode:
    """The SMPTE labels of a recording's frames."""

    def __init__(self, first: re.Match[str], rate: Fraction) -> None:
        self.rate = rate
        self._nominal = max(round(rate), 1)
        drops = first[4] != ":" and self._nominal % 30 == 0
        self._dropped = self._nominal // 15 if drops else 0
        """How many labels are left out at the start of each minute but every tenth."""
        self.first_frame = self._frame(first)

    def at(self, time_ms: int) -> str:
        frame, per_minute = self.first_frame + frame_at(time_ms, self.rate), 60 * self._nominal
        tens, rest = divmod(frame, 10 * per_minute - 9 * self._dropped)
        short_minutes = 9 * tens + max(rest - self._dropped, 0) // (per_minute - self._dropped)
        seconds, frames = divmod(frame + short_minutes * self._dropped, self._nominal)
        mark = ";" if self._dropped else ":"
        return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{mark}{frames:02}"

    def _frame(self, label: re.Match[str]) -> int:
        minutes = int(label[1]) * 60 + int(label[2])
        labels = (minutes * 60 + int(label[3])) * self._nominal + int(label[5])
        return labels - (minutes - minutes // 10) * self._dropped


@lru_cache(maxsize=64)
def source_timecode(first: str | None, frame_rate: str | None) -> Timecode | None:
    """Return the timecode of a recording that has one."""
    match = _TIMECODE.fullmatch(first or "")
    return Timecode(match, Fraction(frame_rate)) if match and frame_rate else None
