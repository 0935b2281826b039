"""How speakers and turns are marked, alike on the page, in plots and in video."""

from collections.abc import Iterable

from lipline.core.archive.names import UNATTRIBUTED_NUMBER
from lipline.core.archive.records import SpeakerRecord, TurnRecord

DOUBTFUL_BELOW = 0.7
DOUBT_COLOUR = "#f5a300"
# Mid tones, which hold on white, on black and on footage. Amber is kept for doubt.
_COLOURS = (
    *("#3d84f5", "#f0674f", "#17ad84", "#a06cf0", "#e85aa6"),
    *("#1aa9cc", "#84ad26", "#b98553", "#6f74e8", "#cf4a63"),
)
_GREY = "#8a909c"


def colour_of(speaker_number: int) -> str:
    if speaker_number == UNATTRIBUTED_NUMBER:
        return _GREY
    return _COLOURS[(speaker_number - 1) % len(_COLOURS)]


def is_doubtful(turn: TurnRecord) -> bool:
    """Tell whether a turn deserves a look: it is unsure or nobody's, and no user has ruled on it."""
    return not turn.corrected and (turn.confidence < DOUBTFUL_BELOW or turn.person_id is None)


def in_lane_order(speakers: Iterable[SpeakerRecord]) -> list[SpeakerRecord]:
    """Put those who talk first, then unattributed speech, then silent faces."""
    return sorted(speakers, key=lambda one: (not one.turns, one.person_id is None, one.number))
