"""The commands of operation, run in this process on made-up files."""

import json
import re

import pytest
import yaml
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import text

from lipline.cli.main import main
from lipline.core.errors import StorageUnavailableError, UnreadableMediaError
from lipline.db import jobs
from lipline.db.database import open_database
from lipline.db.models import Recipe
from lipline.db.sources import Labels
from support import EXAMPLE, ROOT
from support.ledger import Ledger
from support.servers import free_port


@pytest.fixture
def cli(database_url):
    def invoke(*args, status=0, **settings):
        environment = {"LIPLINE_DB": database_url, "LIPLINE_BROKER": None, "LIPLINE_SETUP": "basic"}
        environment |= {f"LIPLINE_{name.upper()}": value for name, value in settings.items()}
        result = CliRunner().invoke(main, list(map(str, args)), env=environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def mixed(ledger):
    """A file in each state but cancelled."""
    ledger.submit("done.mp4", labels=Labels("TAPE-7"))
    ledger.work()
    for name, error in (
        ("junk.mp4", UnreadableMediaError("junk")),
        ("far.mp4", StorageUnavailableError("away")),
    ):
        ledger.submit(name)
        ledger.fail(error)
    ledger.submit("running.mp4")
    ledger.work(2)
    ledger.claim()
    ledger.submit("queued.mp4")
    return ledger


def names(result):
    return [file["name"] for file in json.loads(result.stdout)]


def test_status_of_an_empty_archive_is_an_empty_list(cli):
    assert json.loads(cli("status", "--json").stdout) == []


def test_status_answers_for_all_for_a_state_and_for_one(cli, mixed, monkeypatch):
    monkeypatch.setattr("lipline.db.status.PAGE_ROWS", 2)
    listed = json.loads(cli("status", "--json").stdout)
    assert [file["state"] for file in listed] == ["done", "failed", "failed", "running", "queued"]
    assert [file["error_passing"] for file in listed] == [None, False, True, None, None]
    assert listed[3]["progress"] == pytest.approx(1 / 3)
    assert names(cli("status", "--json", "--state", "Running")) == ["running.mp4"]
    for name in ("1", "TAPE-7", "done", "done.mp4", "/archive/done.mp4"):
        assert names(cli("status", name, "--json")) == ["done.mp4"]
    assert "1 queued, 1 running, 1 done, 2 failed" in cli("status").stdout
    assert "nothing" in cli("status", "nothing", status=1).stderr


def test_cancel_and_retry_act_on_what_is_chosen(cli, mixed):
    cli("cancel", status=2)
    assert cli("cancel", "--all").stdout == "2 files cancelled.\n"
    assert cli("retry", "--code", "storage_unavailable").stdout == "1 file queued again.\n"
    assert cli("retry", "running", "done").stdout == "1 file queued again.\n"
    assert list(mixed.states().values()) == ["done", "failed", "queued", "queued", "cancelled"]


def test_finished_pages_by_cursor(cli, mixed):
    first = json.loads(cli("finished", "--limit", "2").stdout)
    assert [file["name"] for file in first] == ["done.mp4", "junk.mp4"]
    assert names(cli("finished", "--after", first[-1]["cursor"])) == ["far.mp4"]


def test_remove_refuses_a_name_that_fits_two_files(cli, ledger):
    for name in ("a.mp4", "a.mov"):
        ledger.submit(name)
    assert "id:1 or id:2" in cli("remove", "a", status=1).stderr
    cli("remove", "id:2")
    assert list(ledger.states()) == ["a.mp4"]


def test_a_stale_path_can_be_dropped_but_not_a_recordings_last(cli, ledger):
    ledger.submit("old.mp4", "talk", labels=Labels("TAPE-7"))
    ledger.work()
    cli("name", "old:speaker_1", "Ada")
    assert "only path" in cli("remove", "--path-only", "old", status=1).stderr
    ledger.submit("new.mp4", "talk")
    ledger.work()
    assert cli("remove", "--path-only", "old").stdout == "Removed /archive/old.mp4\n"
    assert ledger.states() == {"new.mp4": "done"}
    turn = json.loads(cli("turns", "TAPE-7", "--json").stdout)[0]
    assert (turn["recording"], turn["speaker"]) == ("new.mp4", "Ada")


def test_dropping_a_path_leaves_the_work_that_its_copy_waits_for(cli, ledger):
    for name in ("old.mp4", "new.mp4"):
        ledger.submit(name, "talk", priority=1 if name == "new.mp4" else 0)
        ledger.work(1)
    cli("remove", "--path-only", "old")
    ledger.work()
    assert ledger.states() == {"new.mp4": "done"}


@pytest.mark.parametrize("options", [(), ("--path-only",)])
def test_a_mistyped_path_can_be_removed(cli, ledger, tmp_path, options):
    cli("submit", tmp_path / "debat.mp4", status=1)
    assert ledger.states() == {"debat.mp4": "failed"}
    cli("remove", *options, tmp_path / "debat.mp4")
    assert ledger.states() == {}


def test_the_basic_set_up_is_explained_and_a_wrong_model_folder_named(cli, tmp_path, monkeypatch):
    assert "could not be had" not in cli("submit", EXAMPLE).stderr
    monkeypatch.setattr("lipline.workers.toolkits.choose_setup", lambda wanted: "basic")
    monkeypatch.setattr("lipline.workers.toolkits.describe_models", lambda setup: {})
    line = cli("submit", EXAMPLE, setup="auto", models=str(tmp_path / "modles")).stderr.splitlines()[0]
    assert "face models could not be had; see docs/models.md" in line
    assert "modles', which is not a folder" in line
    assert "not a folder" not in cli("submit", EXAMPLE, models=str(tmp_path)).stderr
    monkeypatch.setattr("lipline.core.analysis.warm_up", lambda setup: None)
    assert "which is not a folder" in cli("doctor", models=str(EXAMPLE)).stdout


def test_a_broker_without_a_scheme_is_told_from_none(cli):
    assert "is not set" in cli("doctor").stdout
    report = cli("doctor", broker=f":hunter2@127.0.0.1:{free_port()}", status=1).stdout
    assert "must start with redis://" in report and "hunter2" not in report


def test_doctor_tries_the_first_recordings_of_folders_and_patterns(cli, tmp_path):
    (tapes := tmp_path / "tapes").mkdir()
    assert "holds no recordings" in cli("doctor", tapes, status=1).stdout
    for number in range(12):
        (tapes / f"{number}.mp4").symlink_to(EXAMPLE)
    report = cli("doctor", tapes, tapes / "9*.mp4").stdout
    assert report.count(", 20.0 s") == 11 and "only its first 10" in report


def test_metrics_parse_and_count(cli, mixed):
    families = text_string_to_metric_families(cli("metrics").stdout)
    samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert samples["lipline_files", "failed"] == 2
    assert samples["lipline_failed_files", "unreadable_media"] == 1
    assert samples["lipline_jobs", "ready"] == 2


def test_doctor_names_each_part_that_is_wrong(cli, tmp_path):
    broker = f"redis://:hunter2@127.0.0.1:{free_port()}"
    report = cli("doctor", EXAMPLE.parent, tmp_path / "absent.mp4", broker=broker, status=1).stdout
    assert [line.split()[:2] for line in report.splitlines()] == [
        ["ok", "database"],
        ["ok", "workers"],
        ["FAILED", "broker"],
        ["ok", "models"],
        ["ok", "media"],
        ["FAILED", "media"],
    ]
    assert "hunter2" not in report


def test_options_reach_the_recipe_and_a_manifest_the_recording(cli, ledger, tmp_path):
    (manifest := tmp_path / "list.csv").write_text(f"path,id,tags\n{EXAMPLE},007,news\n")
    options = ("--window", "1.2", "--hop", "0.4", "--chunk", "10", "--speakers", "2", "--audio-track", "1")
    [file] = json.loads(
        cli("submit", "--manifest", manifest, "--tag", "tv", *options, "--json", templates="0").stdout
    )
    assert (file["external_id"], file["duration_ms"], ledger.count("tags"), ledger.ready()) == (
        "007",
        20_000,
        2,
        0,
    )
    stored = ledger.do(lambda session: session.get_one(Recipe, 1).settings)
    chosen = {
        "window_ms": 1200,
        "hop_ms": 400,
        "chunk_ms": 10_000,
        "speakers": 2,
        "audio_track": 1,
        "templates": False,
    }
    assert stored.items() >= chosen.items()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--method", "paper", "--mouth", "630,0,40,40"), "outside the 640×360 picture"),
        (("--audio-track", "3"), "track"),
        (("--hop", "5"), "the hop must be"),
    ],
)
def test_options_that_cannot_work_are_refused_at_submission(cli, options, cause):
    assert cause in cli("submit", EXAMPLE, *options, status=1).stderr


def test_kedas_query_counts_the_backlog_and_an_outage_as_one(postgres_url):
    scaler = next(yaml.safe_load_all((ROOT / "deploy/kubernetes/scaling.yaml").read_text()))
    query = text(scaler["spec"]["triggers"][0]["metadata"]["query"])
    ledger = Ledger(open_database(postgres_url))
    assert ledger.do(lambda session: session.scalar(query)) == 0
    ledger.submit("a", chunks=9)
    ledger.work(1)
    ledger.claim()
    for _ in range(3):
        ledger.do(jobs.postpone, ledger.claim(), "away", 60)
    assert ledger.do(lambda session: session.scalar(query)) == 6 + 1


def test_deployments_run_commands_that_exist_and_publish_no_database():
    compose = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert not {"ports"} & {*compose["postgres"], *compose["redis"]}
    assert compose["postgres"]["environment"]["POSTGRES_PASSWORD"].startswith("${POSTGRES_PASSWORD:?")
    commands = [service["command"] for service in compose.values() if service["image"] == "lipline"]
    for name in ("worker", "metrics"):
        manifest = yaml.safe_load((ROOT / f"deploy/kubernetes/{name}.yaml").read_text())
        commands.append(manifest["spec"]["template"]["spec"]["containers"][0]["args"])
    for name, *args in commands:
        main.commands[name].make_context(name, [re.sub(r"\$\{\w+:-(.*)\}", r"\1", arg) for arg in args])
