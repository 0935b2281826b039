"""Following a set of sources until each has ended."""

import math
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from sqlalchemy import select

from lipline.db.database import Database
from lipline.db.errors import DatabaseUnavailableError
from lipline.db.models import Source
from lipline.db.sql import among
from lipline.db.status import unfinished_sources

_POLL_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Standing:
    """How far the work is. Files count by their size, which is known before they are probed."""

    files_ended: int
    files: int
    share: float


class Watch:
    def __init__(self, database: Database, source_ids: Collection[int]) -> None:
        self._database, self._files = database, len(source_ids)
        with database.read() as session:
            unfinished = unfinished_sources(session, set(source_ids))
            sizes = session.execute(select(Source.id, Source.size).where(among(Source.id, unfinished))).all()
        usual = fmean([size for _, size in sizes if size] or [1])
        self._weights = {source_id: size or usual for source_id, size in sizes}
        self._total = sum(self._weights.values()) or 1
        self._left = 0.0
        self._chunk_weights: dict[int, float] = {}
        self.waiting: dict[int, tuple[int, int, int]] = {}
        self._note(unfinished)

    def refresh(self, source_ids: Collection[int] | None = None) -> None:
        """Look again at these sources, or at all that are waiting."""
        asked = self.waiting.keys() & (self.waiting if source_ids is None else source_ids)
        with self._database.read() as session:
            unfinished = unfinished_sources(session, asked)
        for source_id in asked:
            _, done, total = self.waiting.pop(source_id)
            self._left -= self._weights[source_id] * (1 - done / (total or 1))
        self._note(unfinished)

    def standing(self, in_hand: Iterable[tuple[int, float]] = ()) -> Standing:
        """Return the standing, given the run and the share done of each chunk that is not yet stored."""
        left = self._left - sum(self._chunk_weights.get(run_id, 0) * share for run_id, share in in_hand)
        return Standing(self._files - len(self.waiting), self._files, min(max(1 - left / self._total, 0), 1))

    def _note(self, unfinished: dict[int, tuple[int, int, int]]) -> None:
        self.waiting |= unfinished
        for source_id, (run_id, done, total) in unfinished.items():
            self._chunk_weights[run_id] = self._weights[source_id] / (total or 1)
            self._left += self._weights[source_id] * (1 - done / (total or 1))


def wait_for(
    database: Database,
    source_ids: Collection[int],
    on_progress: Callable[[Standing], None] | None = None,
    timeout: float | None = None,
) -> bool:
    """Wait, through any outage of the database, until the sources have ended. Return whether they have."""
    began, pause = time.monotonic(), _POLL_SECONDS
    watch = None
    while True:
        asked_at = time.monotonic()
        with suppress(DatabaseUnavailableError):
            if watch is None:
                watch = Watch(database, source_ids)
            else:
                watch.refresh()
                # A long list is asked about less often, so that watching never loads the database.
                pause = min(max(_POLL_SECONDS, 30 * (time.monotonic() - asked_at)), 15)
            if not watch.waiting:
                return True
            if on_progress:
                on_progress(watch.standing())
        left = math.inf if timeout is None else began + timeout - time.monotonic()
        if left <= 0:
            return False
        time.sleep(min(pause, left))
