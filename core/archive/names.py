"""People's names, and the labels of speakers who have none."""

import re
import unicodedata

from lipline.core.errors import InvalidInputError, LimitError

MAX_NAME_LENGTH = 200
UNATTRIBUTED = "unattributed"
UNATTRIBUTED_NUMBER = 0
"""The speaker number under which speech without a speaker is listed."""
NOBODY = "nobody"
NEW_SPEAKER = "speaker_new"

_NUMBERED = re.compile(r"speaker[ _]?([0-9]{1,9})", re.IGNORECASE)
_ID = re.compile(r"(?:id:)?([1-9][0-9]{0,8})")


def label(name: str | None, number: int) -> str:
    """Return what a speaker is called in every listing and export."""
    return name or (UNATTRIBUTED if number == UNATTRIBUTED_NUMBER else f"speaker_{number}")


def speaker_number(text: str) -> int | None:
    """Return the number in a label such as ``speaker_2`` or ``unattributed``; None for any other text."""
    if text.strip().casefold() == UNATTRIBUTED:
        return UNATTRIBUTED_NUMBER
    match = _NUMBERED.fullmatch(text.strip())
    return int(match[1]) if match else None


def id_in(text: str) -> int | None:
    """Return the id in ``12`` or ``id:12``; None for any other text."""
    match = _ID.fullmatch(text)
    return int(match[1]) if match else None


def clean_name(text: str) -> str:
    """Return a name as it is stored: on one line, with single spaces. Refuse what cannot be a name."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name:
        raise InvalidInputError("a name cannot be blank")
    if len(name) > MAX_NAME_LENGTH:
        raise LimitError(f"a name may have up to {MAX_NAME_LENGTH} characters, got {len(name)}")
    if name != printable(name):
        raise InvalidInputError(f"a name cannot hold control characters, got {name!r}")
    if speaker_number(name) is not None or name.casefold() in (NOBODY, NEW_SPEAKER):
        raise InvalidInputError(f"{name!r} is one of lipline's own labels, so it cannot be a name")
    return name


def resembles_label(text: str) -> bool:
    """Tell whether text is more likely a slip for one of lipline's own labels than a name."""
    from difflib import get_close_matches

    letters = "".join(filter(str.isalpha, text.casefold()))
    if any(map(str.isdigit, text)):
        return bool(get_close_matches(letters, ["speaker", "spk"], cutoff=0.75))
    return bool(get_close_matches(letters, [UNATTRIBUTED, NOBODY, NEW_SPEAKER], cutoff=0.83))


def name_key(name: str) -> str:
    """Return the form in which names are compared: letter case and spacing do not count."""
    return unicodedata.normalize("NFC", printable(" ".join(name.split())).casefold())


def printable(text: str) -> str:
    """Replace the characters that would steer a terminal or spoil XML."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def shortened(text: str, length: int) -> str:
    """Return text that is fit to draw, in at most ``length`` characters."""
    return printable(text if len(text) <= length else text[: length - 1] + "…")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
