"""Following a set of sources until each has ended."""

import math
import time
from collections import defaultdict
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
            self.waiting = unfinished_sources(session, set(source_ids))
            sizes = session.execute(
                select(Source.id, Source.size).where(among(Source.id, self.waiting))
            ).all()
        usual = fmean([size for _, size in sizes if size] or [1])
        self._weights = {source_id: size or usual for source_id, size in sizes}
        self._total = sum(self._weights.values()) or 1

    def refresh(self) -> None:
        with self._database.read() as session:
            self.waiting = unfinished_sources(session, self.waiting)

    def standing(self, in_hand: Iterable[tuple[int, float]] = ()) -> Standing:
        """Return the standing, given the run and the share done of each chunk that is not yet stored."""
        partial: defaultdict[int, float] = defaultdict(float)
        for run_id, share in in_hand:
            partial[run_id] += share
        left = sum(
            self._weights[source_id] * (1 - min((done + partial[run_id]) / total, 1) if total else 1)
            for source_id, (run_id, done, total) in self.waiting.items()
        )
        return Standing(self._files - len(self.waiting), self._files, 1 - left / self._total)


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
