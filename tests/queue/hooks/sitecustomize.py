"""Loaded by the processes that tests start, to make faults strike at a chosen moment.

``TEST_FAULTS`` holds JSON: ``signals``, a folder through which the test and the process talk; ``spoil``, a
fault for each file name; ``twice``, to send every message twice; ``elsewhere``, to pass for another machine;
``late_rounds``, to have a pool look for dead processes a second after it last heard from them.
"""

import ctypes
import json
import os
import signal
import threading
import time
from pathlib import Path

from lipline.db.errors import DiskFullError
from lipline.db.models import Source
from lipline.workers import bodies, keeper, processes

faults = json.loads(os.environ["TEST_FAULTS"])
signals = Path(faults["signals"])


def fill_the_disk():
    raise DiskFullError("its disk is full")


SPOILERS = {
    "crash": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "kill the worker": lambda: time.sleep(0.3) or os.killpg(0, signal.SIGKILL),
    "hang": lambda: time.sleep(3600),
    "hang with the GIL": lambda: ctypes.PyDLL(None).sleep(3600),
    "bug": lambda: 1 / 0,
    "full disk": fill_the_disk,
}


def never_stalling(body):
    """Keep a sound job from passing for hung under a test's short limit, as while it imports libraries."""

    def wrapped(attempt):
        def show_life():
            while not over.wait(0.05):
                attempt.show_life()

        over = threading.Event()
        threading.Thread(target=show_life, daemon=True).start()
        try:
            return body(attempt)
        finally:
            over.set()

    return wrapped


if "LIPLINE_STALL_SECONDS" in os.environ:
    bodies.BODIES.update({kind: never_stalling(body) for kind, body in bodies.BODIES.items()})
analyse = bodies.BODIES["analyse"]


def meddled(attempt):
    claim = attempt.claim
    name = attempt.read(lambda session: session.query(Source.name).filter_by(run_id=claim.run_id).first())
    if name and (spoiler := faults.get("spoil", {}).get(name[0])):
        with (signals / f"spoilt-{name[0]}").open("a") as log:
            log.write("x")
        SPOILERS[spoiler]()
    outcome = analyse(attempt)
    with (signals / "analysed").open("a") as log:
        print(claim.chunk_index, file=log)
    if (hold := signals / f"hold-{claim.chunk_index}").exists():
        (signals / f"held-{claim.chunk_index}-{os.getpid()}").touch()
        while hold.exists():
            time.sleep(0.02)
    return outcome


bodies.BODIES["analyse"] = meddled

if faults.get("elsewhere"):
    host = f"machine-{os.getpid()}"
    processes.this_host = lambda: host

if faults.get("late_rounds"):
    make_round = keeper.Keeper.make_round
    keeper.Keeper.make_round = lambda self: time.sleep(1) or make_round(self)

if faults.get("twice"):
    from kombu.transport.redis import Channel

    put = Channel._put

    def put_twice(*args, **kwargs):
        put(*args, **kwargs)
        put(*args, **kwargs)

    Channel._put = put_twice
