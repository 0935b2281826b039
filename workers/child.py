"""One process of the local pool. It reads its orders on stdin and reports on stdout, a line of JSON each.

The first line sets it up. Each later one lists sources, for which it works until no job is ready.
"""

import gc
import json
import os
import queue
import signal
import sys
import threading
import time
from typing import Any

_PROGRESS_SECONDS = 0.25


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the pool's to deal with.
    reports = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Whatever a library prints must not pass for a report.
    if not (first_line := sys.stdin.readline()):
        return
    orders = json.loads(first_line)
    nudges: queue.SimpleQueue[str] = queue.SimpleQueue()
    listener = threading.Thread(target=_listen, args=(nudges,), daemon=True)
    listener.start()

    from lipline.core.threads import use_one_thread

    use_one_thread()
    gc.set_threshold(50_000)  # Otherwise the collector walks the libraries over and over as they load.

    from lipline.core.errors import LiplineError
    from lipline.db import locations
    from lipline.db.database import open_database
    from lipline.db.jobs import Claim, Scope
    from lipline.workers.limits import Timing
    from lipline.workers.runner import Runner

    reported_at = 0.0

    def report(*message: Any) -> None:
        reports.write(json.dumps(message) + "\n")

    def report_progress(claim: Claim, share: float) -> None:
        nonlocal reported_at
        if not share:
            report("took")
        elif claim.chunk_index is not None and time.monotonic() - reported_at > _PROGRESS_SECONDS:
            reported_at = time.monotonic()
            report("progress", claim.run_id, float(share))

    try:
        locations.secrets.update(orders["secrets"])
        timing = Timing(*orders["timing"])
        database = open_database(orders["database"], idle_seconds=timing.idle)
        while True:
            scope = Scope(orders["toolkits"], json.loads(nudges.get()))
            runner = Runner(database, scope, timing, disposable=True, on_progress=report_progress)
            while runner.run_next():
                report("done")
            report("idle")
    except LiplineError as error:
        report("stopped", error.code, str(error))
    # Wait for the pool to end this process and hand its job back: a dead owner would count as a crash.
    listener.join()


def _listen(nudges: "queue.SimpleQueue[str]") -> None:
    for line in sys.stdin:
        nudges.put(line)
    os._exit(0)  # The pool has ended, or was killed.


if __name__ == "__main__":
    main()
