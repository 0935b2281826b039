"""Sending a file in blocks, and closing it as soon as the client has gone."""

from collections.abc import Generator, Mapping
from contextlib import AbstractContextManager, closing
from typing import IO

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

_BLOCK_BYTES = 1 << 20


class FilePart(StreamingResponse):
    """A browser drops a download at every seek. Starlette would leave each one's file to the collector."""

    def __init__(
        self,
        opening: AbstractContextManager[IO[bytes]],
        part: range,
        headers: Mapping[str, str],
        media_type: str,
        status_code: int = 200,
    ) -> None:
        self._blocks = _blocks(opening, part)
        super().__init__(self._blocks, status_code, {**headers, "Content-Length": str(len(part))}, media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self._blocks):
            await super().__call__(scope, receive, send)


def _blocks(opening: AbstractContextManager[IO[bytes]], part: range) -> Generator[bytes, None, None]:
    with opening as file:
        file.seek(part.start)
        left = len(part)
        while left and (block := file.read(min(_BLOCK_BYTES, left))):
            left -= len(block)
            yield block
