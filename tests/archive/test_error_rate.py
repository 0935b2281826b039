import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from lipline.core.archive.cover import Cover
from lipline.core.evaluation.turns import score_turns
from lipline.core.formats.truth import TrueTurn
from lipline.core.span import Span

spans = st.builds(
    lambda start, length: Span(start, start + length), st.integers(0, 20_000), st.integers(1, 6000)
)
# A speaker's own turns do not overlap here. If they do, pairings that tie may score differently.
speakers = st.lists(st.lists(spans, max_size=4).map(lambda own: Cover(own).spans), max_size=4)


def segment(span):
    return Segment(span.start_ms / 1000, span.end_ms / 1000)


def numbered(by_speaker):
    return [(span, number) for number, own in enumerate(by_speaker) for span in own]


def assert_scored_as_by_pyannote(truth, found, regions, collar_ms):
    ours = score_turns(
        [TrueTurn(span, f"true {who}") for span, who in truth],
        [(span, who or None, 0.5) for span, who in found],
        regions,
        collar_ms,
    )
    annotations = (
        Annotation.from_records((segment(span), track, who) for track, (span, who) in enumerate(turns))
        for turns in (truth, found)
    )
    uem = Timeline(list(map(segment, regions))).support()
    theirs = DiarizationErrorRate(collar=2 * collar_ms / 1000).compute_components(*annotations, uem=uem)
    expected = [theirs[part] for part in ("total", "missed detection", "false alarm", "confusion")]
    assert [ours.speech, ours.missed, ours.false_alarm, ours.confused] == pytest.approx(expected, abs=1e-6)


@settings(deadline=None, derandomize=True, max_examples=200)
@given(speakers, speakers, st.lists(spans, min_size=1, max_size=4), st.sampled_from([0, 250]))
def test_every_part_of_the_error_rate_is_pyannotes(truth, found, regions, collar_ms):
    assert_scored_as_by_pyannote(numbered(truth), numbered(found), regions, collar_ms)


def test_turns_that_overlap_under_one_label_each_count():
    truth = [(Span(0, 5000), 1), (Span(3000, 9000), 1), (Span(4000, 12_000), 2)]
    found = [(Span(0, 6000), 0), (Span(2000, 8000), 0), (Span(8500, 12_000), 1)]
    assert_scored_as_by_pyannote(truth, found, [Span(0, 15_000)], 250)
