"""An installation of lipline for a test: its database, its broker, and real processes that use them."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cached_property

import psutil
from sqlalchemy import text

from lipline.core.settings import Settings
from lipline.db.database import open_database
from lipline.workers.submission import Given, register_files
from lipline.workers.toolkits import choose_toolkit
from support import ROOT
from support.servers import wait_until

LEASE_SECONDS = 2


class Site:
    def __init__(self, folder, database_url=None):
        self.folder = folder
        self.signals = folder / "signals"
        self.signals.mkdir(parents=True)
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith("LIPLINE_")
        }
        self.environment |= {
            "LIPLINE_DB": database_url or f"sqlite:///{folder / 'lipline.db'}",
            "LIPLINE_SETUP": "basic",
            "LIPLINE_LEASE_SECONDS": str(LEASE_SECONDS),
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Each process would compile lipline anew.
        if models := os.environ.get("LIPLINE_MODELS"):
            self.environment["LIPLINE_MODELS"] = models
        self._started = []

    def meddle(self, **faults):
        """Have processes started from now on obey tests/queue/hooks/sitecustomize.py."""
        paths = [str(ROOT / "tests" / "queue" / "hooks"), os.environ.get("PYTHONPATH")]
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        self.environment["TEST_FAULTS"] = json.dumps({"signals": str(self.signals), **faults})

    def cli(self, *args, status=0, stdin="", **settings):
        """Run a command to its end, and check its exit status."""
        done = subprocess.run(
            **self.invocation(args, settings), input=stdin, capture_output=True, text=True, timeout=300
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    def start(self, *args, stdin=subprocess.DEVNULL, **settings):
        """Start a command in a process group of its own. Its stderr goes to the file at ``.log``."""
        log = self.folder / f"{args[0]}-{len(self._started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                **self.invocation(args, settings),
                stdin=stdin,
                stdout=subprocess.DEVNULL,
                stderr=output,
                process_group=0,
            )
        process.log = log
        self._started.append(process)
        return process

    def submit(self, path, settings=None):
        """Register a file from this process, which is quicker than the command, and send no ticket."""
        register_files(self.database, [Given(str(path))], settings or Settings(), self.toolkit())

    def toolkit(self):
        return choose_toolkit(self.database, "basic", runs_here=False)

    def close(self):
        for process in self._started:
            kill_group(process)
        if "database" in vars(self):
            self.database.close()

    def logs(self):
        return "\n".join(f"--- {process.log.name}\n{process.log.read_text()}" for process in self._started)

    @cached_property
    def database(self):
        return open_database(self.environment["LIPLINE_DB"])

    def rows(self, query):
        def fetch(session):
            return [tuple(row) for row in session.execute(text(query))]

        return self.database.insisting(fetch)

    def states(self):
        return dict(self.rows("SELECT name, state FROM sources"))

    def wait_for_end(self, seconds=60):
        wait_until(lambda: "queued" not in self.states().values(), seconds, "every file to end")
        return self.states()

    def results(self, name):
        """Return the turns and window scores of a file's published run, to compare with another site's."""
        recording = f"(SELECT recording_id FROM sources WHERE name = '{name}')"
        turns = "SELECT start_ms, end_ms, number, basis, confidence FROM turns"
        windows = "SELECT start_ms, end_ms, track, mi, offset_ms FROM windows"
        return (
            sorted(self.rows(f"{turns} WHERE recording_id = {recording}")),
            sorted(
                self.rows(
                    f"{windows} WHERE run_id = (SELECT current_run_id FROM recordings WHERE id = {recording})"
                )
            ),
        )

    def analysed(self):
        """Return the chunk index of each analysis that a meddled process has made, stored or not."""
        log = self.signals / "analysed"
        return sorted(map(int, log.read_text().split())) if log.exists() else []

    def hold(self, chunk):
        """Make a meddled process wait, alive, between analysing that chunk and storing it."""
        (self.signals / f"hold-{chunk}").touch()

    def holder(self, chunk):
        """Wait for a process to be held, and return it."""
        [marker] = wait_until(lambda: list(self.signals.glob(f"held-{chunk}-*")), 60, f"chunk {chunk}")
        marker.unlink()
        return psutil.Process(int(marker.name.rpartition("-")[2]))

    def release(self, chunk):
        (self.signals / f"hold-{chunk}").unlink()

    def invocation(self, args, settings):
        environment = self.environment | {f"LIPLINE_{name.upper()}": str(v) for name, v in settings.items()}
        return {
            "args": [sys.executable, "-m", "lipline.cli", *map(str, args)],
            "env": environment,
            "cwd": self.folder,
        }


def kill_group(process):
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
