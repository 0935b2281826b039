"""The rounds that every pool makes, so that workers alone recover whatever went wrong."""

import logging
import signal
from collections.abc import Collection
from contextlib import suppress
from time import monotonic

from sqlalchemy.orm import Session

from lipline.core.errors import MissingModelError
from lipline.db import jobs, pools, runs
from lipline.db.database import Database
from lipline.db.errors import DatabaseError, LeaseLostError
from lipline.db.jobs import Claim
from lipline.db.models import State
from lipline.workers.errors import CrashError
from lipline.workers.limits import MAX_ATTEMPTS, Timing
from lipline.workers.processes import is_alive, this_process

log = logging.getLogger(__name__)

_RUNS_FAILED_IN_A_ROUND = 200
_DEATHS_TO_SUSPECT = 3


def charge(session: Session, claim: Claim, reason: str, *, has_died: bool = False) -> None:
    """Count a failed attempt against a job, and give up on the job if that was its last."""
    reason = reason.encode(errors="replace").decode().replace("\0", "")
    if claim.failures + 1 < MAX_ATTEMPTS:
        jobs.count_failure(
            session, claim, reason, suspect=has_died and claim.failures + 1 >= _DEATHS_TO_SUSPECT
        )
    else:
        job = claim.kind if claim.chunk_index is None else f"{claim.kind} chunk {claim.chunk_index}"
        error = CrashError(f"gave up after {MAX_ATTEMPTS} attempts to {job}; in the last, {reason}")
        runs.fail_job(session, claim, error)


class Keeper:
    """Announces a pool, and frees the jobs of processes that died or fell silent."""

    def __init__(self, database: Database, timing: Timing, processes: int, toolkits: Collection[str]) -> None:
        self._database, self._timing = database, timing
        self._processes, self._toolkits = processes, toolkits
        self._owner = this_process()
        self._in_touch_since = self._last_round_at = monotonic()

    @property
    def is_settled(self) -> bool:
        """Whether the database has answered for a whole lease.

        Until then a lapsed lease proves nothing: its owner may have been shut out by the same outage.
        """
        return self._last_round_at - self._in_touch_since >= self._timing.lease

    def make_round(self) -> None:
        """Call this every ``Timing.beat``."""
        with self._database.write() as session:
            now = monotonic()
            self._announce(session, self._timing.lease)
            jobs.wake_postponed(session)
            local = jobs.claims_on(session, self._owner.host)
            lapsed = jobs.lapsed_claims(session)
        if now - self._last_round_at > 3 * self._timing.beat:
            self._in_touch_since = now
        self._last_round_at = now
        for pid, claim in local:
            if not is_alive(pid):
                self._charge(claim, "its process crashed or was killed")
        for claim in lapsed if self.is_settled else ():
            self._charge(claim, "its worker fell silent")

    def charge_process(self, pid: int, status: int) -> None:
        """Take back the job of a child that ended with ``status``."""
        with self._database.read() as session:
            held = [claim for holder, claim in jobs.claims_on(session, self._owner.host) if holder == pid]
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        for claim in held:
            self._charge(claim, f"its process ended ({cause})")

    def fail_unequipped(self) -> None:
        """Fail the runs whose models no live worker has."""
        with self._database.read() as session:
            unequipped = pools.unequipped_runs(session, self._timing.lease, _RUNS_FAILED_IN_A_ROUND)
        for run_id, recipe in unequipped:
            error = MissingModelError(
                f"no live worker has the models of the {recipe.setup} set-up that it was submitted with: "
                "compare `lipline doctor` here and on the workers, then `lipline retry`"
            )
            with self._database.write() as session:
                if (run := runs.lock_run(session, run_id)) and run.state == State.QUEUED:
                    runs.fail_run(session, run, error)
                    log.warning("a run failed: %s", error, extra={"run": run_id, "code": error.code})

    def leave(self) -> None:
        with suppress(DatabaseError), self._database.write() as session:
            self._announce(session, 0)

    def _announce(self, session: Session, seconds: float) -> None:
        pools.announce(session, self._owner, self._processes, self._toolkits, runs.code_version(), seconds)

    def _charge(self, claim: Claim, reason: str) -> None:
        with suppress(LeaseLostError), self._database.write() as session:
            charge(session, claim, reason, has_died=True)
            log.info("a job was taken back: %s", reason, extra={"job": claim.id, "attempt": claim.attempt})
