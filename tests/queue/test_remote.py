"""Recordings on an S3 server and a web server, both on loopback."""

import base64
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lipline.core.errors import LiplineError, StorageUnavailableError
from lipline.core.media.decoding import Decoding
from lipline.core.media.probe import probe
from lipline.core.span import Span
from lipline.workers.storage import open_location, stat_location
from support.media import loop_example
from support.servers import free_port

fsspec = pytest.importorskip("fsspec", reason="needs the remote extra")


class Files(BaseHTTPRequestHandler):
    """Serves ``server.content`` under any name, by ranges."""

    def do_HEAD(self):
        server = self.server
        login = base64.b64decode(self.headers.get("Authorization", "Basic ")[6:]).decode()
        if status := server.status or (server.secret not in login + self.path and 403):
            return self.send_error(status)
        asked = server.has_ranges and re.match(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        body = server.content[int(asked[1]) : int(asked[2]) + 1] if asked else server.content
        self.send_response(206 if asked else 200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return body

    def do_GET(self):
        if body := self.do_HEAD():
            self.server.sent += len(body)
            with suppress(OSError):
                self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.content, server.status, server.secret, server.has_ranges, server.sent = (
            bytes(3 << 20),
            0,
            "",
            True,
            0,
        )
        server.url = f"http://127.0.0.1:{server.server_port}/clip.mp4"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def bucket(s3_server, monkeypatch, tmp_path):
    """An empty bucket, which this process and those that it starts can reach."""
    for name, value in (s3_server.environment | {"no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    files, name = fsspec.filesystem("s3"), tmp_path.name.replace("_", "-").lower()
    files.mkdir(name)
    return files, f"s3://{name}"


def test_a_chunk_fetches_only_its_part_of_a_file(web, tmp_path):
    web.content = loop_example(tmp_path / "long.mp4", 1200).read_bytes()
    with open_location(web.url) as file:
        info = probe(file)
    web.sent = 0
    span = Span(600_000, 602_000)
    with open_location(web.url) as file, Decoding(file, info, pictures=span, sound=span) as decoding:
        assert len(list(decoding.pictures())) == 50
    assert web.sent < len(web.content) / 4


@pytest.mark.parametrize(
    ("status", "code"),
    [
        (404, "missing_file"),
        (403, "missing_file"),
        (429, "storage_unavailable"),
        (503, "storage_unavailable"),
    ],
)
def test_a_servers_answers_are_told_apart(web, status, code):
    web.status = status
    with pytest.raises(LiplineError) as caught:
        stat_location(web.url)
    assert caught.value.code == code


def test_a_server_that_is_down_is_an_outage_and_not_a_missing_file(web):
    with pytest.raises(StorageUnavailableError):
        stat_location(f"http://127.0.0.1:{free_port()}/clip.mp4")


def test_a_failed_read_is_raised_even_if_the_reader_swallows_it(web):
    with pytest.raises(StorageUnavailableError), open_location(web.url) as file:
        web.status = 502
        with suppress(Exception):
            file.read(10)


def test_a_server_without_ranges_is_refused(web):
    web.has_ranges = False
    with pytest.raises(LiplineError, match="ranges"), open_location(web.url) as file:
        file.seek(2 << 20)
        file.read(10)


def test_a_secret_in_a_url_serves_a_run_and_is_never_stored(web, site, calm):
    web.content, web.secret = calm.clip.read_bytes(), "hunter2"
    login = web.url.replace("//", "//me:hunter2@")
    refused = site.cli("submit", f"{web.url}?token=hunter2", status=1)
    assert "never stored" in refused.stderr
    mapped = site.cli("submit", web.url, *calm.options, roots=f"{web.url[:-9]}={login[:-9]}")
    done = site.cli("run", f"{web.url}?token=hunter2", *calm.options, "--jobs", "1")
    assert site.rows("SELECT state FROM sources ORDER BY id") == [("done",), ("done",)]
    assert "hunter2" not in refused.stderr + mapped.stderr + done.stdout + done.stderr
    assert b"hunter2" not in (site.folder / "lipline.db").read_bytes()


def test_a_prefix_on_s3_gives_the_turns_of_the_local_file(bucket, site, calm):
    files, root = bucket
    files.pipe({f"{root}/1998/{name}": b"x" for name in ("notes.txt", ".trash/old.mp4")})
    files.put(str(calm.clip), f"{root}/1998/clip.mp4")
    site.cli("run", f"{root}/1998", *calm.options, "--jobs", "1")
    assert site.states() == {"clip.mp4": "done"}
    assert site.results("clip.mp4") == calm.results
    assert "0 files submitted; 1 known" in site.cli("submit", f"{root}/*/*.mp4", *calm.options).stderr


def test_an_object_that_is_replaced_while_it_is_read_is_noticed(bucket):
    files, root = bucket
    files.pipe(f"{root}/a.mp4", bytes(3 << 20))
    with pytest.raises(LiplineError) as caught, open_location(f"{root}/a.mp4") as file:
        file.read(10)
        files.pipe(f"{root}/a.mp4", b"\1" * (3 << 20))
        file.seek(2 << 20)
        file.read(10)
    assert caught.value.code == "file_changed"


def test_s3_tells_a_missing_object_from_an_outage(bucket, s3_server):
    _, root = bucket
    with pytest.raises(LiplineError, match="no such file"):
        stat_location(f"{root}/absent.mp4")
    with s3_server.stopped(), pytest.raises(StorageUnavailableError):
        stat_location(f"{root}/absent.mp4")
