"""Speakers' names on other programs' transcripts."""

import html
import json

import pysubs2
import pytest
import webvtt

from lipline.db.database import open_database
from support.timelines import command_line, debate, publish

ADA = "Ada <A&E>"
SRT = "1\n00:00:02,000 --> 00:00:04,000\n<i>Good</i>\nevening\n\n2\n00:00:31,000 --> 00:00:33,000\n1984\n\n"


@pytest.fixture(scope="module")
def transcribe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transcripts")
    database, lipline = open_database(str(folder / "db")), command_line(str(folder / "db"))
    publish(database, "a.mp4", debate())
    database.close()
    lipline("name", "a:speaker_1", ADA)

    def named(content, *options, status=0):
        (folder / "transcript").write_bytes(
            (content if isinstance(content, str) else json.dumps(content)).encode()
        )
        return lipline("transcript", "a", folder / "transcript", *options, status=status).output

    return named


def test_whisper_words_get_their_own_speakers_and_all_else_is_kept(transcribe):
    timed = [(" So", 5, 6), (" then", 9.2, 9.6), (" No!", 10.4, 10.4), (" Never.", 11, 12)]
    words = [{"word": word, "start": start, "end": end, "probability": 0.9} for word, start, end in timed]
    segments = [{"id": 0, "start": 5, "end": 12, "text": " So then No! Never.", "words": words}]
    segments += [{"start": 25.2, "end": 25.6, "text": " Late."}, {"start": 46, "end": 48, "text": " ♪"}]
    whisper = {"language": "en", "segments": segments}
    named = json.loads(transcribe(whisper))
    assert [segment.pop("speaker") for segment in named["segments"]] == [ADA, ADA, "unattributed"]
    assert [word.pop("speaker") for word in named["segments"][0]["words"]] == [
        ADA,
        ADA,
        "speaker_2",
        "speaker_2",
    ]
    assert named == whisper
    cues = webvtt.from_string(transcribe(whisper, "--format", "vtt"))
    assert [(cue.start, html.unescape(cue.voice), cue.text) for cue in cues[:2]] == [
        ("00:00:05.000", ADA, "So then"),
        ("00:00:10.400", "speaker_2", "No! Never."),
    ]
    assert transcribe(whisper, "--format", "txt").startswith(
        f"[00:00:05] {ADA}: So then\n\n[00:00:10] speaker_2: No!"
    )


def test_whisperx_words_without_times_go_with_their_neighbours(transcribe):
    words = [
        {"word": "20"},
        {"word": "years", "start": 8, "end": 8.5},
        {"word": "No", "start": 11, "end": 12, "speaker": "SPEAKER_00"},
        {"word": "30"},
    ]
    whisperx = {
        "segments": [{"start": 7, "end": 14, "text": "20 years No 30", "words": words}],
        "word_segments": words,
    }
    named = json.loads(transcribe(whisperx))
    assert [word["speaker"] for word in named["word_segments"]] == [ADA, ADA, "speaker_2", "speaker_2"]
    assert named["word_segments"] == named["segments"][0]["words"]
    assert pysubs2.SSAFile.from_string(transcribe(whisperx, "--format", "srt"))[1].text == "speaker_2: No 30"
    assert json.loads(transcribe({"segments": []})) == {"segments": []}


@pytest.mark.parametrize(
    "saved",
    [
        SRT,
        "\ufeff" + SRT.replace("\n", "\r\n"),
        SRT.strip(),
        SRT.replace("\n\n", "\n"),
        SRT.replace("000\n", "000\n \n"),
        SRT.replace(",", "."),
    ],
)
def test_srt_keeps_its_markup_however_it_was_saved(transcribe, saved):
    events = pysubs2.SSAFile.from_string(transcribe(saved))
    assert [(event.start, event.text.replace("\u2060", "")) for event in events] == [
        (2000, ADA + r": {\i1}Good{\i0}\Nevening"),
        (31_000, "speaker_4: 1984"),
    ]
    assert transcribe(transcribe(saved)) == transcribe(saved)


def test_vtt_keeps_notes_and_settings_and_goes_by_word_where_words_are_timed(transcribe):
    vtt = "WEBVTT\n\nNOTE mine\n\nintro\n00:07.000 --> 00:13.000 align:left\n"
    vtt += "<v Old>Yes &amp; <00:11.000>no</v>\n"
    assert transcribe(vtt) == vtt.replace("Old>Yes &amp; ", "Ada &lt;A&amp;E&gt;>Yes &amp; </v><v speaker_2>")
    assert [one["text"] for one in json.loads(transcribe(vtt, "--format", "json"))["segments"]] == [
        "Yes &",
        "no",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("Good evening.", "no line 'START --> END'"),
        ('{"segments": [', "not valid JSON"),
        ({"text": "Good evening."}, "'segments' must be a list"),
        ({"segments": [{"start": "soon", "end": 2}]}, "segment 1: start must be a number"),
        ({"segments": [{"text": "x"}]}, "no start or no end"),
        ({"segments": [{"start": 5000, "end": 9000}]}, "another recording's"),
        (SRT.replace("00:00:33,000", "33 s"), "line 7"),
    ],
)
def test_a_transcript_that_cannot_be_placed_is_refused_by_cause(transcribe, content, cause):
    assert cause in transcribe(content, status=1)
