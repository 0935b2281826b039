"""The Celery worker: a pool of processes that tickets wake, and the rounds that keep it supplied."""

import fcntl
import logging
import os
import tempfile
import time
import uuid
from collections.abc import Sequence
from functools import cached_property
from multiprocessing import RawValue
from pathlib import Path
from typing import Any

from celery import bootsteps, signals

from lipline.core.errors import LiplineError
from lipline.db.database import Database
from lipline.db.jobs import Claim, Scope
from lipline.db.models import ANY_TOOLKIT
from lipline.workers.broker import TICKET, Broker, queue_name
from lipline.workers.keeper import Keeper
from lipline.workers.limits import Timing
from lipline.workers.processes import this_host
from lipline.workers.runner import Runner

log = logging.getLogger(__name__)

# Jobs that are quicker than this share a ticket, since Celery's round trip would cost more than they do.
_TICKET_SECONDS = 1.0


def serve(
    database: Database, toolkits: Sequence[str], processes: int, *, heartbeat_file: Path | None = None
) -> int:
    """Work until SIGTERM, then finish the jobs in hand. Return the exit status."""
    timing = Timing.from_environment()
    broker = Broker()
    database.close()
    database = Database(database.url, idle_seconds=timing.idle)
    rounds = _Rounds(
        database, broker, Keeper(database, timing, processes, toolkits), toolkits, heartbeat_file
    )
    shift = _Shift(database, timing, toolkits)

    class MakeRounds(bootsteps.StartStopStep):  # type: ignore[misc]
        """Rounds run on Celery's own loop: a thread could hold a lock at the moment that the pool forks."""

        requires = ("celery.worker.consumer.tasks:Tasks",)
        entry: Any = None

        def start(self, consumer: Any) -> None:
            rounds.make()
            self.entry = consumer.timer.call_repeatedly(timing.beat, rounds.make)

        def stop(self, consumer: Any) -> None:
            if self.entry:
                self.entry.cancel()

        shutdown = stop

    def take_job() -> None:
        shift.work()

    broker.app.task(name=TICKET, shared=False)(take_job)
    broker.app.steps["consumer"].add(MakeRounds)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Any receiver keeps Celery's hands off.
    signals.worker_shutting_down.connect(lambda **_: shift.drain(), weak=False)
    worker = broker.app.Worker(
        hostname=f"lipline-{os.getpid()}@{this_host()}",
        pool_cls="prefork",
        concurrency=processes,
        queues=[queue_name(toolkit) for toolkit in (ANY_TOOLKIT, *toolkits)],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        redirect_stdouts=False,
        quiet=True,
    )
    log.info("worker started", extra={"processes": processes, "toolkits": toolkits, "broker": str(broker)})
    try:
        worker.start()
    finally:
        rounds.keeper.leave()
        shift.close()
    log.info("worker stopped")
    return 0 if shift.is_draining.value else int(worker.exitcode or 0)


class _Rounds:
    """What the pool's parent does between tickets."""

    def __init__(
        self,
        database: Database,
        broker: Broker,
        keeper: Keeper,
        toolkits: Sequence[str],
        heartbeat_file: Path | None,
    ) -> None:
        self._database, self._broker, self._toolkits = database, broker, toolkits
        self.keeper, self._heartbeat_file = keeper, heartbeat_file
        self._trouble: str | None = None

    def make(self) -> None:
        try:
            self.keeper.make_round()
            self._broker.top_up(self._database, self._toolkits)
            if self.keeper.is_settled:
                self.keeper.fail_unequipped()
        except LiplineError as error:
            if self._trouble != error.code:
                log.warning("waiting: %s", error, extra={"code": error.code})
            self._trouble = error.code
        else:
            if self._trouble:
                log.info("working again")
            self._trouble = None
            if self._heartbeat_file:
                self._heartbeat_file.touch()


class _Shift:
    """What a pool process does with a ticket. Connections are opened on first use, and so after the fork."""

    def __init__(self, database: Database, timing: Timing, toolkits: Sequence[str]) -> None:
        self._url, self._timing, self._toolkits = database.url, timing, toolkits
        self.is_draining = RawValue("b", False)
        self._turns = Path(tempfile.gettempdir(), f"lipline-{uuid.uuid4().hex}.lock")

    def close(self) -> None:
        self._turns.unlink(missing_ok=True)

    def drain(self) -> None:
        self.is_draining.value = True
        log.info("draining: the jobs in hand will be finished, and no more taken")

    def work(self) -> None:
        until = time.monotonic() + _TICKET_SECONDS
        while not self.is_draining.value and self._run_next():
            if time.monotonic() > until:
                try:
                    self._broker.top_up(self._runner.database, self._toolkits)
                    return
                except LiplineError:
                    # With no ticket to wake it again, the process had better carry on without the broker.
                    until = time.monotonic() + self._timing.lease

    def _run_next(self) -> Claim | None:
        """Run a job; a suspect one only while the pool's other processes wait.

        A file that brings a whole worker down, as by exhausting its memory, takes the jobs beside it down
        too. They come back together, and would all use up their attempts together.
        """
        with self._turns.open("a") as turns:  # The system lets go of a dead process's lock.
            fcntl.flock(turns, fcntl.LOCK_SH)
            claim = self._runner.run_next(take_suspect=False)
            if not (claim and claim.suspect):
                return claim
            fcntl.flock(turns, fcntl.LOCK_UN)
            fcntl.flock(turns, fcntl.LOCK_EX)
            return None if self.is_draining.value else self._runner.run_next()

    @cached_property
    def _runner(self) -> Runner:
        database = Database(self._url, idle_seconds=self._timing.idle)
        return Runner(database, Scope(self._toolkits), self._timing, disposable=True, unattended=True)

    @cached_property
    def _broker(self) -> Broker:
        return Broker()
