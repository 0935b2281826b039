"""What each tracked face looks like: colours for linking tracks, a thumbnail, and a template."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from lipline.core.arrays import Floats, Pixels
from lipline.core.faces.boxes import TrackedPicture
from lipline.core.faces.crops import cut_out_bgr
from lipline.core.faces.look import describe_look
from lipline.core.faces.recognition import PORTRAIT_FACE, PORTRAIT_SIDE, face_template

_LOOK_EVERY = 16
_THUMBNAIL_SIDE = 96
# Recognition costs as much as half a second of decoding, so it is kept for faces that it can tell.
_MIN_TEMPLATE_HEIGHT, _MIN_TEMPLATE_FRAMES = 36, 12


@dataclass(slots=True)
class Portrait:
    """The looks of one track so far, and its clearest view."""

    looks: list[Floats] = field(default_factory=list)
    frames: int = 0
    quality: float = -1.0
    height: float = 0.0
    view: Pixels = field(default_factory=lambda: np.zeros((PORTRAIT_SIDE, PORTRAIT_SIDE, 3), np.uint8))

    def watch(self, tracked: TrackedPicture, track: int) -> None:
        self.frames += 1
        if self.frames > 1 and self.frames % _LOOK_EVERY != _LOOK_EVERY // 2:
            return
        box = tracked.faces[track]
        self.looks.append(describe_look(tracked.picture, box))
        x1, y1, x2, y2 = box.tolist()
        # Wide boxes are faces that look at the camera.
        quality = tracked.clarity.get(track, 0.0) + min((x2 - x1) / (y2 - y1), 0.8) + min(y2 - y1, 100) / 400
        if quality > self.quality + 0.01:
            self.quality, self.height = quality, y2 - y1
            centre, step = ((x1 + x2) / 2, (y1 + y2) / 2), self.height / PORTRAIT_FACE
            self.view = cut_out_bgr(tracked.picture, *centre, step, PORTRAIT_SIDE, PORTRAIT_SIDE)

    def look(self) -> Floats:
        return np.asarray(np.mean(self.looks, axis=0))

    def thumbnail(self) -> bytes:
        small = cv2.resize(self.view, (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA)
        return cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, 75))[1].tobytes()

    def template(self) -> Floats | None:
        """Return who the face is, if it is large and clear enough to tell. Needs the full set-up."""
        if self.height < _MIN_TEMPLATE_HEIGHT or self.frames < _MIN_TEMPLATE_FRAMES:
            return None
        return face_template(self.view)
