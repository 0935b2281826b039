"""One recording's timeline, drawn in the terminal."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lipline.core.archive.cover import Cover
from lipline.core.archive.names import UNATTRIBUTED_NUMBER, counted, printable
from lipline.core.archive.records import SpeakerRecord, TimelineRecord
from lipline.core.formats.clock import short_clock
from lipline.core.span import Span

USUAL_LANES = 12
# Offsets are measured in frames of 40 ms, and viewers start to notice at about three.
_NOTICEABLE_OFFSET_MS = 120
_COLOURS = ("cyan", "yellow", "magenta", "green", "blue", "red")
_MEANINGS = {"seen": "seen speaking", "heard": "heard off screen", "unattributed": "unattributed"}
_MEANINGS["silent"] = "on screen, silent"
_BLOCKS = {"seen": "█", "heard": "▒", "unattributed": "░", "silent": "─", "absent": " "}
_ASCII_BLOCKS = {"seen": "#", "heard": "=", "unattributed": "?", "silent": "-", "absent": " "}
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 86_400)
_WIDEST_LABEL = 24


def print_timeline(
    timeline: TimelineRecord, *, lanes: int | None = USUAL_LANES, part: Span | None = None
) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    blocks = _ASCII_BLOCKS if console.options.ascii_only else _BLOCKS
    recording = timeline.recording
    console.print(Text.assemble((printable(recording.name), "bold"), "  ", _facts(timeline)), soft_wrap=True)
    busiest = sorted(timeline.speakers, key=lambda speaker: (-speaker.talk_ms, -speaker.screen_ms))
    shown = sorted(
        busiest[:lanes], key=lambda speaker: (speaker.number == UNATTRIBUTED_NUMBER, speaker.number)
    )
    if shown:
        table, marks = _lanes(timeline, shown, part or Span(0, recording.duration_ms), console.width, blocks)
        console.print(table)
        legend = (f"{blocks[mark]} {meaning}" for mark, meaning in _MEANINGS.items() if mark in marks)
        console.print("  ".join(legend), style="dim")
    if hidden := len(busiest) - len(shown):
        console.print(f"{hidden} more, who speak less or not at all: `lipline timeline --all` shows them.")
    for remark in _remarks(timeline):
        console.print(printable(remark), soft_wrap=True)


def _facts(timeline: TimelineRecord) -> str:
    recording = timeline.recording
    people = [speaker for speaker in timeline.speakers if speaker.person_id is not None]
    talking = sum(speaker.turns > 0 for speaker in people)
    facts = [short_clock(recording.duration_ms), counted(talking, "speaker")]
    if talking < len(people):
        facts.append(counted(len(people) - talking, "silent face"))
    facts.append(counted(len(timeline.turns), "turn"))
    facts.append(f"sound track {recording.audio_track}" if recording.audio_track else "no sound track")
    facts.append(f"{recording.settings.get('method', 'sync')} method, {recording.setup} set-up")
    return ", ".join(facts)


def _lanes(
    timeline: TimelineRecord,
    speakers: Sequence[SpeakerRecord],
    part: Span,
    width: int,
    blocks: dict[str, str],
) -> tuple[Table, set[str]]:
    """Return the table of speakers, and the kinds of mark that it uses."""
    all_talk_ms = max(sum(speaker.talk_ms for speaker in timeline.speakers), 1)
    label_width = min(max(cell_len(speaker.speaker) for speaker in speakers), _WIDEST_LABEL)
    talk_width = max(len(short_clock(speaker.talk_ms)) for speaker in speakers)
    columns = min(max(width - label_width - talk_width - 10, 10), part.length_ms)
    edges = [part.start_ms + part.length_ms * column // columns for column in range(columns + 1)]
    cells = list(map(Span, edges, edges[1:]))

    table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, header_style="dim")
    table.add_column(
        max_width=label_width, no_wrap=True, overflow="crop" if blocks is _ASCII_BLOCKS else "ellipsis"
    )
    table.add_column("talk", justify="right", no_wrap=True)
    table.add_column(justify="right", no_wrap=True, min_width=4)
    table.add_column(Text(_ruler(part, columns)), no_wrap=True, overflow="crop")
    used = set()
    for index, speaker in enumerate(speakers):
        colour = "bright_black" if speaker.person_id is None else _COLOURS[index % len(_COLOURS)]
        marks = _marks(timeline, speaker.number, cells)
        used.update(marks)
        lane = Text.assemble(*((blocks[mark], "dim" if mark == "silent" else colour) for mark in marks))
        share = f"{speaker.talk_ms / all_talk_ms:.0%}"
        table.add_row(Text(speaker.speaker, colour), short_clock(speaker.talk_ms), share, lane)
    return table, used


def _marks(timeline: TimelineRecord, number: int, cells: Sequence[Span]) -> list[str]:
    """Say what a speaker mostly does in each cell. Speech too short for any cell still gets its best one."""
    own = [turn for turn in timeline.turns if turn.speaker_number == number]
    covers = {basis: Cover(turn.span for turn in own if turn.basis == basis) for basis in _MEANINGS}
    on_screen = Cover(seen.span for seen in timeline.appearances if seen.speaker_number == number)
    spoken = [{basis: cover.overlap_ms(cell) for basis, cover in covers.items()} for cell in cells]
    enough_ms = max(min(cells[0].length_ms // 3, max(sum(times.values()) for times in spoken)), 1)
    marks = []
    for cell, times in zip(cells, spoken, strict=True):
        if sum(times.values()) >= enough_ms:
            marks.append(max(times, key=times.__getitem__))
        else:
            marks.append("silent" if on_screen.inside(cell) else "absent")
    return marks


def _ruler(part: Span, columns: int) -> str:
    room = len(short_clock(part.end_ms, tenths=False)) + 4
    fitting = (1000 * step for step in _TICK_SECONDS if 1000 * step * columns >= room * part.length_ms)
    step_ms = next(fitting, part.end_ms)
    ruler = ""
    for time_ms in range(-(-part.start_ms // step_ms) * step_ms, part.end_ms, step_ms):
        column, tick = (
            (time_ms - part.start_ms) * columns // part.length_ms,
            short_clock(time_ms, tenths=False),
        )
        if column + len(tick) <= columns:
            ruler = ruler.ljust(column) + tick
    return ruler


def _remarks(timeline: TimelineRecord) -> list[str]:
    recording = timeline.recording
    remarks = [f"Note: {recording.note}"] if recording.note else []
    offsets = {s.speaker: s.offset_ms for s in timeline.speakers if s.offset_ms is not None and s.turns}
    if offsets:
        listed = ", ".join(f"{speaker} {offset_ms:+} ms" for speaker, offset_ms in offsets.items())
        apart = any(abs(offset_ms) >= _NOTICEABLE_OFFSET_MS for offset_ms in offsets.values())
        remarks.append(f"Sound after lips: {listed}." + (" Turns follow the sound." if apart else ""))
    if recording.skipped:
        spans = [f"{short_clock(span.start_ms)} to {short_clock(span.end_ms)}" for span in recording.skipped]
        more = f", and {len(spans) - 10} more" if len(spans) > 10 else ""
        remarks.append(f"Damaged, and skipped: {', '.join(spans[:10])}{more}.")
    return remarks
