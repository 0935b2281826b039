"""Everything that a user can choose about a run. Equal settings on equal content give equal results."""

from typing import Literal, get_args

import msgspec

from lipline.core.errors import InvalidInputError
from lipline.core.paper.options import PaperOptions
from lipline.core.span import FRAME_MS

Method = Literal["sync", "paper"]
Setup = Literal["basic", "full"]

MIN_WINDOW_MS, MAX_WINDOW_MS = 400, 10_000
MAX_CHUNK_MS = 300_000
MAX_SPEAKERS = 100


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A run's settings, stored with it as JSON."""

    method: Method = "sync"
    window_ms: int = 2000
    hop_ms: int = 1000
    chunk_ms: int = 120_000
    audio_track: int | None = None
    """Which sound track to use, counted from 1; by default the one that a player would choose."""
    speakers: int | None = None
    """How many people speak, if the user knows."""
    templates: bool = True
    """Whether face templates are stored, in the full set-up."""
    paper: PaperOptions = PaperOptions()

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            raise InvalidInputError(f"the method must be sync or paper, got {self.method!r}")
        for name, value, low, high in (
            ("window", self.window_ms, MIN_WINDOW_MS, MAX_WINDOW_MS),
            ("hop", self.hop_ms, 5 * FRAME_MS, self.window_ms),
            ("chunk", self.chunk_ms, self.hop_ms, MAX_CHUNK_MS),
        ):
            if not low <= value <= high or value % FRAME_MS:
                raise InvalidInputError(
                    f"the {name} must be a multiple of {FRAME_MS} ms from {low} to {high} ms, got {value} ms"
                )
        if self.audio_track is not None and self.audio_track < 1:
            raise InvalidInputError(f"sound tracks are counted from 1, got {self.audio_track}")
        if self.speakers is not None and not 1 <= self.speakers <= MAX_SPEAKERS:
            raise InvalidInputError(f"speakers must be from 1 to {MAX_SPEAKERS}, got {self.speakers}")
        if self.method != "paper" and self.paper != PaperOptions():
            raise InvalidInputError("the paper's options need --method paper")
