"""Putting speakers' names on someone else's transcript. All that the file says besides is kept."""

import html
import io
import json
import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

from lipline.core.archive.names import UNATTRIBUTED
from lipline.core.archive.records import TimelineRecord
from lipline.core.errors import InvalidInputError
from lipline.core.formats.clock import MAX_TIME_MS, clock, parse_time
from lipline.core.formats.subtitles import srt_text, voiced, vtt_text, write_srt_cues, write_vtt_cues
from lipline.core.formats.text import open_text, parse_number
from lipline.core.span import Span

STYLES = ("json", "srt", "vtt", "txt")
# Recognisers often place a word a little outside the speech that it belongs to.
_REACH_MS = 1000
# Whisper pads the last stretch of sound to 30 s, and may time words in the padding.
_OVERRUN_MS = 30_000
_STAMP = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_TIMING = re.compile(rf"\s*({_STAMP})\s*-->\s*({_STAMP})(\s.*)?")
_WORD_STAMP = re.compile(rf"(?=<{_STAMP}>)")
_VOICE = re.compile(r"<v[ .\t][^<>]*>|</v>")
_TAG = re.compile(r"</?[A-Za-z0-9][^<>]*>|\{\\[^{}]*\}")


@dataclass(frozen=True, slots=True)
class Passage:
    """Plain text that one speaker says."""

    span: Span
    speaker: str
    text: str


class Voices:
    """Who speaks in any stretch of a recording."""

    def __init__(self, timeline: TimelineRecord) -> None:
        self._turns = timeline.turns
        self._reached_ms = list(accumulate((turn.end_ms for turn in self._turns), max))

    def during(self, span: Span, likely: str | None = None) -> str:
        """Return who speaks most, or else nearest. Between equals, as in overlap, ``likely`` wins."""
        shares: Counter[str] = Counter()
        gaps_ms: dict[str, int] = {}
        for index in range(bisect_left(self._reached_ms, span.start_ms - _REACH_MS), len(self._turns)):
            turn = self._turns[index]
            if turn.start_ms > span.end_ms + _REACH_MS:
                break
            shared_ms = min(turn.end_ms, span.end_ms) - max(turn.start_ms, span.start_ms)
            shares[turn.speaker] += max(shared_ms, 0)
            gaps_ms[turn.speaker] = min(gaps_ms.get(turn.speaker, _REACH_MS + 1), max(-shared_ms, 0))
        near = [speaker for speaker, gap_ms in gaps_ms.items() if gap_ms <= _REACH_MS]
        return max(near, key=lambda one: (shares[one], -gaps_ms[one], one == likely), default=UNATTRIBUTED)

    def of_words(self, whole: Span, words: list[Span | None]) -> list[str]:
        """Return each word's speaker. A word without times goes with the one before it."""
        likely = self.during(whole)
        speakers = [word and self.during(word, likely) for word in words]
        placed = [speaker for speaker in speakers if speaker and speaker != UNATTRIBUTED]
        first = placed[0] if placed else likely
        return list(accumulate(speakers, lambda last, speaker: speaker or last, initial=first))[1:]


def name_transcript(path: Path, timeline: TimelineRecord, style: str | None = None) -> str:
    """Return the transcript with speakers, in one of ``STYLES``; by default in its own."""
    with open_text(path) as file:
        text = file.read()
    if not text.strip() and path.suffix.lower() != ".srt":
        raise InvalidInputError(f"{path}: the file is empty")
    own_style = (
        "json" if text.lstrip()[:1] in ("{", "[") else "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
    )
    voices = Voices(timeline)
    named, passages = (
        _name_json(path, text, voices) if own_style == "json" else _name_cues(path, text, voices, own_style)
    )
    recording = timeline.recording
    last_ms = max((passage.span.start_ms for passage in passages), default=0)
    if last_ms > recording.duration_ms + _OVERRUN_MS:
        raise InvalidInputError(
            f"{path} runs to {clock(last_ms)} but {recording.name} ends at {clock(recording.duration_ms)}:"
            " it is another recording's, or counts from another start"
        )
    return named if style in (None, own_style) else _written(passages, style)


def _name_json(path: Path, text: str, voices: Voices) -> tuple[str, list[Passage]]:
    try:
        transcript = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{path}: not valid JSON: {error}") from error
    segments = transcript.get("segments") if isinstance(transcript, dict) else transcript
    passages = []
    for number, segment in enumerate(_objects(segments, f"{path}: 'segments'"), 1):
        place = f"{path}, segment {number}"
        if (span := _times(segment, place)) is None:
            raise InvalidInputError(f"{place}: there is no start or no end")
        segment["speaker"] = voices.during(span)
        words = _objects(segment.get("words") or [], f"{place}: 'words'")
        spans = [_times(word, place) for word in words]
        for word, speaker in zip(words, voices.of_words(span, spans), strict=True):
            word["speaker"] = speaker
        passages += _divided(span, segment, words, spans)
    if isinstance(transcript, dict):
        _name_loose_words(path, transcript, voices)
    return json.dumps(transcript, ensure_ascii=False).encode(
        errors="backslashreplace"
    ).decode() + "\n", passages


def _name_loose_words(path: Path, transcript: dict[str, Any], voices: Voices) -> None:
    """WhisperX repeats all words in one list, and OpenAI's service gives them in one list only."""
    placed = [word for segment in transcript["segments"] for word in segment.get("words") or []]
    for key in ("word_segments", "words"):
        words = _objects(transcript.get(key) or [], f"{path}: {key!r}")
        if [word.get("word") for word in words] == [word.get("word") for word in placed]:
            speakers = [word["speaker"] for word in placed]
        else:
            spans = [_times(word, f"{path}, {key}") for word in words]
            speakers = voices.of_words(next(filter(None, spans), Span(0, 1)), spans)
        for word, speaker in zip(words, speakers, strict=True):
            word["speaker"] = speaker


def _divided(
    span: Span, segment: dict[str, Any], words: list[dict[str, Any]], spans: list[Span | None]
) -> list[Passage]:
    """Cut a segment where its words change speaker."""
    runs = [list(run) for _, run in groupby(zip(words, spans, strict=True), lambda pair: pair[0]["speaker"])]
    text = str(segment.get("text") or "")
    if len(runs) < 2:
        return [Passage(span, words[0]["speaker"] if words else segment["speaker"], text)]
    # Whisper's words carry their own spaces; WhisperX's need them, in languages that have any.
    spelt = [str(word.get("word", word.get("text", ""))) for word in words]
    space = "" if any(word.startswith(" ") for word in spelt) or (text and " " not in text.strip()) else " "
    passages, remaining = [], iter(spelt)
    for run in runs:
        timed = [word_span for _, word_span in run if word_span] or [span]
        whole = Span(min(one.start_ms for one in timed), max(one.end_ms for one in timed))
        passages.append(Passage(whole, run[0][0]["speaker"], space.join(next(remaining) for _ in run)))
    return passages


def _objects(value: object, what: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InvalidInputError(f"{what} must be a list of objects, as Whisper writes it")
    return value


def _times(item: dict[str, Any], place: str) -> Span | None:
    if item.get("start") is None or item.get("end") is None:
        return None
    start_s, end_s = (parse_number(str(item[key]), f"{place}: {key}") for key in ("start", "end"))
    if max(abs(start_s), abs(end_s)) * 1000 > MAX_TIME_MS:
        raise InvalidInputError(f"{place}: times must be in seconds, got {start_s:g} to {end_s:g}")
    return _span(round(start_s * 1000), round(end_s * 1000))


def _span(start_ms: int, end_ms: int) -> Span:
    """Recognisers write segments of no length, and sometimes less."""
    return Span(max(start_ms, 0), max(end_ms, start_ms + 1, 1))


def _name_cues(path: Path, text: str, voices: Voices, style: str) -> tuple[str, list[Passage]]:
    lines = text.lstrip("\n").split("\n")
    skipped = len(text) - len(text.lstrip("\n"))
    timings = [number for number, line in enumerate(lines) if "-->" in line and line.lstrip()[:1].isdigit()]
    if style == "srt" and text.strip() and not timings:
        raise InvalidInputError(f"{path}: not Whisper's JSON, SRT or WebVTT: it has no line 'START --> END'")
    passages, named, reached = [], [], 0
    for timing, following in zip(timings, [*timings[1:], len(lines) + 1], strict=False):
        place = f"{path}, line {skipped + timing + 1}"
        first, stop = _cue_text(lines, timing, following)
        try:
            if (match := _TIMING.fullmatch(lines[timing])) is None:
                raise InvalidInputError(
                    f"a cue's times are written 00:00:01,000 --> 00:00:02,500, got {lines[timing]!r}"
                )
            span = _span(parse_time(match[1]), parse_time(match[2]))
            markup, said = _name_cue("\n".join(lines[first:stop]), span, voices, style)
        except InvalidInputError as error:
            raise InvalidInputError(f"{place}: {error}") from error
        if first < stop:
            named += [*lines[reached : timing + 1], markup]
            passages += said
            reached = stop
    return "\n".join(named + lines[reached:]), passages


def _cue_text(lines: list[str], timing: int, following: int) -> tuple[int, int]:
    """Return the lines of a cue's text, allowing for a blank line too many before it or too few after."""
    last = following - 1 if following > len(lines) or lines[following - 1].strip().isdigit() else following
    first = timing + 1
    while first < last and lines[first] and not lines[first].strip():
        first += 1
    return first, next(
        (number for number in range(first, last) if not lines[number].strip()), max(last, first)
    )


def _name_cue(markup: str, span: Span, voices: Voices, style: str) -> tuple[str, list[Passage]]:
    if style == "srt":
        speaker = voices.during(span)
        prefix = f"{srt_text(speaker)}: "
        markup = markup.removeprefix(prefix)
        return prefix + markup, [Passage(span, speaker, _TAG.sub("", markup))]
    # WebVTT may time each word with a stamp in front of it.
    pieces = [piece for piece in _WORD_STAMP.split(_VOICE.sub("", markup)) if piece] or [""]
    stamps = [re.match(rf"<({_STAMP})>", piece) for piece in pieces]
    starts = [parse_time(stamp[1]) if stamp else span.start_ms for stamp in stamps]
    spans = list(map(_span, starts, [*starts[1:], span.end_ms]))
    words = zip(voices.of_words(span, [*spans]), spans, pieces, strict=True)
    named, passages = "", []
    for speaker, group in groupby(words, lambda word: word[0]):
        run = list(group)
        said = "".join(piece for *_, piece in run)
        named += voiced(speaker, said)
        plain = html.unescape(_TAG.sub("", said))
        passages.append(Passage(_span(run[0][1].start_ms, run[-1][1].end_ms), speaker, plain))
    return named, passages


def _written(passages: list[Passage], style: str | None) -> str:
    said = [
        Passage(one.span, one.speaker, " ".join(one.text.encode(errors="replace").decode().split()))
        for one in sorted(passages, key=lambda one: one.span.start_ms)
        if one.text.strip()
    ]
    file = io.StringIO()
    if style == "vtt":
        write_vtt_cues(file, ((one.span, voiced(one.speaker, vtt_text(one.text))) for one in said))
    elif style == "srt":
        write_srt_cues(file, ((one.span, srt_text(f"{one.speaker}: {one.text}")) for one in said))
    elif style == "json":
        segments = [
            {
                "start": one.span.start_ms / 1000,
                "end": one.span.end_ms / 1000,
                "speaker": one.speaker,
                "text": one.text,
            }
            for one in said
        ]
        file.write(json.dumps({"segments": segments}, ensure_ascii=False) + "\n")
    else:
        for speaker, group in groupby(said, lambda one: one.speaker):
            run = list(group)
            file.write(
                f"[{clock(run[0].span.start_ms)[:8]}] {speaker}: {' '.join(one.text for one in run)}\n\n"
            )
    return file.getvalue()
