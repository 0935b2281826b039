"""How the queue scales:  python benchmarks/scaling.py [PART...] [--video VIDEO] [--quick]

Starts its own PostgreSQL (with fsync) and Redis on loopback. Wall-clock figures need the machine alone.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import text

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from lipline.db import jobs
from lipline.db.jobs import Claimer, Owner, Scope
from lipline.workers.broker import Broker
from support import ledger
from support.media import loop_example
from support.servers import Redis, family_cpu, running_postgres, wait_until
from support.site import Site

EMPTY_WORKER = """
import sys
from lipline.db.database import open_database
from lipline.workers import bodies
from lipline.workers.celery_worker import serve
from lipline.workers.logs import start_logging
from support import ledger
from support.timelines import make_timeline
for kind in bodies.BODIES:
    bodies.BODIES[kind] = lambda job: lambda session: ledger.finish(session, job.claim, make_timeline([]))
start_logging(as_json=True)
sys.exit(serve(open_database(), [ledger.TOOLKIT], 32))
"""
CHUNKS_AN_HOUR = 30
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextmanager
def fresh_site(*, on_servers: bool) -> Iterator[Site]:
    with ExitStack() as stack:
        site = Site(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        del site.environment["LIPLINE_LEASE_SECONDS"]
        if on_servers:
            postgres = stack.enter_context(running_postgres(durable=True))
            redis = stack.enter_context(Redis().running())
            site.environment["LIPLINE_DB"] = stack.enter_context(postgres.database())
            site.environment["LIPLINE_BROKER"], site.redis = redis.url, redis.client()
            site.postgres_pid = postgres.process.pid
        yield stack.enter_context(closing(site))


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Return the wall time, and the CPU time of child processes."""
    began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    work()
    return time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def fill(site: Site, count: int) -> None:
    """Bring the backlog up to ``count`` made-up files of an hour each, by SQL, for speed."""
    if not site.rows("SELECT 1 FROM recipes"):
        ledger.Ledger(site.database).submit("first", chunks=CHUNKS_AN_HOUR)
    with site.database.write() as session:
        last = session.scalar(text("SELECT max(id) FROM sources"))
        for statement in (
            "INSERT INTO sources (location, name, size, stamp, recipe_id, priority, state)"
            f" SELECT '/' || n, n, {CHUNKS_AN_HOUR}, n, 1, 0, 'queued'"
            " FROM generate_series(:last + 1, :count) n",
            "INSERT INTO jobs (kind, toolkit, source_id, rank, position)"
            " SELECT 'plan', 'any', id, 0, id FROM sources WHERE id > :last",
        ):
            session.execute(text(statement), {"last": last, "count": count})


def speedup(options: argparse.Namespace) -> None:
    """Two worker processes against one, beside two ffmpeg decodes against one."""

    def decode(copies: int) -> None:
        command = [
            "ffmpeg",
            "-nostdin",
            "-v",
            "fatal",
            "-threads",
            "1",
            "-i",
            options.video,
            "-f",
            "null",
            "-",
        ]
        for process in [subprocess.Popen(command) for _ in range(copies)]:
            process.wait()

    def work(processes: int) -> float:
        with fresh_site(on_servers=True) as site:
            worker = site.start("worker", "--jobs", processes)
            site.cli("submit", loop_example(site.folder / "warm.mp4", 20), "--chunk", "3", "--wait")
            # Two copies of the video, as for ffmpeg; a byte at the end makes the second another recording.
            copy = Path(shutil.copy(options.video, site.folder / f"copy{options.video.suffix}"))
            with copy.open("ab") as file:
                file.write(b"\0")
            warm_lines = len(worker.log.read_text().splitlines())
            site.submit(options.video)
            site.submit(copy)
            with closing(Broker(site.environment["LIPLINE_BROKER"])) as broker:
                broker.top_up(site.database, ())
            idle = partial(site.rows, "SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM jobs)")
            seconds = timed(partial(wait_until, idle, 3600, every=0.2))[0]
            events = map(json.loads, worker.log.read_text().splitlines()[warm_lines:])
            busy = sum(event.get("seconds", 0) for event in events) / (processes * seconds)
            print(f"  with {processes}: {seconds:.0f} s, {busy:.0%} of it inside jobs")
            return seconds

    ffmpeg = 2 * timed(partial(decode, 1))[0] / timed(partial(decode, 2))[0]
    one, two = work(1), work(2)
    print(f"speed-up of two: ffmpeg {ffmpeg:.2f}, lipline {one / two:.2f}, ratio {one / two / ffmpeg:.2f}")


def throughput(options: argparse.Namespace) -> None:
    """Jobs a second with empty bodies and 32 processes: claim, lease, commit and publish are all real."""
    for backlog in options.backlogs[:: len(options.backlogs) - 1]:
        with fresh_site(on_servers=True) as site:
            fill(site, backlog)
            done = "SELECT (SELECT count(*) FROM chunks) + count(*) + count(finished_at) FROM runs"
            environment = site.environment | {"PYTHONPATH": os.pathsep.join(sys.path[1:])}
            with subprocess.Popen([sys.executable, "-c", EMPTY_WORKER], env=environment, **QUIET) as worker:
                try:
                    wait_until(lambda: site.rows(done)[0][0] > 2000, 300, every=1)  # noqa: B023
                    [(first,)], began = site.rows(done), time.perf_counter()
                    before = [family_cpu(pid) for pid in (worker.pid, site.postgres_pid)]
                    memory = []
                    for _ in range(options.seconds):
                        time.sleep(1)
                        memory.append(site.redis.info("memory")["used_memory"])
                    [(last,)], seconds = site.rows(done), time.perf_counter() - began
                    after = [family_cpu(pid) for pid in (worker.pid, site.postgres_pid)]
                    [(connections,)] = site.rows(
                        "SELECT count(*) FROM pg_stat_activity WHERE client_port > 0"
                    )
                finally:
                    worker.terminate()
        ours, servers = (1000 * (b - a) / (last - first) for a, b in zip(before, after, strict=True))
        print(
            f"backlog {backlog:>9,}: {(last - first) / seconds:.0f} jobs a second,"
            f" each {ours:.1f} ms of CPU in the worker and {servers:.1f} in PostgreSQL;"
            f" Redis at most {max(memory) / 1e6:.1f} MB; {connections} connections"
        )


def claims(options: argparse.Namespace) -> None:
    """The time of one claim, with its commit, as the backlog grows."""
    claimer = Claimer(Scope([ledger.TOOLKIT]), Owner("benchmark", 1), 15)
    with fresh_site(on_servers=True) as site:
        for backlog in options.backlogs:
            fill(site, backlog)
            claiming, striking = [], []
            for _ in range(1000):
                began = time.perf_counter()
                claim = site.database.insisting(claimer.claim)
                claimed = time.perf_counter()
                site.database.insisting(jobs.finish, claim)
                claiming.append(1000 * (claimed - began))
                striking.append(1000 * (time.perf_counter() - claimed))
            status_s = timed(partial(site.cli, "status"))[0]
            claim_ms, floor_ms = map(statistics.median, (claiming, striking))
            print(
                f"backlog {backlog:>9,}: claim {claim_ms:.2f} ms,"
                f" {claim_ms / floor_ms:.2f} times a delete by key; status {status_s:.2f} s"
            )


def storage(options: argparse.Namespace) -> None:
    """What an hour of the video costs: CPU, and room in PostgreSQL with indexes."""
    with fresh_site(on_servers=True) as site:
        size = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        [(empty,)] = site.rows(size)
        cpu = timed(partial(site.cli, "run", "--jobs", "1", options.video))[1]
        [(full,)], [(duration_ms,)] = site.rows(size), site.rows("SELECT duration_ms FROM recordings")
        [(windows,)], hours = site.rows("SELECT count(*) FROM windows"), duration_ms / 3_600_000
        print(
            f"an hour of {options.video.name}: {cpu / hours:.0f} CPU-seconds,"
            f" {float(full - empty) / hours / 1e6:.1f} MB, {windows / hours:.0f} window rows"
        )


PARTS = {part.__name__: part for part in (speedup, throughput, claims, storage)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--video", type=lambda path: Path(path).absolute(), help="for speedup and storage")
    parser.add_argument("--quick", action="store_true", help="smaller sizes, to try the script")
    options = parser.parse_args()
    options.backlogs = (10_000, 50_000) if options.quick else (10_000, 100_000, 1_000_000)
    options.seconds = 8 if options.quick else 30
    parts = options.parts or list(PARTS)
    if set(parts) - PARTS.keys() or (not options.video and {"speedup", "storage"} & set(parts)):
        parser.error(f"the parts are {', '.join(PARTS)}; speedup and storage need --video, ten minutes long")
    for name in parts:
        PARTS[name](options)
