"""Locations: the form in which paths and URLs are stored, the same on every machine and free of secrets."""

import hashlib
import os
import re
from functools import cache
from urllib.parse import quote_from_bytes, unquote, unquote_to_bytes

from lipline.core.errors import InvalidInputError

_URL = re.compile(r"^([a-zA-Z][a-zA-Z0-9+.-]+)://")
# A password may hold an unescaped slash, and then shows only as a port that is not a number.
_LOGIN = re.compile(r"[^/]*@|[^/\[]*:(?!\d*(?:/|$)).*@")
# Any other parameter may be a signature or a token.
_PLAIN_PARAMETERS = frozenset(
    {"dl", "download", "file", "format", "id", "name", "path", "raw", "v", "version"}
)
_WITHHELD = "#withheld"

secrets: dict[str, str] = {}
"""The whole URL for each location whose secret this process was told to keep, in memory only."""


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def locate(text: str, *, keep_secret: bool = False) -> str:
    """Return the location for a path or URL as it is written on this machine."""
    if text.lower().startswith("file://"):
        text = os.fsdecode(unquote_to_bytes(text[7:].removeprefix("localhost")))
    # Links are not resolved, as that would change the file's name.
    text = _URL.sub(lambda scheme: scheme[0].lower(), text) if is_url(text) else os.path.abspath(text)  # noqa: PTH100
    location = _moved(text, [(here, stored) for stored, here in roots()])
    if is_url(location):
        stripped = _without_secret(location)
        if keep_secret and stripped != location:
            secrets[stripped] = location
        return stripped
    try:
        location.encode()
    except UnicodeEncodeError:  # A name in another encoding, which databases will not take as text.
        return "file://" + quote_from_bytes(os.fsencode(location))
    return location


def resolve(location: str) -> str:
    """Return the path or URL at which this machine reaches a location."""
    if location.startswith("file://"):
        location = os.fsdecode(unquote_to_bytes(location[7:]))
    elif is_url(location) and _WITHHELD in location and location not in secrets:
        raise InvalidInputError(
            "the URL holds a password or token, which is never stored: "
            "give the workers their credentials through LIPLINE_ROOTS or the storage's own settings"
        )
    return secrets.get(location) or _moved(location, roots())


def name_of(location: str) -> str:
    """Return the file's name, as text."""
    if location.startswith(("http://", "https://", "file://")):
        return unquote(re.split("[?#]", location)[0].rstrip("/").rpartition("/")[2]).replace("\0", "")
    location = location.partition(_WITHHELD)[0] if is_url(location) else location
    return re.split(r"[\\/]" if os.sep == "\\" else "/", location.rstrip("/"))[-1]


def roots() -> list[tuple[str, str]]:
    """Return ``LIPLINE_ROOTS``: each prefix as it is stored, and as it is on this machine."""
    return _parse_roots(os.environ.get("LIPLINE_ROOTS", ""))


def is_under(path: str, root: str) -> bool:
    return path == root or path.startswith((root + "/", root + os.sep))


@cache
def _parse_roots(setting: str) -> list[tuple[str, str]]:
    pairs = []
    for number, entry in enumerate(filter(None, map(str.strip, re.split("[;\n]", setting))), 1):
        stored, _, here = (part.strip() for part in entry.partition("="))
        if not stored or not (is_url(here) or os.path.isabs(here)):  # noqa: PTH117
            raise InvalidInputError(  # The entry is not quoted, as it may hold a password.
                f"entry {number} of LIPLINE_ROOTS is not STORED=HERE, such as /archive=/mnt/nas"
            )
        pairs.append((stored.rstrip("/"), here.rstrip("/")))
    return pairs


def _moved(path: str, moves: list[tuple[str, str]]) -> str:
    """Replace the longest prefix that matches."""
    matches = [(old, new) for old, new in moves if is_under(path, old)]
    if not matches:
        return path
    old, new = max(matches, key=lambda move: len(move[0]))
    rest = path[len(old) :].replace(os.sep, "/")
    if old.startswith("http") != new.startswith("http"):
        return new + (quote_from_bytes(os.fsencode(rest)) if new.startswith("http") else unquote(rest))
    return new + rest


def _without_secret(url: str) -> str:
    scheme, _, rest = url.partition("://")
    mark = ""
    if login := _LOGIN.match(rest):
        rest, mark = rest[login.end() :], _WITHHELD
    if scheme != "s3":  # There, ? and # are part of the key.
        rest = rest.partition("#")[0]
        query = rest.partition("?")[2]
        names = {pair.partition("=")[0].lower() for pair in re.split("[&;]", query) if pair}
        if names - _PLAIN_PARAMETERS:
            # The digest keeps apart files that differ only in the query; it is too short to give that away.
            rest, mark = (
                rest.partition("?")[0],
                f"{_WITHHELD}-{hashlib.sha256(os.fsencode(query)).hexdigest()[:10]}",
            )
    return f"{scheme}://{rest}{mark}".encode(errors="replace").decode()
