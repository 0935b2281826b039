"""Naming the cues of SRT and WebVTT."""

import html
import re
from itertools import groupby
from pathlib import Path

from lipline.core.errors import InvalidInputError
from lipline.core.formats.clock import parse_time
from lipline.core.formats.subtitles import srt_text, voiced
from lipline.core.formats.transcripts.passages import Passage, Voices, forgiving_span
from lipline.core.span import Span

_STAMP = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_TIMING = re.compile(rf"\s*({_STAMP})\s*-->\s*({_STAMP})(\s.*)?")
_WORD_STAMP = re.compile(rf"(?=<{_STAMP}>)")
_VOICE = re.compile(r"<v[ .\t][^<>]*>|</v>")
_TAG = re.compile(r"</?[A-Za-z0-9][^<>]*>|\{\\[^{}]*\}")


def name_cues(path: Path, text: str, voices: Voices, style: str) -> tuple[str, list[Passage]]:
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
            span = forgiving_span(parse_time(match[1]), parse_time(match[2]))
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
    spans = list(map(forgiving_span, starts, [*starts[1:], span.end_ms]))
    words = zip(voices.of_words(span, [*spans]), spans, pieces, strict=True)
    named, passages = "", []
    for speaker, group in groupby(words, lambda word: word[0]):
        run = list(group)
        said = "".join(piece for *_, piece in run)
        named += voiced(speaker, said)
        plain = html.unescape(_TAG.sub("", said))
        passages.append(Passage(forgiving_span(run[0][1].start_ms, run[-1][1].end_ms), speaker, plain))
    return named, passages
