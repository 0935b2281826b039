"""Replaying users' verdicts on who speaks over a timeline, be it the one they saw or a later one."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from lipline.core.archive.cover import Cover
from lipline.core.results import Basis
from lipline.core.span import Span

_STILL_THEIRS = 0.9


@dataclass(frozen=True, slots=True)
class Speech:
    """A turn, given to a person or to nobody known."""

    span: Span
    person_id: int | None
    confidence: float
    basis: Basis
    corrected: bool = False


class Verdict(msgspec.Struct, frozen=True):
    """A stretch of speech that a user moved, added or struck out, and how things stood around it."""

    span: Span
    turn: Span | None
    """The turn that it was part of; None for speech that had been missed."""
    former_person_id: int | None
    others: list[Span]
    """Other people's turns at the time, which are to be left alone."""
    struck: bool = False
    """It is not speech at all."""


def replay(
    found: Iterable[Speech],
    verdicts: Sequence[tuple[Verdict, int | None]],
    on_screen: Mapping[int | None, Cover],
) -> list[Speech]:
    """Apply each verdict in favour of its person, oldest first. Return the turns in order of time."""
    turns = _join(found)
    longest_ms = max((turn.span.length_ms for turn in turns), default=0)
    for verdict, person_id in verdicts:
        # Every correction replays all earlier ones, so each must look at its own neighbourhood alone.
        first = bisect_left(turns, (verdict.span.start_ms - longest_ms, 0), key=_order)
        stop = bisect_left(turns, (verdict.span.end_ms, 0), key=_order)
        near = turns[first:stop]
        turns[first:stop] = [turn for turn in near if turn.span.end_ms <= verdict.span.start_ms]
        during = [turn for turn in near if turn.span.end_ms > verdict.span.start_ms]
        for turn in _apply(verdict, person_id, during, on_screen):
            insort(turns, turn, key=_order)
            longest_ms = max(longest_ms, turn.span.length_ms)
    return _join(turns) if verdicts else turns


def _apply(
    verdict: Verdict, person_id: int | None, during: list[Speech], on_screen: Mapping[int | None, Cover]
) -> Iterator[Speech]:
    """Yield the turns that take the place of those during a verdict."""
    moved, overruled = [verdict.span], _overruled(during, verdict)
    for turn in during:
        if turn in overruled:
            taken, left = Cover([verdict.span]).cut(turn.span)
            moved += taken
            yield from (replace(turn, span=span) for span in left)
        else:
            yield turn
    if not verdict.struck:
        [span] = Cover(moved).spans
        yield Speech(span, person_id, 1.0, _basis(span, person_id, on_screen), corrected=True)


def _overruled(during: list[Speech], verdict: Verdict) -> list[Speech]:
    """Pick the turns that a verdict is about: its former speaker's, or else those most like that turn."""
    if (judged := verdict.turn) is None:
        return []
    theirs = [turn for turn in during if turn.person_id == verdict.former_person_id]
    if Cover(turn.span for turn in theirs).overlap_ms(verdict.span) >= _STILL_THEIRS * verdict.span.length_ms:
        return theirs
    return [
        turn
        for turn in during
        if all(_likeness(turn.span, judged) > _likeness(turn.span, other) for other in verdict.others)
    ]


def _likeness(first: Span, second: Span) -> float:
    shared_ms = first.overlap_ms(second)
    return shared_ms / (first.length_ms + second.length_ms - shared_ms)


def _basis(span: Span, person_id: int | None, on_screen: Mapping[int | None, Cover]) -> Basis:
    if person_id is None:
        return Basis.UNATTRIBUTED
    seen = person_id in on_screen and 2 * on_screen[person_id].overlap_ms(span) >= span.length_ms
    return Basis.SEEN if seen else Basis.HEARD


def _join(turns: Iterable[Speech]) -> list[Speech]:
    """Make one turn of a person's overlapping ones. Unattributed turns may be several voices, and stay."""
    joined: dict[int | None, list[Speech]] = defaultdict(list)
    for turn in sorted(turns, key=_order):
        own = joined[turn.person_id]
        if turn.person_id is None or not own or not _runs_into(own[-1], turn):
            own.append(turn)
        else:
            last = own[-1]
            span = Span(last.span.start_ms, max(last.span.end_ms, turn.span.end_ms))
            longer = max(last, turn, key=lambda one: one.span.length_ms)
            own[-1] = replace(longer, span=span, corrected=last.corrected or turn.corrected)
    return sorted((turn for own in joined.values() for turn in own), key=_order)


def _runs_into(first: Speech, second: Speech) -> bool:
    """Turns that only touch stay apart, unless they are the two halves of one."""
    if first.span.end_ms == second.span.start_ms:
        return replace(first, span=second.span) == second
    return first.span.end_ms > second.span.start_ms


def _order(turn: Speech) -> tuple[int, int]:
    return turn.span.start_ms, turn.span.end_ms
