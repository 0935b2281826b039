"""WebVTT and SRT."""

import html
import re
from collections.abc import Iterable
from typing import TextIO

from lipline.core.formats.clock import clock
from lipline.core.formats.document import Document
from lipline.core.span import Span

_WORD_JOINER = "\u2060"
_SRT_MARKUP = re.compile(r"<(?= */? *[A-Za-z][^>]*>)|\{(?=\\)|\\(?=[Nnh])|--(?=>)")


def write_vtt(file: TextIO, document: Document) -> None:
    # Players do not show a voice's name, so it is the text as well.
    turns = document.timeline.turns
    write_vtt_cues(file, ((turn.span, voiced(turn.speaker, vtt_text(turn.speaker))) for turn in turns))


def write_srt(file: TextIO, document: Document) -> None:
    write_srt_cues(file, ((turn.span, srt_text(turn.speaker)) for turn in document.timeline.turns))


def write_vtt_cues(file: TextIO, cues: Iterable[tuple[Span, str]]) -> None:
    file.write("WEBVTT\n\n")
    for span, markup in cues:
        file.write(f"{clock(span.start_ms)} --> {clock(span.end_ms)}\n{markup}\n\n")


def write_srt_cues(file: TextIO, cues: Iterable[tuple[Span, str]]) -> None:
    for number, (span, markup) in enumerate(cues, 1):
        file.write(f"{number}\n{clock(span.start_ms, ',')} --> {clock(span.end_ms, ',')}\n{markup}\n\n")


def voiced(speaker: str, markup: str) -> str:
    return f"<v {vtt_text(speaker)}>{markup}</v>"


def vtt_text(text: str) -> str:
    return html.escape(text, quote=False)


def srt_text(text: str) -> str:
    """SRT has no escapes, so an invisible character breaks up whatever a player would take for markup."""
    return _SRT_MARKUP.sub(rf"\g<0>{_WORD_JOINER}", text)
