"""`submit` and `worker` on a calm day."""

import json
import ssl

import pytest

from lipline.core.errors import LiplineError
from lipline.core.models import describe_models
from lipline.db.recipes import ensure_recipe
from lipline.workers.broker import Broker
from support.media import loop_example
from support.servers import free_port


def test_a_worker_on_fakeredis_and_sqlite_gives_the_turns_of_a_run(site, calm, fake_redis_server):
    site.environment["LIPLINE_BROKER"] = fake_redis_server.url
    alive = site.folder / "alive"
    site.start("worker", "--jobs", "1", "--heartbeat-file", alive)
    done = site.cli("submit", calm.clip, "absent.mp4", *calm.options, "--wait", "--json", status=1)
    listed = [(file["id"], file["state"], file["error_code"]) for file in json.loads(done.stdout)]
    assert listed == [(1, "done", None), (2, "failed", "missing_file")]
    assert site.results("clip.mp4") == calm.results
    assert alive.exists()


def test_an_urgent_file_overtakes_a_backlog_that_redis_never_holds(cluster, calm, redis_server):
    cluster.hold(0)
    cluster.submit(loop_example(cluster.folder / "long.mp4", 300), calm.settings)
    cluster.start("worker", "--jobs", "1")
    cluster.holder(0)
    cluster.cli("submit", calm.clip, *calm.options, "--priority", "5")
    redis = redis_server.client()
    assert sum(map(redis.llen, redis.keys("lipline.*"))) <= 2
    cluster.hold(3)
    cluster.release(0)
    cluster.holder(3)
    assert cluster.states() == {"long.mp4": "queued", "clip.mp4": "done"}
    assert cluster.analysed() == [0, 0, 1, 1, 2, 2, 3]

    shown = cluster.cli("status").stdout
    assert "1 live" in shown
    assert " left" in shown


def test_work_for_models_that_no_worker_has_fails_with_that_reason(cluster, calm):
    with cluster.database.write() as session:
        ensure_recipe(session, {}, "full", describe_models("basic") | {"face recognition": "elsewhere"})
    cluster.start("worker", "--jobs", "1")
    nowhere = cluster.folder / "no models"
    cluster.environment["HF_HUB_OFFLINE"] = "1"
    done = cluster.cli("submit", calm.clip, "--wait", status=1, setup="auto", models=nowhere)
    assert "Set-up: full" in done.stderr
    assert "no live worker has the models of the full set-up" in done.stderr


@pytest.mark.parametrize("form", [":hun/ter2@{}", ":hun#ter2@{}/0", "me:a@ter2@{}", "{}/0?password=ter2"])
def test_an_awkward_broker_password_is_never_shown(form):
    with pytest.raises(LiplineError) as caught:
        Broker("redis://" + form.format(f"127.0.0.1:{free_port()}")).check()
    assert "ter2" not in str(caught.value)
    assert "hun" not in str(caught.value)


@pytest.mark.parametrize(
    "setting", ["CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"]
)
def test_another_programs_broker_is_not_used(setting, monkeypatch):
    monkeypatch.setenv(setting, "redis://127.0.0.1:1/0")
    app = Broker("redis://127.0.0.1:2/0").app
    assert [app.connection_for_read().port, app.connection_for_write().port] == [2, 2]


def test_a_broker_over_tls_must_prove_who_it_is():
    connection = Broker(f"rediss://127.0.0.1:{free_port()}/0").app.connection_for_write()
    assert connection.ssl["ssl_cert_reqs"] == ssl.CERT_REQUIRED


def test_a_broker_that_is_down_loses_nothing_and_shows_no_password(site, calm):
    done = site.cli("submit", calm.clip, broker=f"redis://:hunter2@127.0.0.1:{free_port()}/0")
    assert "The work is queued" in done.stderr
    assert "hunter2" not in done.stderr
    assert site.states() == {"clip.mp4": "queued"}
