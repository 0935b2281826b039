"""Faults, struck at real workers while one holds a chunk that it has analysed but not stored.

Each test ends with the turns and windows of a calm run.
"""

import json
import os
import signal
import subprocess

import pytest

from lipline.db.jobs import Scope
from lipline.workers.keeper import charge
from lipline.workers.limits import MAX_ATTEMPTS, Timing
from lipline.workers.processes import is_alive
from lipline.workers.runner import Runner
from support.ledger import Ledger
from support.media import loop_example
from support.servers import wait_until
from support.site import LEASE_SECONDS, kill_group

RECOVERY_SECONDS = 30


@pytest.fixture
def strike(cluster, calm):
    """Submit the clip, start a worker, and return that and its child once the child holds chunk 1."""

    def begin(clip=calm.clip, **settings):
        cluster.hold(1)
        worker = cluster.start("worker", "--jobs", "1", **settings)
        cluster.submit(clip, calm.settings)
        return worker, cluster.holder(1)

    return begin


def assert_recovers(cluster, calm):
    assert cluster.wait_for_end(RECOVERY_SECONDS) == {"clip.mp4": "done"}
    assert cluster.results("clip.mp4") == calm.results
    assert cluster.rows("SELECT count(*) FROM jobs") == [(0,)]


def failures(cluster):
    return cluster.rows("SELECT max(failures) FROM jobs")[0][0]


def test_a_killed_child_is_replaced(cluster, calm, strike):
    _, child = strike()
    child.kill()
    cluster.release(1)
    assert_recovers(cluster, calm)
    assert cluster.analysed() == [0, 1, 1, 2]


def test_a_killed_workers_job_goes_to_one_that_was_running(cluster, calm, strike):
    cluster.meddle(elsewhere=True)
    worker, _ = strike()
    cluster.start("worker", "--jobs", "1")
    wait_until(lambda: 2 in cluster.analysed(), what="the second worker")
    kill_group(worker)
    cluster.release(1)
    assert_recovers(cluster, calm)


def test_one_new_worker_recovers_after_all_were_killed(cluster, calm, strike):
    cluster.meddle(elsewhere=True)
    worker, child = strike()
    worker.kill()  # Its children must not outlive it.
    wait_until(lambda: not is_alive(child.pid), what="the orphan to exit")
    cluster.release(1)
    cluster.start("worker", "--jobs", "1")
    assert_recovers(cluster, calm)


def test_a_worker_that_wakes_after_its_lease_stores_nothing(cluster, calm, strike):
    worker, _ = strike()
    os.killpg(worker.pid, signal.SIGSTOP)
    cluster.start("worker", "--jobs", "1")
    cluster.holder(1).suspend()  # The new owner holds the same chunk, so only the fence tells them apart.
    os.killpg(worker.pid, signal.SIGCONT)
    cluster.release(1)
    wait_until(lambda: "job dropped" in worker.log.read_text(), what="the sleeper to drop its job")
    assert_recovers(cluster, calm)


@pytest.mark.parametrize("fault", ["emptied", "restarted"])
def test_work_survives_redis(cluster, calm, strike, redis_server, fault):
    worker, _ = strike()
    wait_until(lambda: redis_server.client().keys("lipline.*"), what="a ticket to lose")
    if fault == "emptied":
        redis_server.client().flushall()
    else:
        with redis_server.stopped():
            wait_until(lambda: "onnection" in worker.log.read_text(), what="the worker to notice")
    cluster.release(1)
    assert_recovers(cluster, calm)
    assert cluster.analysed() == [0, 1, 2]

    # Only a worker that listens again takes work that arrives when it is idle.
    wait_until(lambda: not redis_server.client().hlen("unacked"), what="the worker to be idle")
    cluster.submit(loop_example(cluster.folder / "next.mp4", 1))
    assert cluster.wait_for_end(RECOVERY_SECONDS)["next.mp4"] == "done"


def test_a_database_outage_longer_than_a_lease_costs_no_attempt(cluster, calm, strike, postgres_server):
    strike()
    cluster.hold(2)
    waiting = cluster.start("submit", calm.clip, *calm.options, "--wait")
    wait_until(lambda: "known already" in waiting.log.read_text(), what="the submitter to wait")
    with postgres_server.stopped():
        cluster.release(1)
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(1.5 * LEASE_SECONDS)
    cluster.holder(2)
    assert cluster.rows("SELECT chunk_index, attempt, failures FROM jobs") == [(2, 1, 0)]
    cluster.release(2)
    assert_recovers(cluster, calm)
    assert cluster.analysed() == [0, 1, 2]
    assert waiting.wait(RECOVERY_SECONDS) == 0


def test_every_message_delivered_twice_does_nothing_twice(cluster, calm):
    cluster.meddle(twice=True)
    cluster.start("worker", "--jobs", "2")
    cluster.cli("submit", calm.clip, *calm.options, "--wait")
    assert_recovers(cluster, calm)
    assert cluster.analysed() == [0, 1, 2]


def test_a_submission_that_is_killed_halfway_is_whole_as_far_as_it_went(cluster, calm):
    names = [calm.clip, *(f"absent-{number}.mp4" for number in range(1200))]
    listing = "".join(f"{name}\n" for name in names)
    submitter = cluster.start("submit", "-", *calm.options, stdin=subprocess.PIPE)
    with submitter.stdin:
        submitter.stdin.write(listing.encode())
        submitter.stdin.flush()
        wait_until(cluster.states, what="the first batch")
        kill_group(submitter)
    assert cluster.rows("SELECT count(*) FROM jobs") == [(len(cluster.states()),)] == [(1000,)]

    cluster.start("worker", "--jobs", "1")
    wait_until(lambda: cluster.states()["clip.mp4"] == "done", RECOVERY_SECONDS, "the clip")
    assert cluster.results("clip.mp4") == calm.results
    cluster.cli("submit", "-", *calm.options, stdin=listing, status=None)
    assert len(cluster.states()) == len(names)


def test_files_that_crash_or_hang_fail_alone_after_bounded_attempts(cluster):
    spoil = {"crash.mp4": "crash", "hang.mp4": "hang", "frozen.mp4": "hang with the GIL"}
    cluster.meddle(spoil=spoil)
    for name in (*spoil, "good.mp4"):
        cluster.submit(loop_example(cluster.folder / name, 1, title=name))
    cluster.start("worker", "--jobs", "3", stall_seconds=0.5, lease_seconds=1)
    assert cluster.wait_for_end(90) == dict.fromkeys(spoil, "failed") | {"good.mp4": "done"}
    errors = dict(cluster.rows("SELECT name, error FROM sources"))
    assert "crashed" in errors["crash.mp4"]
    assert "no progress" in errors["hang.mp4"]
    assert [(cluster.signals / f"spoilt-{name}").read_text() for name in spoil] == ["xxxxx"] * 3


def test_a_file_that_kills_whole_workers_does_not_take_its_neighbour_along(cluster):
    cluster.meddle(spoil={"fatal.mp4": "kill the worker"})
    ledger = Ledger(cluster.database)
    for source_id, name in enumerate(("neighbour.mp4", "fatal.mp4"), 1):
        cluster.submit(loop_example(cluster.folder / name, 1, title=name))
        Runner(cluster.database, Scope(source_ids=[source_id], plans_only=True), Timing()).run_next()
    for _ in range(MAX_ATTEMPTS - 1):  # The two have died together, and have one attempt left.
        for claim in [ledger.claim(toolkits=[cluster.toolkit().name]) for _ in range(2)]:
            ledger.do(charge, claim, "its worker fell silent", has_died=True)

    assert cluster.start("worker", "--jobs", "2").wait(60) == -signal.SIGKILL
    assert cluster.rows("SELECT count(*) FROM chunks") == [(1,)]
    cluster.start("worker", "--jobs", "1")
    assert cluster.wait_for_end() == {"neighbour.mp4": "done", "fatal.mp4": "failed"}


def test_a_storage_outage_costs_no_attempt(cluster, calm, strike):
    mount = cluster.folder / "mount"
    mount.symlink_to(calm.clip.parent)
    strike(mount / calm.clip.name, lease_seconds=1)
    mount.unlink()
    cluster.release(1)
    wait_until(lambda: cluster.rows("SELECT 1 FROM jobs WHERE attempt > 5"), what="more tries than attempts")
    assert failures(cluster) == 0
    mount.symlink_to(calm.clip.parent)
    assert_recovers(cluster, calm)


def test_sigterm_finishes_the_job_in_hand_and_takes_no_more(cluster, strike):
    worker, _ = strike()
    worker.terminate()
    wait_until(lambda: "draining" in worker.log.read_text(), what="the worker to drain")
    cluster.release(1)
    assert worker.wait(RECOVERY_SECONDS) == 0
    assert cluster.rows("SELECT chunk_index, state, attempt FROM jobs") == [(2, "ready", 0)]
    assert "none is live" in cluster.cli("status").stdout
    events = [json.loads(line) for line in worker.log.read_text().splitlines()]
    assert [event["chunk"] for event in events if event.get("kind") == "analyse"] == [0, 1]
