"""The choices that the paper leaves open."""

from typing import Literal, get_args

import msgspec

from lipline.core.errors import InvalidInputError

Criterion = Literal["mic", "ecc", "delta-ecc"]
Optimizer = Literal["de", "gacs", "powell"]
ScoreAt = Literal["centre", "last"]
Mouth = tuple[int, int, int, int]
"""x, y, width and height, in pixels of the upright picture."""

MIN_MOUTH_PIXELS = 8
MAX_MOUTHS = 32


class PaperOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The options of ``--method paper``."""

    criterion: Criterion = "ecc"
    optimizer: Optimizer = "de"
    mouths: tuple[Mouth, ...] = ()
    """The user's own mouth boxes. Without any, the mouths of detected faces are used."""
    full_budget: bool = False
    """Whether every search spends the paper's whole budget, however early it settles."""
    score_at: ScoreAt = "centre"
    """The frame of a window that its decision stands for."""

    def __post_init__(self) -> None:
        for name, value, choices in (
            ("criterion", self.criterion, get_args(Criterion)),
            ("optimizer", self.optimizer, get_args(Optimizer)),
            ("scored frame", self.score_at, get_args(ScoreAt)),
        ):
            if value not in choices:
                raise InvalidInputError(f"the {name} must be one of {', '.join(choices)}, got {value!r}")
        if len(self.mouths) > MAX_MOUTHS:
            raise InvalidInputError(f"at most {MAX_MOUTHS} mouth boxes can be given, got {len(self.mouths)}")
        for index, mouth in enumerate(self.mouths):
            if len(mouth) != 4 or any(type(number) is not int for number in mouth):
                raise InvalidInputError(f"a mouth box is four whole numbers, X,Y,W,H, got {_typed(mouth)}")
            if min(mouth[:2]) < 0:
                raise InvalidInputError(f"the mouth box {_typed(mouth)} starts outside the picture")
            if min(mouth[2:]) < MIN_MOUTH_PIXELS:
                raise InvalidInputError(
                    f"the mouth box {_typed(mouth)} must be at least {MIN_MOUTH_PIXELS} pixels wide and high"
                )
            if mouth in self.mouths[:index]:
                raise InvalidInputError(f"the mouth box {_typed(mouth)} is given twice")

    def check_picture(self, width: int, height: int) -> None:
        """Refuse a mouth box that does not lie wholly in an upright picture of this size (0 for none)."""
        for mouth in self.mouths:
            if not width:
                raise InvalidInputError(f"the mouth box {_typed(mouth)} needs a picture, and there is none")
            if mouth[0] + mouth[2] > width or mouth[1] + mouth[3] > height:
                raise InvalidInputError(
                    f"the mouth box {_typed(mouth)} (X,Y,W,H) reaches outside the {width}×{height} picture"
                )


def _typed(mouth: Mouth) -> str:
    return ",".join(map(str, mouth))
