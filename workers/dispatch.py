"""Getting submitted work under way."""

import os
import time
from collections.abc import Collection
from contextlib import closing

from sqlalchemy import select

from lipline.db import jobs
from lipline.db.database import Database
from lipline.db.jobs import Scope
from lipline.db.models import Recipe
from lipline.workers.limits import Timing

MOST_PROBED_AT_ONCE = 20
_PROBING_SECONDS = 10.0


def dispatch(database: Database, source_ids: Collection[int] = ()) -> None:
    """Wake the workers, having first planned the sources here if they are few, so that bad ones fail now.

    ``BrokerUnavailableError`` loses nothing: workers find the jobs in the ledger on their next round.
    """
    if 0 < len(source_ids) <= MOST_PROBED_AT_ONCE:
        _plan_here(database, source_ids)
    if os.environ.get("LIPLINE_BROKER"):
        from lipline.workers.broker import Broker

        with database.read() as session:
            toolkits = set(session.scalars(select(Recipe.toolkit)))
        with closing(Broker()) as broker:
            broker.top_up(database, toolkits)


def _plan_here(database: Database, source_ids: Collection[int]) -> None:
    from lipline.workers.runner import Runner

    scope = Scope(source_ids=source_ids, plans_only=True)
    runner = Runner(database, scope, Timing.from_environment())
    # Files that are slow to probe, and any that a worker took and is slow with, are left to the workers.
    deadline = time.monotonic() + _PROBING_SECONDS
    while time.monotonic() < deadline:
        if not runner.run_next():
            with database.read() as session:
                if not jobs.any_at_hand(session, scope):
                    return
            time.sleep(0.05)
