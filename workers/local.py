"""The local pool: the ledger's jobs, run by processes on this machine with no broker."""

import json
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import astuple
from itertools import islice
from typing import Any

from lipline.db import jobs, locations
from lipline.db.database import Database
from lipline.db.errors import DatabaseError, DatabaseUnavailableError
from lipline.db.jobs import Owner, Scope
from lipline.workers.errors import CrashError
from lipline.workers.keeper import Keeper
from lipline.workers.limits import Timing
from lipline.workers.processes import this_host
from lipline.workers.toolkits import Toolkit
from lipline.workers.watch import Standing, Watch

# Somebody is at the terminal, so storage or a database that is away is reported soon.
OUTAGE_SECONDS = 20.0
_MOST_IDLE_DEATHS = 3
# Every claim names the files that it may serve, so a long list is taken up a part at a time.
_FILES_AT_ONCE = 100

_Reports = queue.SimpleQueue[tuple["_Child", list[Any]]]


def run_here(
    database: Database,
    source_ids: Collection[int],
    toolkit: Toolkit | None,
    processes: int,
    on_progress: Callable[[Standing], None] | None = None,
) -> None:
    """Do the work for these sources, and no other, until each has ended.

    If it is interrupted, the jobs in hand go straight back to the ledger. Only analysis needs a toolkit.
    """
    pool = _Pool(database, source_ids, toolkit, processes)
    try:
        pool.work(on_progress)
    finally:
        pool.stop()


class _Child:
    """A new interpreter: unlike a fork it is safe beside threads, and it never imports the user's script."""

    def __init__(self, orders: dict[str, Any], reports: _Reports) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "lipline.workers.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.has_job = self.is_idle = False
        self.working_on: tuple[int, float] | None = None
        """A run, and the share done of the chunk of it that is in hand."""
        threading.Thread(target=self._listen, args=(reports,), daemon=True).start()
        self.tell(orders)

    def tell(self, message: object) -> None:
        assert self.process.stdin
        self.is_idle = False
        with suppress(OSError):  # Its death is reported by `_listen`.
            print(json.dumps(message), file=self.process.stdin, flush=True)

    def kill(self) -> None:
        assert self.process.stdin
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()

    def _listen(self, reports: _Reports) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                reports.put((self, json.loads(line)))
        reports.put((self, ["died"]))


class _Pool:
    def __init__(
        self, database: Database, source_ids: Collection[int], toolkit: Toolkit | None, size: int
    ) -> None:
        self._database, self._size = database, size
        self._timing = Timing.from_environment(outage=OUTAGE_SECONDS)
        self._watch = Watch(database, source_ids)
        self._toolkits = [toolkit.name] if toolkit else []
        self._taken_up: list[int] = []
        self._later = iter(sorted(self._watch.waiting))
        self._keeper = Keeper(database, self._timing, size, self._toolkits)
        self._orders = {
            "database": database.url.render_as_string(hide_password=False),
            "toolkits": self._toolkits,
            "timing": astuple(self._timing),
            "secrets": locations.secrets,
        }
        self._children: list[_Child] = []
        self._reports: _Reports = queue.SimpleQueue()
        self._idle_deaths = 0
        self._round_due_at = self._answered_at = time.monotonic()
        self._is_announced = False

    def work(self, on_progress: Callable[[Standing], None] | None) -> None:
        has_news = True
        while self._watch.waiting:
            if has_news:
                self._look_at_ledger()
            if on_progress:
                on_progress(self._watch.standing(filter(None, (c.working_on for c in self._children))))
            has_news = not self._watch.waiting or self._listen()

    def stop(self) -> None:
        for child in self._children:
            child.kill()
        if self._is_announced:
            with suppress(DatabaseError), self._database.write() as session:
                for child in self._children:
                    jobs.hand_back(session, Owner(this_host(), child.process.pid))
            self._keeper.leave()

    def _look_at_ledger(self) -> None:
        try:
            if time.monotonic() >= self._round_due_at:
                self._round_due_at = time.monotonic() + self._timing.beat
                self._is_announced = True
                self._keeper.make_round()
            self._staff(self._count_ready())
            self._answered_at = time.monotonic()
        except DatabaseUnavailableError:
            if time.monotonic() - self._answered_at > self._timing.outage:
                raise

    def _count_ready(self) -> int:
        """Count the ready jobs, up to one for each process. While there are fewer, take up more files."""
        while True:
            self._watch.refresh(self._taken_up)
            self._taken_up = [source_id for source_id in self._taken_up if source_id in self._watch.waiting]
            with self._database.read() as session:
                ready = jobs.count_next(session, Scope(self._toolkits, self._taken_up), self._size).total()
            if ready == self._size or not (more := list(islice(self._later, _FILES_AT_ONCE))):
                return ready
            self._taken_up += more

    def _staff(self, ready: int) -> None:
        """Wake or start a process for each job that is ready, so that a short file costs only one."""
        idle = [child for child in self._children if child.is_idle]
        # A process that is between jobs is about to take one itself.
        ready -= sum(not (child.is_idle or child.has_job) for child in self._children)
        for _ in range(min(ready, len(idle) + self._size - len(self._children))):
            if idle:
                child = idle.pop()
            else:
                self._children.append(child := _Child(self._orders, self._reports))
            child.tell(self._taken_up)

    def _listen(self) -> bool:
        """Wait for reports, and tell whether the ledger may have changed."""
        has_news = False
        with suppress(queue.Empty):
            child, report = self._reports.get(timeout=max(self._round_due_at - time.monotonic(), 0))
            while True:
                has_news |= self._note(child, report)
                child, report = self._reports.get_nowait()
        return has_news or time.monotonic() >= self._round_due_at

    def _note(self, child: _Child, report: list[Any]) -> bool:
        match report:
            case ["progress", run_id, share]:
                child.working_on = (run_id, share)
                return False
            case ["took"]:
                child.has_job, self._idle_deaths = True, 0
            case ["done" | "idle" as word]:
                child.working_on, child.has_job, child.is_idle = None, False, word == "idle"
            case ["stopped", code, message]:
                error = DatabaseError(message)
                error.code = code
                raise error
            case ["died"]:
                self._bury(child)
        return True

    def _bury(self, child: _Child) -> None:
        child.kill()
        self._children.remove(child)
        self._round_due_at = 0
        self._keeper.charge_process(child.process.pid, child.process.returncode)
        # A job's attempts bound the deaths under it. This bounds the rest.
        self._idle_deaths += not child.has_job
        if self._idle_deaths >= _MOST_IDLE_DEATHS * self._size:
            raise CrashError(
                f"lipline's processes die before they take a job (status {child.process.returncode})"
            )
