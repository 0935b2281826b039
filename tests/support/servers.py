"""Fixtures that start Redis, PostgreSQL and S3 on loopback, once for each test process that needs them."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest


def wait_until(condition, seconds=30, what="a condition", every=0.03):
    """Return the first true value of ``condition()``, or fail."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(every)
    return value


def family_cpu(pid):
    """Return the CPU seconds of a process and of all that it started."""
    parent = psutil.Process(pid)
    seconds = 0.0
    for process in (*parent.children(recursive=True), parent):
        with suppress(psutil.NoSuchProcess):  # Its time has gone to its parent's count.
            seconds += sum(process.cpu_times()[:4])
    return seconds


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """A child process that listens on a loopback port, which it keeps when it is started again."""

    stop_signal = signal.SIGKILL
    user = None

    def __init__(self):
        self.port = free_port()
        self.process = None

    def command(self):
        raise NotImplementedError

    def answers(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self):
        self.process = subprocess.Popen(
            self.command(), user=self.user, cwd="/", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        wait_until(lambda: self.process.poll() is not None or self.answers(), 60, type(self).__name__)
        assert self.process.poll() is None, f"{self.command()} did not start"

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    @contextmanager
    def running(self):
        self.start()
        try:
            yield self
        finally:
            self.stop()

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()


class Redis(Server):
    """A Redis that keeps nothing on disk."""

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def client(self):
        import redis

        return redis.Redis.from_url(self.url)


class FakeRedis(Redis):
    """fakeredis, serving over TCP so that real workers can reach it."""

    def command(self):
        serve = f"import fakeredis; fakeredis.TcpFakeServer(('127.0.0.1', {self.port})).serve_forever()"
        return [sys.executable, "-c", serve]


class Postgres(Server):
    """A PostgreSQL cluster in ``folder``. It refuses to run as root, so root runs it as nobody."""

    stop_signal = signal.SIGQUIT  # An immediate stop: the next start goes through crash recovery.
    user = "nobody" if getpass.getuser() == "root" else None

    def __init__(self, folder, *, durable=False):
        super().__init__()
        self.folder, self.durable = folder, durable
        if self.user:
            shutil.chown(folder, self.user)
        initdb = [self.programs() / "initdb", "-D", folder, "-U", "lipline", "-A", "trust", "-E", "UTF8"]
        subprocess.run(
            [*initdb, "--no-locale", "--no-sync"], user=self.user, cwd="/", check=True, capture_output=True
        )

    @staticmethod
    def programs():
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        return found and Path(found).resolve().parent

    def command(self):
        options = ["-p", str(self.port), "-h", "127.0.0.1", "-k", "", "-c", f"fsync={self.durable}"]
        return [self.programs() / "postgres", "-D", self.folder, *options]

    def url(self, name):
        return f"postgresql://lipline@127.0.0.1:{self.port}/{name}"

    def connect(self):
        import psycopg

        return psycopg.connect(self.url("postgres"), autocommit=True)

    def answers(self):
        import psycopg

        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True

    @contextmanager
    def database(self):
        """Give the URL of a new, empty database."""
        name = f"test_{uuid.uuid4().hex}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        yield self.url(name)
        with self.connect() as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class S3(Server):
    """moto's S3 server."""

    def command(self):
        return [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]

    @property
    def environment(self):
        """What points a client here, and keeps it from looking for credentials anywhere else."""
        return {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }


@contextmanager
def running_postgres(*, durable=False):
    # Not under pytest's own folder, which other users may not enter.
    with (
        tempfile.TemporaryDirectory(prefix="lipline-postgres-") as folder,
        Postgres(folder, durable=durable).running() as server,
    ):
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    pytest.importorskip("psycopg", reason="needs the postgres extra")
    if not Postgres.programs():
        pytest.skip("needs PostgreSQL's server programs")
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """A new, empty PostgreSQL database."""
    with postgres_server.database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """A new, empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'lipline.db'}"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def database(database_url):
    """An open, migrated database of each kind."""
    from lipline.db.database import open_database

    opened = open_database(database_url)
    yield opened
    opened.close()


@pytest.fixture
def redis_server():
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server")
    with Redis().running() as server:
        yield server


@pytest.fixture
def fake_redis_server():
    with FakeRedis().running() as server:
        yield server


@pytest.fixture(scope="session")
def s3_server():
    pytest.importorskip("s3fs", reason="needs the remote extra")
    pytest.importorskip("moto", reason="needs moto's S3 server")
    with S3().running() as server:
        yield server
