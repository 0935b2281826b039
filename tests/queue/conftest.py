from types import SimpleNamespace

import pytest

from lipline.core.settings import Settings
from support.ledger import Ledger
from support.media import loop_example
from support.site import Site


@pytest.fixture
def site(tmp_path):
    """A site on SQLite, with no broker."""
    site = Site(tmp_path)
    yield site
    site.close()
    print(site.logs())


@pytest.fixture
def cluster(tmp_path, postgres_url, redis_server):
    """A site on PostgreSQL and Redis, whose processes can be meddled with."""
    site = Site(tmp_path, postgres_url)
    site.environment["LIPLINE_BROKER"] = redis_server.url
    site.meddle()
    yield site
    site.close()
    print(site.logs())


@pytest.fixture(scope="session")
def calm(tmp_path_factory):
    """A clip of three chunks, the arguments that cut it so, and what an undisturbed `run` makes of it."""
    site = Site(tmp_path_factory.mktemp("calm"))
    clip = loop_example(site.folder / "clip.mp4", 9)
    options = ("--chunk", "3")
    output = site.cli("run", clip, *options, "--jobs", "1")
    turns, windows = results = site.results(clip.name)
    assert len({turn[2] for turn in turns}) == 2
    assert [window[0] for window in windows] == sorted(2 * list(range(0, 8000, 1000)))
    site.close()
    return SimpleNamespace(
        clip=clip, options=options, settings=Settings(chunk_ms=3000), results=results, output=output
    )


@pytest.fixture
def ledger(database):
    return Ledger(database)
