"""What probing learns of a recording: facts for users, and all that decoding a part of it needs."""

from fractions import Fraction

from msgspec import Struct


class Mark(Struct, frozen=True, array_like=True):
    """A packet, known by its place and size in bytes, and its true timestamp in its stream's ticks."""

    position: int
    size: int
    ticks: int


class Track(Struct, frozen=True):
    """One stream of the container, and how its timestamps map to the recording's clock."""

    index: int
    tick_s: float
    origin_s: float
    """The stream's own time at the recording's zero."""
    start_s: float = 0.0
    end_s: float = 0.0
    delay_s: float = 0.0
    """How late frames leave the decoder, where only decoding times are stored."""
    marks: tuple[Mark, ...] = ()
    """Where to enter a file that has no usable index, and where its clock jumps. Empty otherwise."""

    def seconds(self, ticks: int) -> float:
        """Return a timestamp's place on the recording's clock."""
        return ticks * self.tick_s - self.origin_s


class Geometry(Struct, frozen=True):
    """How stored frames become upright pictures: transposed first, then mirrored."""

    stored_width: int
    stored_height: int
    pixel_aspect: float
    codec_aspect: float
    """The pixel aspect in the first frame itself, which the container may overrule."""
    transposed: bool = False
    mirrored: bool = False
    upside_down: bool = False
    interlaced: bool = False

    @property
    def upright_size(self) -> tuple[int, int]:
        """The width and height that a player shows."""
        width = max(round(self.stored_width * self.pixel_aspect), 1)
        return (self.stored_height, width) if self.transposed else (width, self.stored_height)


class MediaInfo(Struct, frozen=True):
    """A probed recording."""

    duration_ms: int
    width: int = 0
    """Of the upright, square-pixel picture; 0 without video. Decoded pictures may be smaller."""
    height: int = 0
    rate: tuple[int, int] | None = None
    """The frame rate's numerator and denominator."""
    timecode: str | None = None
    """Of the first frame: ``HH:MM:SS:FF``, with ``;`` before the frames for drop-frame."""
    audio_track: int | None = None
    """The track in use, counted from 1; None without sound."""
    audio_tracks: int = 0
    container: str = ""
    cut_off_ms: int | None = None
    """Where the data ends, if the file's header promises more."""
    video: Track | None = None
    audio: Track | None = None
    geometry: Geometry | None = None

    @property
    def frame_rate(self) -> Fraction | None:
        """The exact frame rate, or the average of a variable one; None without video."""
        return Fraction(*self.rate) if self.rate else None
