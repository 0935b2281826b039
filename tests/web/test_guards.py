import os
import re
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from starlette.testclient import TestClient

import lipline.web
from lipline.web.access import Access
from lipline.web.app import make_app
from lipline.web.server import listen
from support.review import TOKEN
from support.timelines import debate, publish


@pytest.fixture
def guarded(archive):
    """The app as it would be on a network, but reached within this process."""
    publish(archive, "debate.mp4", debate())
    app = make_app(archive, Access("0.0.0.0", TOKEN, ["Review.example"]))
    return TestClient(app, base_url="http://review.example")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--host", "::"], "needs a token"),
        (["--host", ""], "needs a token"),
        (["--allow-host", "review.example"], "needs a token"),
        (["--host", "0.0.0.0", "--token", "short"], "16 or more"),
        (["--host", "0.0.0.0", "--token", ""], "16 or more"),
    ],
)
def test_serving_to_a_network_without_a_good_token_is_refused(lipline, monkeypatch, options, cause):
    monkeypatch.delenv("LIPLINE_TOKEN", raising=False)
    monkeypatch.setattr("lipline.web.server.listen", lambda *_: pytest.fail("it went on to listen"))
    assert cause in lipline("serve", *options, status=1).output


def test_a_port_in_use_is_named(lipline):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: address already in use" in lipline("serve", "--port", port, status=1).output


def test_serve_listens_on_loopback_and_stops_quietly(archive):
    command = [sys.executable, "-m", "lipline.cli", "serve", "--port", "0"]
    environment = os.environ | {"LIPLINE_DB": str(archive), "LIPLINE_TOKEN": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
                assert b"<title>lipline" in page.read()
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.communicate(timeout=30)[0] == ""


def test_every_route_of_the_api_needs_the_token(guarded):
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    paths = guarded.get("/api/openapi.json", headers=bearer).json()["paths"]
    assert len(paths) > 20
    for path, methods in paths.items():
        for method in methods:
            for headers in ({}, {"Authorization": f"Bearer {TOKEN}x"}, {"Cookie": "lipline_pass="}):
                url = re.sub(r"{\w+}", "1", path)
                assert guarded.request(method, url, headers=headers, json={"token": ""}).status_code == 401
    assert guarded.get("/api/recordings/1", headers=bearer).status_code == 200


def test_a_browser_trades_the_token_for_a_cookie(guarded):
    assert guarded.get("/recordings/1").status_code == 200
    cookie = guarded.post("/api/session", json={"token": TOKEN}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and TOKEN not in cookie
    assert guarded.get("/api/recordings/1").status_code == 200


def test_only_the_server_s_own_names_are_answered(client, guarded):
    def answers(server, host):
        return server.get("/", headers={"Host": host}).status_code == 200

    assert all(answers(client, host) for host in ("localhost:8750", "LOCALHOST", "127.0.0.1:9", "[::1]:8750"))
    strangers = ("other.example", "localhost.example", "127.0.0.1.example", "a.example@localhost", "[", "")
    assert not any(answers(server, host) for host in strangers for server in (client, guarded))
    for host in ("review.example:443", "192.0.2.7:8750"):
        assert answers(guarded, host) and not answers(client, host)


def test_changes_from_other_pages_are_refused(archive, client):
    publish(archive, "debate.mp4", debate())

    def name(**headers):
        return client.post("/api/people/1/name", json={"name": "Chair"}, headers=headers).status_code

    for origin in ("http://other.example", "http://127.0.0.1:9999", "http://127.0.0.1:8750.example", "null"):
        assert name(Origin=origin) == 403
    assert name(**{"Sec-Fetch-Site": "same-site"}) == 403
    assert client.get("/api/history").json() == []
    assert name(Origin="http://127.0.0.1:8750") == 200


def test_a_huge_request_is_refused_unread(client):
    assert client.post("/api/people/1/name", json={"name": "a" * 2**20}).status_code == 413
    assert client.post("/api/undo", content=iter([b"{}"])).status_code == 413


def test_other_sites_can_neither_frame_nor_embed_an_answer(client):
    for path in ("/", "/static/js/main.js", "/api/files", "/api/recordings/1/file"):
        headers = client.get(path).headers
        assert "default-src 'self'" in headers["content-security-policy"]
        assert "frame-ancestors 'none'" in headers["content-security-policy"]
        assert headers["cross-origin-resource-policy"] == "same-origin"


def test_no_script_makes_markup_from_text():
    scripts = list(Path(lipline.web.__file__).parent.glob("static/js/**/*.js"))
    assert scripts
    assert [path.name for path in scripts if re.search(r"(inner|outer|Adjacent)HTML", path.read_text())] == []
