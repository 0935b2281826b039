"""The choices that the paper leaves open."""

from typing import Literal

import msgspec


class PaperOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The options of ``--method paper``."""

    criterion: Literal["mic", "ecc", "delta-ecc"] = "ecc"
    optimizer: Literal["de", "gacs", "powell"] = "de"
    mouths: tuple[tuple[int, int, int, int], ...] = ()
    """The user's own mouth boxes: x, y, width and height in pixels of the upright picture."""
