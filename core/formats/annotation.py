"""ELAN and Praat: a tier for each speaker."""

import mimetypes
import os
from datetime import date
from pathlib import Path
from typing import TextIO
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lipline.core.archive.cover import Cover
from lipline.core.archive.names import UNATTRIBUTED
from lipline.core.formats.document import Document
from lipline.core.span import Span

_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def write_eaf(file: TextIO, document: Document) -> None:
    recording = document.timeline.recording
    written = f"{date.today()}T00:00:00"
    root = Element(
        "ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="lipline", DATE=written, FORMAT="3.0", VERSION="3.0"
    )
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    kind = mimetypes.guess_type(recording.name)[0] or ("video/*" if recording.width else "audio/*")
    media = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=document.media_url, MIME_TYPE=kind)
    if isinstance(document.media, Path):
        relative = Path(os.path.relpath(document.media, document.folder or document.media.parent)).as_posix()
        media.set(
            "RELATIVE_MEDIA_URL", ("" if relative.startswith("../") else "./") + quote(os.fsencode(relative))
        )

    tiers = document.tiers()
    turns = [(speaker, span) for speaker, spans in tiers.items() for span in spans]
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(turns))
    # Each edge has a slot of its own, or dragging one turn in ELAN would drag its neighbours.
    edges_ms = [time_ms for _, span in turns for time_ms in (span.start_ms, span.end_ms)]
    order = SubElement(root, "TIME_ORDER")
    for edge in sorted(range(len(edges_ms)), key=edges_ms.__getitem__):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{edge + 1}", TIME_VALUE=str(edges_ms[edge]))
    elements = {
        speaker: SubElement(root, "TIER", LINGUISTIC_TYPE_REF="turn", TIER_ID=speaker, PARTICIPANT=speaker)
        for speaker in tiers
    }
    for number, (speaker, _) in enumerate(turns, 1):
        slots = {"TIME_SLOT_REF1": f"ts{2 * number - 1}", "TIME_SLOT_REF2": f"ts{2 * number}"}
        annotation = SubElement(elements[speaker], "ANNOTATION")
        aligned = SubElement(annotation, "ALIGNABLE_ANNOTATION", slots, ANNOTATION_ID=f"a{number}")
        SubElement(aligned, "ANNOTATION_VALUE").text = speaker
    SubElement(
        root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="turn", TIME_ALIGNABLE="true", GRAPHIC_REFERENCES="false"
    )
    indent(root)
    file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n')


def write_textgrid(file: TextIO, document: Document) -> None:
    """Write Praat's long text form, in which each tier covers the whole recording."""
    whole = Span(0, document.timeline.recording.duration_ms)
    tiers = document.tiers() or {UNATTRIBUTED: []}  # A grid without tiers cannot be opened.
    file.write(f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{_bounds(whole, 0)}')
    file.write(f"tiers? <exists>\nsize = {len(tiers)}\nitem []:\n")
    for number, (speaker, spans) in enumerate(tiers.items(), 1):
        name = speaker.replace('"', '""')
        intervals = sorted(
            [(span, name) for span in spans] + [(gap, "") for gap in Cover(spans).outside(whole)]
        )
        file.write(f'    item [{number}]:\n        class = "IntervalTier"\n        name = "{name}"\n')
        file.write(f"{_bounds(whole, 8)}        intervals: size = {len(intervals)}\n")
        for index, (span, text) in enumerate(intervals, 1):
            file.write(f'        intervals [{index}]:\n{_bounds(span, 12)}            text = "{text}"\n')


def _bounds(span: Span, depth: int) -> str:
    return f"{'':{depth}}xmin = {span.start_ms / 1000:.3f}\n{'':{depth}}xmax = {span.end_ms / 1000:.3f}\n"
