"""Taking jobs from the ledger and seeing each to its end. Celery and the local pool share this."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy.orm import Session

from lipline.core.errors import LiplineError
from lipline.db import jobs, runs
from lipline.db.database import Database
from lipline.db.errors import DatabaseError, DiskFullError, LeaseLostError
from lipline.db.jobs import Claim, Scope
from lipline.workers.bodies import BODIES
from lipline.workers.keeper import charge
from lipline.workers.lease import Lease
from lipline.workers.limits import Timing
from lipline.workers.processes import this_process

log = logging.getLogger(__name__)
T = TypeVar("T")

_LONGEST_RETRY_SECONDS = 2.0


class Runner:
    """Runs jobs in this process, one at a time.

    A ``disposable`` process exits when a job hangs. An ``unattended`` one waits for the database for as long
    as it takes, so that an outage costs no attempt; otherwise the user is told.
    """

    def __init__(
        self,
        database: Database,
        scope: Scope,
        timing: Timing,
        *,
        disposable: bool = False,
        unattended: bool = False,
        on_progress: Callable[[Claim, float], None] | None = None,
    ) -> None:
        self.database, self._timing, self.on_progress = database, timing, on_progress
        self._disposable, self._unattended = disposable, unattended
        self._owner = this_process()
        self._claimer = jobs.Claimer(scope, self._owner, timing.lease)
        self._may_hold_a_job = False

    def run_next(self, *, take_suspect: bool = True) -> Claim | None:
        """Run the most urgent job, and return it; None if there is none.

        Without ``take_suspect``, a suspect job is returned as it is, and stays in the queue.
        """
        try:
            claim = self.patiently(self.database.write, lambda session: self._claim(session, take_suspect))
            if claim and (take_suspect or not claim.suspect):
                self._run(claim)
        except (KeyboardInterrupt, SystemExit, DiskFullError):
            with suppress(DatabaseError), self.database.write() as session:
                jobs.hand_back(session, self._owner)
            raise
        return claim

    def patiently(
        self,
        transaction: Callable[[], AbstractContextManager[Session]],
        step: Callable[[Session], T],
        lease: Lease | None = None,
    ) -> T:
        """Do a step in a transaction, again and again while the database is away."""
        started, pause = time.monotonic(), 0.05
        while True:
            try:
                with transaction() as session:
                    return step(session)
            except DatabaseError as error:
                is_hopeless = not error.passing or isinstance(error, DiskFullError)
                if not self._unattended and (is_hopeless or time.monotonic() - started > self._timing.outage):
                    raise
                if pause < _LONGEST_RETRY_SECONDS <= 2 * pause:  # Once, and not for a blip.
                    log.warning("waiting: %s", error, extra={"code": error.code})
                self._may_hold_a_job = True
            time.sleep(pause := min(2 * pause, _LONGEST_RETRY_SECONDS))
            if lease:
                lease.touch()

    def _claim(self, session: Session, take_suspect: bool) -> Claim | None:
        if self._may_hold_a_job:  # A claim may have been committed just as the connection broke.
            jobs.hand_back(session, self._owner)
            self._may_hold_a_job = False
        claim = self._claimer.claim(session)
        if claim and claim.suspect and not take_suspect:
            jobs.hand_back(session, self._owner)
        return claim

    def _run(self, claim: Claim) -> None:
        def on_hang(reason: str) -> None:
            log.error("a job hung: %s", reason, extra=about)
            with self.database.write() as session:
                charge(session, claim, reason)

        started = time.monotonic()
        about = {
            "job": claim.id,
            "kind": claim.kind,
            "source": claim.source_id,
            "run": claim.run_id,
            "chunk": claim.chunk_index,
            "attempt": claim.attempt,
        }
        try:
            with Lease(self.database, claim, self._timing, on_hang if self._disposable else None) as lease:
                try:
                    attempt = _Attempt(self, claim, lease)
                    attempt.progress(0.0)
                    outcome = BODIES[claim.kind](attempt)
                    self.patiently(self.database.write, outcome, lease)
                    log.info("job done", extra=about | {"seconds": round(time.monotonic() - started, 3)})
                except (LeaseLostError, DatabaseError):
                    raise
                except LiplineError as error:
                    log.info("job not done: %s", error, extra=about | {"code": error.code})
                    self.patiently(self.database.write, self._setback(claim, error), lease)
                except Exception as error:
                    log.error("a job met a fault in lipline", extra=about, exc_info=not claim.failures)
                    reason = f"{type(error).__name__}: {str(error).partition(chr(10))[0]:.300}"
                    self.patiently(self.database.write, lambda session: charge(session, claim, reason), lease)
        except LeaseLostError as error:
            log.info("job dropped: %s", error, extra=about)

    def _setback(self, claim: Claim, error: LiplineError) -> Callable[[Session], None]:
        def record(session: Session) -> None:
            if error.passing and (waited := jobs.outage_seconds(session, claim)) < self._timing.outage:
                jobs.postpone(
                    session, claim, str(error), min(max(waited, self._timing.beat), self._timing.lease)
                )
            else:
                runs.fail_job(session, claim, error)

        return record


@dataclass(frozen=True, slots=True)
class _Attempt:
    runner: Runner
    claim: Claim
    lease: Lease

    def read(self, query: Callable[[Session], T]) -> T:
        return self.runner.patiently(self.runner.database.read, query, self.lease)

    def show_life(self) -> None:
        self.lease.touch()

    def progress(self, share: float) -> None:
        self.show_life()
        if self.runner.on_progress:
            self.runner.on_progress(self.claim, share)
