"""One frame of the grid, as the analysis sees it."""

from dataclasses import dataclass

from lipline.core.arrays import Pixels


@dataclass(frozen=True, slots=True)
class Picture:
    """An upright, square-pixel, 8-bit YUV 4:2:0 picture; every picture of a recording has one size.

    The planes may be views of the decoder's memory: they stay valid, but are not to be written to.
    """

    frame: int
    """Its place on the grid: this is what a player shows at ``frame * FRAME_MS``."""
    luma: Pixels
    blue: Pixels
    red: Pixels
