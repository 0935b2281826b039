import pytest
from starlette.testclient import TestClient

from lipline.db.database import open_database
from lipline.web.access import Access
from lipline.web.app import make_app
from support.timelines import command_line


@pytest.fixture
def archive(tmp_path):
    """A SQLite archive, for what does not depend on the database."""
    database = open_database(str(tmp_path / "archive.db"))
    yield database
    database.close()


@pytest.fixture
def lipline(archive):
    return command_line(str(archive))


@pytest.fixture(scope="session")
def app():
    return make_app(None, Access())


@pytest.fixture
def client_of(app):
    """Making an app takes longer than most tests, so one is pointed at each test's database."""

    def client_of(database):
        app.state.database = database
        return TestClient(app, base_url="http://127.0.0.1:8750")

    return client_of


@pytest.fixture
def client(client_of, archive):
    return client_of(archive)
