"""Drawing boxes and names on pictures, straight into their YUV planes."""

from collections import deque
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from lipline.core.archive.frames import FaceFrames
from lipline.core.archive.names import shortened
from lipline.core.archive.records import TurnRecord
from lipline.core.arrays import Floats, Pixels
from lipline.core.drawing.encoding import is_high_definition
from lipline.core.drawing.fonts import font_for
from lipline.core.drawing.marks import colour_of
from lipline.core.media.picture import Picture

_QUIET_BOX, _QUIET_LABEL = "#d8dbe2", "#20242e"
_LONGEST_NAME = 40
_Yuv = tuple[int, int, int]


class Overlay:
    """Marks one recording's pictures, which must come in order. Faces and turns come by start."""

    def __init__(self, faces: Iterable[FaceFrames], turns: Iterable[TurnRecord], size: tuple[int, int]):
        self._faces = iter(faces)
        self._next_face = next(self._faces, None)
        self._turns = deque(turns)
        self._visible: list[FaceFrames] = []
        self._audible: list[TurnRecord] = []
        self._size = size
        self._stroke = max(round(min(size) / 480), 1) * 2  # Even, as colour has half the resolution.
        self._text_height = max(round(min(size) / 30), 11)

    def draw(self, picture: Picture) -> Picture:
        self._advance(picture.frame)
        marked = Picture(picture.frame, picture.luma.copy(), picture.blue.copy(), picture.red.copy())
        # Speakers last, so that nothing covers them.
        for face in sorted(self._visible, key=lambda one: one.p_speaking[picture.frame - one.frames.start]):
            row = picture.frame - face.frames.start
            self._draw_face(marked, face, face.boxes[row], is_speaking=face.p_speaking[row] >= 0.5)
        seen = {face.speaker_number for face in self._visible}
        margin = 4 * self._stroke
        bottom = self._size[1] - margin
        for turn in self._audible:
            if turn.speaker_number not in seen:
                text = turn.speaker + (" (off screen)" if turn.person_id else "")
                label = _label(text, self._text_height)
                self._draw_label(marked, label, margin, bottom - len(label), colour_of(turn.speaker_number))
                bottom -= len(label) + self._stroke
        return marked

    def _advance(self, frame: int) -> None:
        while self._next_face and self._next_face.frames.start <= frame:
            self._visible.append(self._next_face)
            self._next_face = next(self._faces, None)
        while self._turns and self._turns[0].span.frames.start <= frame:
            self._audible.append(self._turns.popleft())
        self._visible = [face for face in self._visible if frame in face.frames]
        self._audible = [turn for turn in self._audible if frame in turn.span.frames]

    def _draw_face(self, picture: Picture, face: FaceFrames, box: Floats, *, is_speaking: bool) -> None:
        x1, y1, x2, y2 = (round(corner / 2) * 2 for corner in box * (self._size * 2))
        own = colour_of(face.speaker_number)
        colour, stroke = (own, self._stroke) if is_speaking else (_QUIET_BOX, self._stroke // 2)
        for left, top, right, bottom in (
            *((x1, y1, x2, y1 + stroke), (x1, y2 - stroke, x2, y2)),
            *((x1, y1, x1 + stroke, y2), (x2 - stroke, y1, x2, y2)),
        ):
            self._fill(picture, max(left, 0), max(top, 0), right, bottom, colour)
        label = _label(face.speaker, self._text_height)
        top = y1 - len(label) if y1 >= len(label) else y2
        self._draw_label(picture, label, x1, top, own if is_speaking else _QUIET_LABEL)

    def _draw_label(self, picture: Picture, label: Pixels, left: int, top: int, colour: str) -> None:
        width, height = self._size
        label = label[:height, :width]
        left, top = max(min(left, width - label.shape[1]), 0), max(min(top, height - len(label)), 0)
        right, bottom = left + label.shape[1], top + len(label)
        self._fill(picture, left, top, right, bottom, colour)
        ground = picture.luma[top:bottom, left:right]
        ground += (label / 255 * (235 - ground)).astype(np.uint8)
        for plane in (picture.blue, picture.red):
            ground = plane[top // 2 : bottom // 2, left // 2 : right // 2]
            ground[:] = ground + label[::2, ::2] / 255 * (128.0 - ground)

    def _fill(self, picture: Picture, left: int, top: int, right: int, bottom: int, colour: str) -> None:
        luma, blue, red = _yuv(colour, is_high_definition(self._size))
        halved = np.s_[top // 2 : (bottom + 1) // 2, left // 2 : (right + 1) // 2]
        picture.luma[top:bottom, left:right], picture.blue[halved], picture.red[halved] = luma, blue, red


@lru_cache(maxsize=256)
def _label(text: str, height: int) -> Pixels:
    """Return how much ink each pixel of a label has. Its sides are even."""
    text = shortened(text, _LONGEST_NAME)
    font = ImageFont.truetype(font_for(text), height)
    image = Image.new("L", (round((font.getlength(text) + height) / 2) * 2, round(height * 0.75) * 2))
    ImageDraw.Draw(image).text((image.width / 2, image.height / 2), text, 255, font, anchor="mm")
    return np.asarray(image)


@lru_cache
def _yuv(colour: str, is_hd: bool) -> _Yuv:
    red, green, blue = (part / 255 for part in ImageColor.getrgb(colour)[:3])
    of_red, of_blue = (0.2126, 0.0722) if is_hd else (0.299, 0.114)
    luma = of_red * red + (1 - of_red - of_blue) * green + of_blue * blue
    blueness, redness = (blue - luma) / (1 - of_blue), (red - luma) / (1 - of_red)
    return round(16 + 219 * luma), round(128 + 112 * blueness), round(128 + 112 * redness)
