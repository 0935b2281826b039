"""Keeping a job's lease while it runs, and ending the process if the job hangs."""

import faulthandler
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from lipline.core.errors import LiplineError
from lipline.db import jobs
from lipline.db.database import Database
from lipline.db.errors import DatabaseError, LeaseLostError
from lipline.workers.limits import Timing

log = logging.getLogger(__name__)


class Lease:
    """Renews a claim from a thread, for the length of a ``with`` block.

    Nothing can interrupt code that hangs in a decoder. So if ``on_hang`` is given, it is called to record
    why, and the process exits, for its pool to replace.
    """

    def __init__(
        self, database: Database, claim: jobs.Claim, timing: Timing, on_hang: Callable[[str], None] | None
    ) -> None:
        self._database, self._claim, self._timing, self._on_hang = database, claim, timing, on_hang
        self._over = threading.Event()
        self._is_lost = False
        self._progressed_at = time.monotonic()

    def __enter__(self) -> Self:
        self._arm_backstop()
        self._thread = threading.Thread(target=self._keep, name="lease", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()
        if self._on_hang:
            faulthandler.cancel_dump_traceback_later()

    def touch(self) -> None:
        """Note that the job is not hanging. Raises if it is no longer ours."""
        self._progressed_at = time.monotonic()
        if self._is_lost:
            raise LeaseLostError(f"job {self._claim.id} was cancelled or given to another worker")

    def _keep(self) -> None:
        while not self._over.wait(self._timing.beat):
            if self._on_hang and time.monotonic() - self._progressed_at > self._timing.stall:
                with suppress(LiplineError):
                    self._on_hang(f"it made no progress for {self._timing.stall:g} s")
                os._exit(1)
            self._arm_backstop()
            try:
                with self._database.write() as session:
                    jobs.renew(session, self._claim, self._timing.lease)
            except LeaseLostError:
                self._is_lost = True
            except DatabaseError as error:
                log.debug("the lease could not be renewed: %s", error)

    def _arm_backstop(self) -> None:
        """Guard against a hang that holds the GIL, and so stops the thread above: this timer needs none."""
        if self._on_hang:
            seconds = self._timing.stall + self._timing.lease
            faulthandler.dump_traceback_later(seconds, exit=True, file=sys.__stderr__ or 2)
