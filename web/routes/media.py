"""A recording's picture and sound. A request names a recording, never a path."""

import gc
import os
import re
from functools import lru_cache
from typing import Annotated

import anyio
from fastapi import APIRouter, Header, Path, Response

from lipline.core.drawing.segments import SEGMENT_MS, browser_media_type, convert_segment, segment_media_type
from lipline.web.footage import Footage, find_footage
from lipline.web.parameters import Archive, PathId
from lipline.web.problems import problem
from lipline.web.schemas import Schema
from lipline.web.streaming import FilePart

router = APIRouter(prefix="/recordings/{recording_id}", tags=["Media"])

_RANGE = re.compile(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", re.ASCII)
# Conversions wait their turn apart from other requests, and so cannot starve them of threads.
_conversions = anyio.CapacityLimiter(min(os.cpu_count() or 1, 8))


class Playback(Schema):
    duration_ms: int
    has_picture: bool
    file_type: str | None
    """The media type of the file, if browsers play it as it is."""
    segment_type: str
    segment_ms: int


@router.get("/playback")
def read_playback(database: Archive, recording_id: PathId) -> Playback:
    """Say how a browser can play the recording, or why its file cannot be had."""
    footage = find_footage(database, recording_id)
    return Playback(
        duration_ms=footage.info.duration_ms,
        has_picture=footage.info.geometry is not None,
        file_type=_media_type(footage),
        segment_type=segment_media_type(footage.info),
        segment_ms=SEGMENT_MS,
    )


@router.get("/file", response_class=Response)
def download_file(
    database: Archive,
    recording_id: PathId,
    wanted: Annotated[str, Header(alias="Range", description="One range of bytes.")] = "",
) -> Response:
    """Send the file as it is, from wherever it is stored."""
    footage = find_footage(database, recording_id)
    start, stop = 0, footage.size
    headers = {"Accept-Ranges": "bytes"}
    if asked := _RANGE.fullmatch(wanted):
        start = max(stop - int(asked[3]), 0) if asked[3] else int(asked[1])
        stop = min(int(asked[2]) + 1, stop) if asked[2] else stop
        if start >= stop:
            refusal = problem(416, "invalid_input", f"the file has {footage.size} bytes")
            refusal.headers["Content-Range"] = f"bytes */{footage.size}"
            return refusal
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{footage.size}"
    media_type = _media_type(footage) or "application/octet-stream"
    return FilePart(footage.open(), range(start, stop), headers, media_type, 206 if asked else 200)


@router.get("/segments/{index}", response_class=Response)
async def download_segment(
    database: Archive, recording_id: PathId, index: Annotated[int, Path(description="From 0.")]
) -> Response:
    """Convert 3.2 s to a fragmented MP4 file of H.264 and AAC, timed from 0."""

    def convert() -> bytes:
        footage = find_footage(database, recording_id)
        with footage.open() as file:
            segment = convert_segment(file, footage.info, index)
        gc.collect(1)  # PyAV's sound encoder leaves a cycle behind, which holds threads and megabytes.
        return segment

    return Response(await anyio.to_thread.run_sync(convert, limiter=_conversions), media_type="video/mp4")


@lru_cache(maxsize=64)
def _media_type(footage: Footage) -> str | None:
    with footage.open() as file:
        return browser_media_type(file, footage.info)
