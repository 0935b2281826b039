"""Naming the segments and words of Whisper's and WhisperX's JSON."""

import json
from itertools import groupby
from pathlib import Path
from typing import Any

from lipline.core.errors import InvalidInputError
from lipline.core.formats.clock import MAX_TIME_MS
from lipline.core.formats.text import parse_number
from lipline.core.formats.transcripts.passages import Passage, Voices, forgiving_span
from lipline.core.span import Span


def name_json(path: Path, text: str, voices: Voices) -> tuple[str, list[Passage]]:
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
    named = json.dumps(transcript, ensure_ascii=False).encode(errors="backslashreplace").decode()
    return f"{named}\n", passages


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
    return forgiving_span(round(start_s * 1000), round(end_s * 1000))
