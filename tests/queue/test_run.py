"""`lipline run` and the commands around it, as a user meets them."""

import json
import os
import pty
import resource
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest
from sqlalchemy import text

from lipline.db.errors import DiskFullError
from lipline.workers import local
from lipline.workers.bodies import BODIES
from lipline.workers.dispatch import dispatch
from lipline.workers.processes import is_alive
from support.media import loop_example
from support.servers import wait_until


def test_a_run_says_its_set_up_and_sums_up_the_speakers(calm):
    assert calm.output.stderr.startswith("Set-up: basic")
    assert len(calm.output.stderr.splitlines()) == 1
    assert "2 speakers" in calm.output.stdout


def test_bad_files_fail_by_name_and_the_rest_is_done(site, calm):
    (site.folder / "empty.mp4").touch()
    (site.folder / "notes.mp4").write_text("not a video")
    (site.folder / "nothing here").mkdir()
    os.mkfifo(site.folder / "pipe.mp4")
    causes = {
        "absent.mp4": "no such file",
        "empty.mp4": "is empty",
        "notes.mp4": "not a video",
        "nothing here": "holds no recordings",
        "pipe.mp4": "a pipe",
    }
    done = site.cli("run", *causes, calm.clip, *calm.options, "--jobs", "2", status=1)

    lines = done.stderr.splitlines()[1:]
    assert len(lines) == len(causes)
    for line, (name, cause) in zip(lines, causes.items(), strict=True):
        assert name in line
        assert cause in line
    listed = json.loads(site.cli("status", "--json").stdout)
    assert [(file["name"], file["state"], file["setup"]) for file in listed] == [
        *((name, "failed", "basic") for name in causes),
        ("clip.mp4", "done", "basic"),
    ]
    assert "is empty" in listed[1]["error"]
    assert site.results("clip.mp4") == calm.results


def test_a_long_list_is_worked_off_to_its_end_and_nothing_else_is(site, monkeypatch):
    monkeypatch.setattr(local, "_FILES_AT_ONCE", 2)
    names = [f"absent {number}.mp4" for number in range(8)]
    for name in names:
        site.submit(site.folder / name)
    shares = []
    local.run_here(
        site.database, [1, 2, 3, 5, 6, 7, 8], None, 2, lambda standing: shares.append(standing.share)
    )
    assert site.states() == dict.fromkeys(names, "failed") | {names[3]: "queued"}
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_at_once_and_keeps_its_chunks(site, calm, stop):
    site.meddle()
    site.hold(1)
    command = ("run", calm.clip, *calm.options, "--jobs", "1")
    run = site.start(*command, lease_seconds=3600)
    child = site.holder(1)
    if stop == signal.SIGINT:
        os.killpg(run.pid, stop)  # As a terminal does.
        assert run.wait(60) == 130
        assert run.log.read_text().splitlines()[1:] == ["Stopped. Run the same command again to resume."]
        assert site.rows("SELECT DISTINCT state, failures FROM jobs") == [("ready", 0)]
    else:
        run.kill()
        wait_until(lambda: not is_alive(child.pid), what="the orphan to exit")
    site.release(1)
    site.cli(*command, lease_seconds=3600)
    assert site.analysed() == [0, 1, 1, 2]
    assert site.results("clip.mp4") == calm.results


def test_a_file_is_not_redone_when_renamed_and_odd_names_work(site):
    site.meddle()
    folder = site.folder / "-a & b [1] 100%"
    folder.mkdir()
    clip = loop_example(folder / "first.mp4", 2)
    site.cli("run", "--", folder.name)
    clip.rename(folder / os.fsdecode(b"caf\xe9 \x1b[31m.mp4"))
    again = site.cli("run", "--", folder.name)
    assert site.analysed() == [0]
    assert "caf\ufffd" in again.stdout
    assert "\x1b" not in again.stdout + site.cli("status").stdout


def test_a_file_that_changes_under_a_run_is_never_mixed(site, calm):
    site.meddle()
    site.hold(0)
    clip = shutil.copy(calm.clip, site.folder)
    run = site.start("run", clip, *calm.options, "--jobs", "1")
    site.holder(0)
    loop_example(clip, 9, title="edited")
    site.release(0)
    assert run.wait(60) == 1
    assert site.rows("SELECT error_code FROM sources") == [("file_changed",)]
    assert site.analysed() == [0]


def test_an_archive_may_be_moved_and_mounted_elsewhere_in_mid_run(site, calm):
    site.meddle()
    old, new = site.folder / "old", site.folder / "new"
    old.mkdir()
    shutil.copy(calm.clip, old)
    site.cli("submit", old, *calm.options, roots=f"/archive={old}")
    shutil.copytree(old, new, copy_function=shutil.copy)  # With new times, and so new stamps.
    shutil.rmtree(old)
    site.cli("run", new, *calm.options, "--jobs", "1", roots=f"/archive={new}")
    assert site.rows("SELECT location FROM sources") == [("/archive/clip.mp4",)]
    assert site.results("clip.mp4") == calm.results


def test_a_run_leaves_other_work_alone_and_shows_a_bar_on_a_terminal(site, calm):
    site.cli("submit", loop_example(site.folder / "other.mp4", 2))
    screen, terminal = pty.openpty()
    invocation = site.invocation(["run", calm.clip, "--jobs", "1"], {})
    invocation["env"] |= {"TERM": "xterm", "COLUMNS": "100"}
    shown = b""
    with subprocess.Popen(**invocation, stdout=terminal, stderr=terminal):
        os.close(terminal)
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as file:
            while data := file.read(4096):
                shown += data
    assert b"%, 0 of 1 file" in shown
    assert site.states() == {"other.mp4": "queued", "clip.mp4": "done"}


def test_a_crash_or_a_fault_in_lipline_fails_one_file(site):
    site.meddle(spoil={"crashes.mp4": "crash", "faulty.mp4": "bug"})
    clips = [
        loop_example(site.folder / f"{name}.mp4", 1, title=name) for name in ("crashes", "faulty", "good")
    ]
    done = site.cli("run", *clips, "--jobs", "1", status=1)
    # The pool and the keeper's round race to notice a death, and word it differently.
    causes = ("ended (Killed)", "crashed or was killed")
    assert any(f"5 attempts to analyse chunk 0; in the last, its process {c}" in done.stderr for c in causes)
    assert "in the last, ZeroDivisionError" in done.stderr
    assert done.stderr.count("Traceback") == 1
    assert site.states() == {"crashes.mp4": "failed", "faulty.mp4": "failed", "good.mp4": "done"}


def test_a_full_disk_is_a_clear_error_and_loses_nothing(site, calm):
    site.cli("submit", calm.clip, *calm.options)
    room = (site.folder / "lipline.db").stat().st_size
    full = subprocess.run(
        **site.invocation(["run", calm.clip, *calm.options, "--jobs", "1"], {}),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 1
    [_, line] = full.stderr.splitlines()
    assert "disk is full" in line
    assert site.rows("SELECT DISTINCT state, failures FROM jobs") == [("ready", 0)]


def test_a_process_that_the_database_stops_is_not_taken_for_a_crash(site, calm):
    site.meddle(spoil={calm.clip.name: "full disk"}, late_rounds=True)
    assert "disk is full" in site.cli("run", calm.clip, *calm.options, "--jobs", "1", status=1).stderr
    assert site.rows("SELECT DISTINCT state, failures FROM jobs") == [("ready", 0)]


def test_a_submission_that_fills_the_disk_hands_its_job_back(site, calm, monkeypatch):
    def fill_the_disk(attempt):
        raise DiskFullError("its disk is full")

    monkeypatch.setitem(BODIES, "plan", fill_the_disk)
    site.submit(calm.clip)
    with pytest.raises(DiskFullError):
        dispatch(site.database, [1])
    assert site.rows("SELECT state, failures FROM jobs") == [("ready", 0)]


def test_reaggregating_needs_no_video_and_removing_leaves_no_bytes(site):
    clip = loop_example(site.folder / "private-talk.mp4", 4)
    site.cli("run", clip)
    before = site.results(clip.name)
    [(evidence,)] = site.rows("SELECT evidence FROM chunks")
    clip.unlink()
    assert site.cli("reaggregate", "private-talk").stdout == "1 file reaggregated.\n"
    assert site.results(clip.name) == before

    site.rows("""UPDATE recipes SET models = json_set(models, '$.mouth', 'refitted') RETURNING id""")
    assert "LIPLINE_MODELS" in site.cli("reaggregate", "--all", status=1).stderr
    assert site.results(clip.name) == before

    traces = (b"private-talk", evidence[-200:-168])
    assert all(trace in (site.folder / "lipline.db").read_bytes() for trace in traces)
    site.cli("remove", "1")
    assert not any(trace in (site.folder / "lipline.db").read_bytes() for trace in traces)


def test_processes_that_cannot_take_a_job_end_the_run(site, calm):
    site.submit(calm.clip)
    with site.database.write() as session:
        session.execute(
            text("CREATE TRIGGER broken BEFORE UPDATE OF attempt ON jobs BEGIN SELECT RAISE(FAIL, 'x'); END")
        )
    assert "die before they take a job" in site.cli("run", calm.clip, "--jobs", "1", status=1).stderr
