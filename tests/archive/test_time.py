"""Times, timecode, and sets of instants."""

from fractions import Fraction

import opentimelineio as otio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipline.core.archive.cover import Cover, overlaps
from lipline.core.errors import InvalidInputError
from lipline.core.formats.clock import parse_moment, parse_time, source_timecode
from lipline.core.span import Span

spans = st.builds(lambda start, length: Span(start, start + length), st.integers(0, 40), st.integers(1, 12))


def instants(*some):
    return [instant for span in some for instant in range(span.start_ms, span.end_ms)]


@settings(derandomize=True)
@given(st.lists(spans, max_size=6), spans)
def test_a_cover_behaves_as_the_set_of_its_milliseconds(some, probe):
    cover, everything = Cover(some), instants(*some)
    assert cover.length_ms == len(set(everything))
    assert instants(*cover.inside(probe)) == sorted(set(instants(probe)) & set(everything))
    assert instants(*cover.outside(probe)) == sorted(set(instants(probe)) - set(everything))
    assert instants(*overlaps(some).spans) == sorted({at for at in everything if everything.count(at) > 1})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("83.5", 83_500),
        ("1:23,5", 83_500),
        ("01:02:03.004", 3_723_004),
        ("90:00", 5_400_000),
        ("2min", 120_000),
    ],
)
def test_times_are_read_as_people_type_them(text, expected):
    assert parse_time(text) == expected
    assert parse_moment(f"0 - {text}") == Span(0, expected)


@pytest.mark.parametrize("text", ["", "-3", "1:75", "1:60:00", "10:00:00:12", "nan", "5-2", "999999999h"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(InvalidInputError):
        parse_moment(text)


@pytest.mark.parametrize(
    ("first", "rate"),
    [
        *(("10:00:00:00", "25/1"), ("00:59:50:12", "24000/1001"), ("00:00:00:00", "30000/1001")),
        *(("00:00:00;00", "30000/1001"), ("09:58:30;17", "30000/1001"), ("01:09:00;04", "60000/1001")),
    ],
)
def test_timecode_agrees_with_opentimelineio(first, rate):
    timecode, exact = source_timecode(first, rate), Fraction(rate)
    start = otio.opentime.from_timecode(first, float(exact))
    for frame in (*range(0, 120_000, 599), *range(1795, 1805), *range(17_978, 17_986)):
        expected = otio.opentime.to_timecode(
            start + otio.opentime.RationalTime(frame, float(exact)), float(exact), ";" in first
        )
        assert timecode.at(round(frame * 1000 / exact)) == expected
