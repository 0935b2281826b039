"""Reading the face in a user's photo file."""

from pathlib import Path

from lipline.core.arrays import Floats
from lipline.core.errors import InvalidInputError, LimitError, MissingFileError
from lipline.core.faces.photo import photo_template

MAX_PHOTO_BYTES = 200_000_000


def read_photo(path: Path) -> Floats:
    """Return the template of the photo's largest face. Needs the full set-up's models."""
    try:
        if path.stat().st_size > MAX_PHOTO_BYTES:
            raise LimitError(f"{path}: a photo may have up to {MAX_PHOTO_BYTES // 10**6} MB")
        image = path.read_bytes()
    except OSError as error:
        raise MissingFileError(f"{path}: {error.strerror}") from error
    try:
        return photo_template(image)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from error
