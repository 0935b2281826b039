"""CSV, RTTM, UEM and face labels, as people save them."""

import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyannote.database.util import load_rttm

from lipline.core.errors import InvalidInputError, MissingFileError
from lipline.core.formats.table import read_table, write_table
from lipline.core.formats.truth import FaceLabel, read_face_labels, read_rttm, read_uem
from lipline.core.span import Span
from support import EXAMPLE

HEADER = "time_s,speaker,x1,y1,x2,y2,speaking\n"
LABELS = HEADER + "0.08,Zoë,0.4,0.25,0.5,0.75,1\n0.28,b,0.1,0.2,0.3,0.4,\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        return tmp_path / "file"

    return save


@pytest.mark.parametrize(
    "text",
    [
        LABELS,
        "\ufeff" + LABELS.replace("\n", "\r\n"),
        LABELS.replace("\n", "\r"),
        "sep=;\n" + LABELS.replace(",", ";").replace("0.", "0,"),
        LABELS.replace(",", "\t"),
        LABELS.replace(",", ", "),
        "Labels, second pass\n\n" + LABELS.replace(HEADER, HEADER.upper()) + ",,,,,,\n  \n",
        LABELS.replace("time_s", '"Time (s)"').replace(",1\n", ",TRUE\n").replace("\n", ",\n"),
        "\n".join(",".join(reversed(line.split(","))) for line in LABELS.splitlines()),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, text):
    assert read_face_labels(saved(text)) == [
        FaceLabel(80, "Zoë", (0.4, 0.25, 0.5, 0.75), True),
        FaceLabel(280, "b", (0.1, 0.2, 0.3, 0.4), None),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (LABELS.replace("speaking", "talks"), "no column is named speaking"),
        (LABELS.replace("speaking", "speaking,Speaker"), "two columns are named speaker"),
        (LABELS.replace("0.28", "n/a"), "line 3: time_s must be a number, got 'n/a'"),
        (LABELS.replace("0.28", "0,28").replace(",\n", ",0\n"), "line 3: 8 cells under a header of 7"),
        (LABELS.replace("Zoë", '"Zoë'), "line 2: a double quote"),
        (LABELS.replace("0.75", "270"), "line 2: a box"),
        (LABELS.replace(",1\n", ",0.7\n"), "speaking must be 1, 0 or blank"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_by_cause(saved, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_face_labels(saved(text))


def test_another_encoding_and_a_missing_file_are_named(saved, tmp_path):
    with pytest.raises(InvalidInputError, match="not UTF-8"):
        read_face_labels(saved(LABELS, "cp1252"))
    with pytest.raises(MissingFileError, match="nowhere"):
        read_face_labels(tmp_path / "nowhere")


def test_a_comma_in_the_only_column_is_text(saved):
    rows = read_table(saved('File\na, b.mp4\n"c,d.mp4"\n'), ["path"], {"file": "path"})
    assert [row["path"] for row in rows] == ["a, b.mp4", "c,d.mp4"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("=+-@'\",;` aé\n", min_size=1).map(str.strip).filter(bool))
def test_text_comes_back_unchanged_and_is_never_a_formula(tmp_path_factory, text):
    file = io.StringIO(newline="")
    write_table(file, ["name", "offset"], [[text, -40]])
    seen_by_a_spreadsheet = pd.read_csv(io.StringIO(file.getvalue()), dtype=str, keep_default_na=False)
    assert seen_by_a_spreadsheet["name"][0][0] not in "=+-@"
    assert seen_by_a_spreadsheet["offset"][0] == "-40"
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    path.write_text(file.getvalue(), encoding="utf-8", newline="")
    assert [row["name"] for row in read_table(path, ["name"])] == [text]


def test_rttm_is_read_as_pyannote_reads_it():
    path = EXAMPLE.with_suffix(".rttm")
    [(file_id, turns)] = read_rttm(path).items()
    expected = load_rttm(path)[file_id].itertracks(yield_label=True)
    assert [(turn.span, turn.speaker) for turn in turns] == [
        (Span(round(segment.start * 1000), round(segment.end * 1000)), label)
        for segment, _, label in expected
    ]


def test_rttm_passes_over_comments_other_lines_and_empty_turns(saved):
    lines = [
        ";; made up",
        "SPKR-INFO a 1 <NA> <NA> <NA> unknown x <NA>",
        "SPEAKER a 1 3 0 <NA> <NA> x <NA> <NA>",
        "",
    ]
    [turn] = read_rttm(saved("\r\n".join([*lines, "speaker\ta 1 1,5 2 <NA> <NA> x <NA>"])))["a"]
    assert (turn.span, turn.speaker) == (Span(1500, 3500), "x")
    with pytest.raises(InvalidInputError, match=r"line 1: .*cannot hold spaces"):
        read_rttm(saved("SPEAKER a 1 1 2 <NA> <NA> Ada Lovelace <NA> <NA>"))


def test_the_last_field_of_a_uem_is_an_end(saved):
    assert read_uem(saved("a 1 20 30.25\na 1 0 5\n")) == {"a": [Span(0, 5000), Span(20_000, 30_250)]}
    with pytest.raises(InvalidInputError, match="not after the start"):
        read_uem(saved("a 1 20 5\n"))
