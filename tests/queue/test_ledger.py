"""The ledger, on SQLite and on PostgreSQL."""

import itertools
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import date

import numpy as np
import pytest
from sqlalchemy import select, text

from lipline.core.errors import MissingFileError, UnreadableMediaError
from lipline.core.results import ChunkResult, WindowScore
from lipline.core.span import Span
from lipline.db import jobs, operations, runs
from lipline.db.database import open_database
from lipline.db.errors import LeaseLostError
from lipline.db.jobs import Claimer, Owner, Scope
from lipline.db.models import Base, Recording, Tag
from lipline.db.overview import overview
from lipline.db.results import read_chunk
from lipline.db.sources import Entry, Labels, register
from lipline.db.status import ended_after
from lipline.workers.keeper import Keeper, charge
from lipline.workers.limits import MAX_ATTEMPTS, Timing
from lipline.workers.processes import this_host
from support.ledger import TOOLKIT, Ledger, finish
from support.timelines import make_timeline


def test_a_file_is_planned_analysed_and_aggregated_before_the_next_is_begun(ledger):
    ledger.submit("a", chunks=2)
    ledger.submit("b", chunks=1)
    assert ledger.states() == {"a": "queued", "b": "queued"}

    done = [(claim.kind, claim.chunk_index) for claim in ledger.work(4)]
    assert done == [("plan", None), ("analyse", 0), ("analyse", 1), ("aggregate", None)]
    assert ledger.states() == {"a": "done", "b": "queued"}
    ledger.claim()
    assert ledger.states() == {"a": "done", "b": "running"}


@pytest.mark.parametrize("jobs_done", [0, 2, 5])
def test_submitting_again_adds_nothing(ledger, jobs_done):
    first = ledger.submit("a")
    ledger.work(jobs_done)
    assert ledger.submit("a") == first
    assert len(ledger.work()) == 5 - jobs_done


@pytest.mark.parametrize("jobs_done", [0, 2, 5])
def test_copies_share_one_recording_and_one_analysis(ledger, jobs_done):
    ledger.submit("a", "same")
    ledger.work(jobs_done)
    ledger.submit("b", "same")
    assert jobs_done + len(ledger.work()) == 6
    assert ledger.states() == {"a": "done", "b": "done"}
    assert ledger.count("recordings") == 1


def test_an_urgent_file_overtakes_at_every_stage(ledger):
    ledger.submit("backlog", chunks=50)
    ledger.work(2)
    ledger.submit("urgent", priority=5)
    ledger.work(5)
    assert ledger.states() == {"backlog": "queued", "urgent": "done"}


def test_a_queued_file_can_be_made_urgent_and_a_rescan_leaves_it_so(ledger):
    ledger.submit("backlog", chunks=50)
    ledger.submit("late")
    ledger.submit("late", priority=5)
    ledger.submit("late")
    ledger.work(5)
    assert ledger.states()["late"] == "done"


def test_a_scope_takes_only_its_own_files_and_toolkits(ledger):
    ledger.submit("other")
    mine = ledger.submit("mine")
    ledger.finish(ledger.claim(source_ids=[mine]))
    assert ledger.claim(source_ids=[mine], toolkits=["another"]) is None
    while claim := ledger.claim(source_ids=[mine, *range(10, 100_000)]):
        ledger.finish(claim)
    assert ledger.states() == {"other": "queued", "mine": "done"}


def test_an_earlier_attempt_cannot_store_or_renew(ledger):
    ledger.submit("a", chunks=1)
    ledger.work(1)
    stale = ledger.claim()
    ledger.do(charge, stale, "silent")
    fresh = ledger.claim()
    with pytest.raises(LeaseLostError):
        ledger.do(jobs.renew, stale, 60)
    with pytest.raises(LeaseLostError):
        ledger.finish(stale)
    ledger.finish(fresh)
    with pytest.raises(LeaseLostError):
        ledger.finish(fresh)
    with ledger.database.read() as session:
        _, [window] = read_chunk(session, fresh.run_id, 0)
    assert window.evaluations == fresh.attempt


def test_window_scores_come_back_as_they_were_stored(ledger):
    ledger.submit("a", chunks=1)
    ledger.work(1)
    claim = ledger.claim()
    windows = [
        WindowScore(
            Span(0, 2000), np.int64(1), np.float32(0.25), 1 / 3, (0.1, 0.9), -80, 7, {1: 0.1, 2: 0.2}, -0.5
        ),
        WindowScore(Span(1000, 3000), 0, 1e-300, 0.0, (), 0, 1),
    ]
    ledger.do(runs.finish_chunk, claim, Span(0, 3000), ChunkResult(windows[::-1], b"\0\xff", [Span(5, 9)]))
    with ledger.database.read() as session:
        assert read_chunk(session, claim.run_id, 0) == (b"\0\xff", windows)
    assert ledger.count("skipped_spans") == 1


def test_a_job_fails_its_own_file_after_bounded_attempts_and_a_retry_keeps_finished_chunks(ledger):
    bad = ledger.submit("bad")
    ledger.submit("good")
    ledger.work(2)
    for _ in range(MAX_ATTEMPTS):
        assert ledger.states()["bad"] == "queued"
        ledger.do(charge, ledger.claim(), "it crashed")
    ledger.work()
    assert ledger.states() == {"bad": "failed", "good": "done"}
    assert (
        ledger.statuses()["bad"].error
        == "gave up after 5 attempts to analyse chunk 1; in the last, it crashed"
    )

    assert ledger.do(operations.retry, [bad]) == [bad]
    assert [claim.chunk_index for claim in ledger.work()] == [None, 1, 2, None]
    assert ledger.statuses()["bad"].error is None


def test_a_rescan_retries_only_what_may_have_mended(ledger):
    for name, error in (("junk", UnreadableMediaError("junk")), ("absent", MissingFileError("absent"))):
        ledger.submit(name)
        ledger.fail(error)
        ledger.submit(name)
    assert ledger.states() == {"junk": "failed", "absent": "queued"}
    ledger.submit("junk", "replaced")
    assert ledger.states()["junk"] == "queued"


def test_postponing_and_handing_back_cost_no_attempts(ledger):
    ledger.submit("a")
    for _ in range(MAX_ATTEMPTS):
        ledger.claim(owner=Owner("here", 7))
        ledger.do(jobs.hand_back, Owner("here", 7))
        ledger.do(jobs.postpone, ledger.claim(), "no storage", -1)
        assert ledger.claim() is None
        ledger.do(jobs.wake_postponed)
    assert ledger.claim().failures == 0


def test_a_postponed_job_waits_its_time_and_lets_others_by(ledger):
    ledger.submit("later")
    ledger.submit("soon")
    sound = ledger.submit("sound")
    ledger.do(jobs.postpone, ledger.claim(), "no storage", 60)
    ledger.do(jobs.postpone, ledger.claim(), "no storage", -1)
    ledger.do(jobs.wake_postponed)
    assert ledger.ready() == 2
    assert ledger.claim().source_id == sound
    assert ledger.do(overview).outage == "no storage"


def test_a_dead_process_on_this_machine_loses_its_job_at_once(ledger):
    dead = subprocess.Popen([sys.executable, "-c", ""])
    dead.wait()
    for name, pid in (("dead", dead.pid), ("alive", os.getpid())):
        ledger.submit(name)
        ledger.claim(owner=Owner(this_host(), pid))
    Keeper(ledger.database, Timing(), 1, []).make_round()
    assert ledger.states() == {"dead": "queued", "alive": "running"}


def test_a_lapsed_lease_is_taken_only_by_a_keeper_that_was_in_touch_throughout(ledger, monkeypatch):
    now = [0]
    monkeypatch.setattr("lipline.workers.keeper.monotonic", lambda: now[0])
    ledger.submit("a")
    ledger.claim(lease=-1)
    keeper = Keeper(ledger.database, Timing(lease=15), 1, [])
    for now[0] in (3, 6, 9, 100, 103, 106, 109, 112):  # The gap is an outage, which shut the owner out too.
        keeper.make_round()
        assert ledger.ready() == 0
    now[0] = 115
    keeper.make_round()
    assert ledger.claim().failures == 1


@pytest.mark.parametrize("jobs_done", [1, 4])
def test_work_fails_only_when_no_live_worker_has_its_models(ledger, jobs_done):
    ledger.submit("a")
    ledger.work(jobs_done)
    assert ledger.claim(toolkits=["another"]) is None
    equipped = Keeper(ledger.database, Timing(), 1, [TOOLKIT])
    equipped.make_round()
    equipped.fail_unequipped()
    assert ledger.states() == {"a": "queued"}
    other = Keeper(ledger.database, Timing(), 1, ["another"])
    other.make_round()
    other.fail_unequipped()
    assert ledger.statuses()["a"].error_code == "missing_model"


def test_cancelling_stops_a_running_job_but_not_a_copy_that_is_wanted(ledger):
    first, copy = ledger.submit("a", "same"), ledger.submit("b", "same")
    ledger.finish(ledger.claim(source_ids=[copy]))
    ledger.finish(ledger.claim(source_ids=[first], plans_only=True))
    running = ledger.claim()
    ledger.do(operations.cancel, [first])
    ledger.do(jobs.renew, running, 60)
    ledger.do(operations.cancel, [copy])
    with pytest.raises(LeaseLostError):
        ledger.finish(running)
    assert ledger.states() == {"a": "cancelled", "b": "cancelled"}
    assert ledger.count("jobs") == 0


def test_readers_keep_the_old_timeline_until_the_new_one_is_whole(ledger):
    ledger.submit("a")
    ledger.work()
    old_turns = ledger.count("turns")
    ledger.submit("a", method="paper")
    ledger.work(4)
    last = ledger.claim()
    with ledger.database.write() as session:
        finish(session, last, make_timeline([]))
        with ledger.database.read() as reader:
            assert len(reader.execute(select(Base.metadata.tables["turns"])).all()) == old_turns > 0
    assert ledger.count("turns") == 0

    ledger.submit("a")
    assert [claim.kind for claim in ledger.work()] == ["plan", "aggregate"]
    assert ledger.count("turns") == old_turns


def test_new_settings_stop_the_work_for_the_old(ledger):
    ledger.submit("a", chunks=9)
    ledger.work(2)
    ledger.submit("a", chunks=9, method="paper")
    assert len(ledger.work()) == 11


def test_an_overwritten_file_keeps_its_id_and_its_old_content_can_return(ledger):
    source = ledger.submit("a", "first")
    ledger.work()
    turns = ledger.count("turns")
    assert ledger.submit("a", "second") == source
    ledger.work()
    assert ledger.count("turns") == turns
    assert ledger.submit("moved", "first") != ledger.statuses()["a"].recording_id != source
    assert [claim.kind for claim in ledger.work()] == ["plan", "aggregate"]
    assert ledger.do(lambda session: sorted(session.scalars(select(Recording.name)))) == ["a", "moved"]
    assert ledger.count("turns") == 2 * turns


def test_removing_leaves_no_row_of_the_recording_its_copies_or_what_it_replaced(ledger):
    source = ledger.submit("a", "first", labels=Labels("id", None, ("tag",)))
    ledger.work()
    ledger.submit("a", "second")
    ledger.submit("b", "second")
    ledger.work()
    ledger.submit("a", "second", method="paper")
    ledger.work(2)
    assert ledger.do(operations.remove, source) == ["/archive/a", "/archive/b"]
    assert {table for table in Base.metadata.tables if ledger.count(table)} == {"recipes"}


def test_labels_reach_the_recording_before_or_after_it_is_done(ledger):
    ledger.submit("a", labels=Labels("A-1", None, ("news",)))
    ledger.work()
    ledger.submit("a", labels=Labels(None, date(1998, 5, 1), ("news", "sport")))
    assert ledger.ready() == 0
    with ledger.database.read() as session:
        assert session.execute(select(Recording.external_id, Recording.recorded_on)).one() == (
            "A-1",
            date(1998, 5, 1),
        )
        assert sorted(session.scalars(select(Tag.tag))) == ["news", "sport"]


def test_reaggregating_runs_one_job_and_moves_the_cursor(ledger):
    first = ledger.submit("a")
    ledger.submit("b")
    ledger.work()
    cursor = ledger.do(ended_after, 0, 10)[-1].cursor
    assert ledger.do(operations.reaggregate, [first]) == ledger.do(operations.reaggregate, [first]) == [first]
    assert ledger.do(ended_after, cursor, 10) == []
    assert [claim.kind for claim in ledger.work()] == ["aggregate"]
    assert [status.name for status in ledger.do(ended_after, cursor, 10)] == ["a"]


def test_the_backlog_counts_chunks_left_and_guesses_unprobed_files_by_size(ledger):
    ledger.submit("probed", chunks=4)
    ledger.work(2)
    ledger.submit("unprobed", chunks=8)
    Keeper(ledger.database, Timing(), 2, [TOOLKIT]).make_round()
    ledger.work(1)
    found = ledger.do(overview)
    assert found.backlog_seconds == pytest.approx((2 + 8) * 20)
    assert found.seconds_left == pytest.approx(found.backlog_seconds / found.speed)


def test_racing_workers_and_operators_lose_and_double_nothing(ledger):
    ids = [ledger.submit(f"file {number}", f"content {number % 8}") for number in range(24)]
    insisting = ledger.database.insisting

    def work():
        while claim := ledger.claim():
            with suppress(LeaseLostError):
                insisting(finish, claim)

    def meddle():
        chance = random.Random(1)
        for _ in range(30):
            operation = chance.choice([operations.cancel, operations.retry, operations.reaggregate])
            insisting(operation, chance.sample(ids, 3))
            time.sleep(0.005)

    with ThreadPoolExecutor(5) as threads:
        for future in [threads.submit(task) for task in (meddle, work, work, work, work)]:
            future.result()
    ledger.do(operations.retry, ids)
    ledger.work()
    assert set(ledger.states().values()) == {"done"}
    assert [ledger.count(table) for table in ("recordings", "windows", "endings", "jobs")] == [8, 24, 24, 0]


def test_a_reader_of_the_cursor_misses_no_file_while_workers_finish(ledger):
    for number in range(40):
        ledger.submit(str(number))

    def work():
        while claim := ledger.claim():
            with ledger.database.write() as session:
                runs.fail_job(session, claim, MissingFileError("gone"))
                time.sleep(claim.id % 3 * 0.01)

    seen = []
    with ThreadPoolExecutor(4) as threads:
        workers = [threads.submit(work) for _ in range(4)]
        while True:
            is_over = all(worker.done() for worker in workers)
            with ledger.database.read() as session:
                seen += ended_after(session, seen[-1].cursor if seen else 0, 100)
            if is_over:
                break
    assert sorted(int(status.name) for status in seen) == list(range(40))


def test_a_claim_reads_a_few_rows_of_a_backlog_that_has_no_statistics_yet(postgres_url):
    ledger = Ledger(open_database(postgres_url))
    ledger.submit("a", chunks=5000)
    ledger.work(1)
    rows_read = text(
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'jobs'"
    )
    with ledger.database.write() as session:
        before = session.scalar(rows_read)
        assert Claimer(Scope([TOOLKIT]), Owner("here", 1), 60).claim(session)
        assert session.scalar(rows_read) - before < 10


def test_what_sqlite_does_for_one_file_does_not_grow_with_the_backlog(tmp_path):
    def steps(backlog):
        ledger, counter = Ledger(open_database(str(tmp_path / f"{backlog}.db"))), itertools.count()
        ledger.submit("first")
        entries = [Entry(f"/{number}", str(number)) for number in range(backlog)]
        ledger.do(register, entries, 1, priority=0, retry_failed=False)
        with ledger.database.engine.connect() as connection:
            connection.connection.set_progress_handler(lambda: next(counter) < 0, 1)
        own = ledger.submit("own", chunks=1)
        ledger.finish(ledger.claim(source_ids=[own]))
        ledger.do(operations.cancel, [own])
        ledger.do(operations.retry, [own])
        while claim := ledger.claim(source_ids=[own]):
            ledger.finish(claim)
        taken = next(counter)
        assert ledger.states()["own"] == "done"
        return taken

    assert 0 < steps(2000) < 1.1 * steps(10)


def test_no_race_leaves_a_file_waiting_for_a_job_that_does_not_exist(ledger):
    insisting, is_over = ledger.database.insisting, threading.Event()

    def work(chance):
        while (claim := ledger.claim()) or not is_over.wait(0.01):
            with suppress(LeaseLostError):
                if claim and chance.random() < 0.05:
                    insisting(runs.fail_job, claim, MissingFileError("gone"))
                elif claim:
                    insisting(finish, claim)

    def meddle(chance):
        for _ in range(30):
            name, content = (str(chance.randrange(count)) for count in (6, 3))
            source = ledger.submit(name, content, method=chance.choice(["sync", "paper"]))
            time.sleep(chance.random() * 0.02)
            insisting(*chance.choice([(operations.remove, source), *((do, [source]) for do in changes)]))

    changes = (operations.cancel, operations.retry, operations.retry, operations.reaggregate)
    with ThreadPoolExecutor(6) as threads:
        workers = [threads.submit(work, random.Random(number)) for number in range(4)]
        operators = [threads.submit(meddle, random.Random(10 + number)) for number in range(2)]
        wait(operators)
        is_over.set()
    for future in (*operators, *workers):
        future.result()
    ledger.work()
    assert "queued" not in ledger.states().values()
    assert ledger.count("jobs") == ledger.count("runs WHERE state = 'queued'") == 0
    assert ledger.count("endings") == ledger.count("sources")
