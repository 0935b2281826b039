"""Guessing what a mistyped name meant, from its neighbours in the alphabet."""

from difflib import get_close_matches
from pathlib import PurePath

from sqlalchemy import select
from sqlalchemy.orm import InstrumentedAttribute, Session

from lipline.core.archive.names import name_key, printable
from lipline.db.archive.tables import Person
from lipline.db.models import Source

_NEIGHBOURS = 500
_GUESSES_A_SESSION = 10  # A sheet may have thousands of bad rows.
_CLOSE = 0.75

_Text = InstrumentedAttribute[str] | InstrumentedAttribute[str | None]


def suggest_file(session: Session, text: str) -> str:
    """Return words to add to an error, or none if no file's name or stem is close."""
    typed = printable(PurePath(text).name)
    names = _neighbours(session, Source.name, Source.name, typed)
    return _suggest(typed, {name_key(form): name for name in names for form in (PurePath(name).stem, name)})


def suggest_person(session: Session, text: str) -> str:
    """Return words to add to an error, or none if nobody's name is close."""
    names = _neighbours(session, Person.name, Person.name_key, name_key(text))
    return _suggest(text, {name_key(name): name for name in names})


def _neighbours(session: Session, column: _Text, key: _Text, typed: str) -> list[str]:
    """Return the names that lie around ``typed``: in a small archive, all of them."""
    session.info["guesses"] = session.info.get("guesses", 0) + 1
    if session.info["guesses"] > _GUESSES_A_SESSION:
        return []
    names = select(column)
    sides = (names.where(key < typed).order_by(key.desc()), names.where(key >= typed).order_by(key))
    return [name for side in sides for name in session.scalars(side.limit(_NEIGHBOURS)) if name]


def _suggest(typed: str, names: dict[str, str]) -> str:
    close = get_close_matches(name_key(typed), names, n=1, cutoff=_CLOSE)
    return f" (did you mean {names[close[0]]!r}?)" if close else ""
