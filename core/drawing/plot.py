"""A recording's lanes and evidence as one figure."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MultipleLocator

from lipline.core.archive.names import shortened
from lipline.core.archive.records import SpeakerRecord, Timed, TimelineRecord
from lipline.core.drawing.curves import Curve
from lipline.core.drawing.fonts import font_for
from lipline.core.drawing.marks import DOUBT_COLOUR, colour_of, in_lane_order, is_doubtful
from lipline.core.formats.clock import short_clock
from lipline.core.span import Span

MOST_LANES = 24
_LONGEST_LABEL, _LONGEST_TITLE = 32, 90
# As shares of the width: a bar any thinner would vanish, and points any closer would make a smear.
_THINNEST, _CLOSEST = 1600, 300
_TICKS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400)
_INK, _FAINT, _RULE = "#1c2030", "#6a7080", "#e3e5ea"
_STYLE: dict[Any, Any] = {
    "figure.constrained_layout.h_pad": 0.1,
    "figure.constrained_layout.w_pad": 0.15,
    "font.size": 9,
    "hatch.linewidth": 1.2,
    "svg.fonttype": "none",
    "svg.hashsalt": "lipline",
    "text.color": _INK,
    "text.parse_math": False,
    "text.usetex": False,
    "xtick.color": _FAINT,
    "ytick.color": _FAINT,
}


def draw_plot(
    path: Path, timeline: TimelineRecord, curves: Sequence[Curve], part: Span, mark_ms: int | None = None
) -> None:
    """Write a PNG or SVG file, by the path's suffix. ``mark_ms`` is a time to point out."""
    speakers, left_out = _speakers_in(timeline, part)
    heights = (0.42 * max(len(speakers), 2), 1.5)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # No installed font has it; a box is drawn.
        figure = Figure(figsize=(12, sum(heights) + 1.4), layout="constrained")
        lanes, evidence = figure.subplots(2, sharex=True, height_ratios=heights)
        _draw_lanes(lanes, timeline, speakers, part)
        _draw_evidence(evidence, curves, {speaker.number for speaker in speakers}, part)
        for axes in (lanes, evidence):
            _draw_clock(axes, part)
            for span in timeline.recording.skipped:
                axes.axvspan(span.start_ms / 1000, span.end_ms / 1000, color="#d9363e", alpha=0.12, lw=0)
            if mark_ms is not None:
                axes.axvline(mark_ms / 1000, color=_INK, linewidth=1)
        title = shortened(timeline.recording.name, _LONGEST_TITLE)
        lanes.set_title(title, loc="left", fontproperties=_font(title, 12))
        remark = f"{left_out} more, who speak less, are left out" if left_out else timeline.recording.note
        lanes.set_title(remark or "", loc="right", color=_FAINT, fontsize=9)
        figure.legend(handles=_legend(timeline), loc="outside lower center", ncols=5, frameon=False)
        figure.savefig(path, dpi=150, metadata={"Date": None})


def _speakers_in(timeline: TimelineRecord, part: Span) -> tuple[list[SpeakerRecord], int]:
    """Return those who get a lane, and how many others are there."""
    talk_ms = {seen.speaker_number: 0 for seen in timeline.appearances if seen.span.overlap_ms(part)}
    for turn in timeline.turns:
        if shared_ms := turn.span.overlap_ms(part):
            talk_ms[turn.speaker_number] = talk_ms.get(turn.speaker_number, 0) + shared_ms
    busiest = sorted(talk_ms, key=lambda number: -talk_ms[number])[:MOST_LANES]
    speakers = in_lane_order(speaker for speaker in timeline.speakers if speaker.number in busiest)
    return speakers, len(talk_ms) - len(speakers)


def _draw_lanes(axes: Axes, timeline: TimelineRecord, speakers: Sequence[SpeakerRecord], part: Span) -> None:
    def bars(records: Sequence[Timed]) -> list[tuple[float, float]]:
        shown = (record.span for record in records if record.span.overlap_ms(part))
        return [
            (span.start_ms / 1000, max(span.length_ms, part.length_ms / _THINNEST) / 1000) for span in shown
        ]

    for row, speaker in enumerate(speakers):
        colour, body = colour_of(speaker.number), (row - 0.26, 0.52)
        turns = [turn for turn in timeline.turns if turn.speaker_number == speaker.number]
        on_screen = [seen for seen in timeline.appearances if seen.speaker_number == speaker.number]
        axes.broken_barh(bars(on_screen), (row - 0.36, 0.72), facecolor=colour, alpha=0.13)
        axes.broken_barh(bars([turn for turn in turns if turn.basis != "heard"]), body, facecolor=colour)
        heard = bars([turn for turn in turns if turn.basis == "heard"])
        axes.broken_barh(heard, body, facecolor=(colour, 0.3), edgecolor=colour, hatch="////", linewidth=0)
        axes.broken_barh(
            bars([turn for turn in turns if is_doubtful(turn)]), (row + 0.3, 0.1), facecolor=DOUBT_COLOUR
        )
    axes.set_ylim(max(len(speakers), 1) - 0.5, -0.5)
    axes.set_yticks(range(len(speakers)), [shortened(one.speaker, _LONGEST_LABEL) for one in speakers])
    for label in axes.get_yticklabels():
        label.set(color=_INK, fontproperties=_font(label.get_text(), 10))


def _draw_evidence(axes: Axes, curves: Sequence[Curve], numbers: set[int], part: Span) -> None:
    shown = [curve for curve in curves if curve.speaker_number in numbers]
    lines = list(_averaged(shown, part.length_ms / _CLOSEST))
    points, colours = [line for _, line in lines], [colour_of(number) for number, _ in lines]
    width = 1.5 if sum(map(len, points)) < 2 * _CLOSEST else 0.8
    axes.add_collection(LineCollection(points, colors=colours, linewidths=width))
    for line, colour in zip(points, colours, strict=True):
        if len(line) == 1:
            axes.plot(*line[0], ".", color=colour, markersize=3 * width)
    axes.set_ylim(0, 1.08 * max((bits for line in points for _, bits in line), default=0) or 1)
    axes.set_ylabel("mouth and sound:\nMI in bits", color=_FAINT)


def _averaged(curves: Sequence[Curve], cell_ms: float) -> Iterator[tuple[int, list[tuple[float, float]]]]:
    """Yield speakers' lines in seconds and bits, with one point for each cell, and no gap under a cell."""
    lines: list[tuple[int, list[tuple[int, float]]]] = []
    for curve in curves:
        number, line = lines[-1] if lines else (None, [])
        if number != curve.speaker_number or curve.times_ms[0] - line[-1][0] > cell_ms:
            lines.append((curve.speaker_number, []))
        lines[-1][1].extend(zip(curve.times_ms, curve.bits, strict=True))
    for number, line in lines:
        cells = (list(cell) for _, cell in groupby(line, lambda point: point[0] // cell_ms))
        yield (
            number,
            [(fmean(ms for ms, _ in cell) / 1000, fmean(bits for _, bits in cell)) for cell in cells],
        )


def _draw_clock(axes: Axes, part: Span) -> None:
    step_s = next((step for step in _TICKS_S if part.length_ms <= 12_000 * step), _TICKS_S[-1])
    axes.set_xlim(part.start_ms / 1000, part.end_ms / 1000)
    axes.xaxis.set_major_locator(MultipleLocator(step_s))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda s, _: short_clock(s * 1000, tenths=step_s < 1)))
    axes.grid(axis="x", color=_RULE)
    axes.set_axisbelow(True)
    axes.tick_params(length=0, pad=6)
    axes.spines[:].set_visible(False)
    axes.spines["bottom"].set(visible=True, color=_RULE)


def _legend(timeline: TimelineRecord) -> list[Patch | Line2D]:
    damaged = [Patch(color="#d9363e", alpha=0.12, lw=0, label="damaged")]
    return [
        Patch(facecolor=_FAINT, label="seen speaking"),
        Patch(facecolor=(_FAINT, 0.3), edgecolor=_FAINT, hatch="////", lw=0, label="heard off screen"),
        Patch(facecolor=_FAINT, alpha=0.13, label="on screen"),
        Line2D([], [], color=DOUBT_COLOUR, linewidth=3, label="doubtful"),
        *(damaged if timeline.recording.skipped else []),
    ]


def _font(text: str, size: int) -> FontProperties:
    return FontProperties(fname=font_for(text), size=size)
