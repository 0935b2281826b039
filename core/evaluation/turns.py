"""The diarization error rate, by pyannote.metrics."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from lipline.core.archive.cover import Cover
from lipline.core.evaluation.tally import Tally
from lipline.core.formats.truth import TrueTurn
from lipline.core.span import Span

COLLAR_MS = 250


def score_turns(
    truth: Sequence[TrueTurn],
    found: Sequence[tuple[Span, int | None, float]],
    regions: Sequence[Span],
    collar_ms: int = COLLAR_MS,
) -> Tally:
    """``found`` has each turn's span, speaker and confidence. Unattributed speech counts as one speaker.

    Overlap is scored; ``collar_ms`` on each side of a true boundary is not.
    """
    reference = _annotation((turn.span, turn.speaker) for turn in truth)
    hypothesis = _annotation((span, str(speaker)) for span, speaker, _ in found)
    scored = Timeline([_segment(region) for region in regions]).support()
    metric = DiarizationErrorRate(collar=2 * collar_ms / 1000)
    parts = metric(reference, hypothesis, uem=scored, detailed=True)
    tally = Tally(parts["total"], parts["missed detection"], parts["false alarm"], parts["confusion"])

    names = metric.optimal_mapping(reference, hypothesis, uem=scored)
    spans_of = defaultdict(list)
    for turn in truth:
        spans_of[turn.speaker].append(turn.span)
    own = {speaker: Cover(spans_of[name]) for speaker, name in names.items()}
    anybody, inside = Cover([turn.span for turn in truth]), Cover(regions)
    for span, speaker, confidence in found:
        # Confidence is about who speaks, so it is held against the time in which somebody does.
        heard = [part for region in inside.inside(span) for part in anybody.inside(region)]
        right = [part for region in heard for part in own.get(str(speaker), Cover([])).inside(region)]
        if speaker is not None and heard:
            tally.turns.append((confidence, _seconds(heard), _seconds(right)))
    return tally


def _annotation(turns: Iterable[tuple[Span, str]]) -> Annotation:
    return Annotation.from_records((_segment(span), index, who) for index, (span, who) in enumerate(turns))


def _segment(span: Span) -> Segment:
    return Segment(span.start_ms / 1000, span.end_ms / 1000)


def _seconds(spans: list[Span]) -> float:
    return sum(span.length_ms for span in spans) / 1000
