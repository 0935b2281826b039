"""Gathering, track by track, what the pictures show of each face."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lipline.core.arrays import Floats, Pixels
from lipline.core.faces.boxes import TrackedPicture
from lipline.core.faces.detection import CLEAR_SCORE
from lipline.core.faces.portraits import Portrait


@dataclass(slots=True)
class WatchedFace:
    """One track. The lists have an item for each of its frames."""

    first: int
    boxes: list[Floats] = field(default_factory=list)
    clarity: list[float] = field(default_factory=list)
    patches: list[Pixels] = field(default_factory=list)
    portrait: Portrait = field(default_factory=Portrait)

    @property
    def is_convincing(self) -> bool:
        return max(self.clarity) >= CLEAR_SCORE


def watch(
    faces: dict[int, WatchedFace], tracked: TrackedPicture, cut: Callable[[Pixels, Floats], Pixels] | None
) -> None:
    """Add one picture to ``faces``, with the patch that ``cut`` takes from each face's box."""
    for track, box in tracked.faces.items():
        if track not in faces:
            faces[track] = WatchedFace(tracked.picture.frame)
        face = faces[track]
        face.boxes.append(box)
        face.clarity.append(tracked.clarity.get(track, 1.0))
        face.portrait.watch(tracked, track)
        if cut is not None:
            face.patches.append(cut(tracked.picture.luma, box))
