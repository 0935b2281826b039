import pytest

from lipline.db.database import open_database
from support.timelines import command_line


@pytest.fixture
def lipline(database, database_url):
    """The command line, on each kind of database."""
    return command_line(database_url)


@pytest.fixture
def local(tmp_path):
    """A SQLite database and the command line on it, for what does not depend on the kind."""
    database = open_database(str(tmp_path / "local.db"))
    yield database, command_line(str(tmp_path / "local.db"))
    database.close()
