"""Driving the ledger by hand, with made-up files and results, as workers would."""

from sqlalchemy import text

from lipline.core.media.info import MediaInfo
from lipline.core.results import ChunkResult, WindowScore
from lipline.core.span import Span
from lipline.db import jobs, runs
from lipline.db.errors import LeaseLostError
from lipline.db.jobs import Claimer, Owner, Scope
from lipline.db.models import JobKind, Source
from lipline.db.recipes import ensure_recipe, toolkit_of
from lipline.db.sources import Entry, register
from lipline.db.status import all_file_statuses
from support.timelines import debate

MODELS = {"speech": "made up"}
TOOLKIT = toolkit_of("basic", MODELS)
CHUNK_MS = 20_000


class Ledger:
    """A file's stamp stands for its content, and its size for its number of chunks."""

    def __init__(self, database):
        self.database = database

    def do(self, step, *args, **kwargs):
        with self.database.write() as session:
            return step(session, *args, **kwargs)

    def submit(self, name, content=None, chunks=3, *, method="sync", priority=0, **labels):
        entry = Entry(f"/archive/{name}", name, chunks, content or name, **labels)

        def store(session):
            recipe = ensure_recipe(session, {"method": method}, "basic", MODELS)
            return register(session, [entry], recipe.id, priority=priority, retry_failed=False)[0].id

        return self.database.insisting(store)

    def claim(self, *, owner=None, lease=60, **scope):
        claimer = Claimer(Scope(**{"toolkits": [TOOLKIT], **scope}), owner or Owner("elsewhere", 1), lease)
        return self.do(claimer.claim)

    def finish(self, claim, timeline=None):
        self.do(finish, claim, timeline)

    def work(self, jobs=None):
        """Do so many jobs, or all, and return their claims."""
        done = []
        while len(done) != jobs and (claim := self.claim()):
            self.finish(claim)
            done.append(claim)
        return done

    def fail(self, error):
        self.do(runs.fail_job, self.claim(), error)

    def statuses(self):
        return {status.name: status for status in all_file_statuses(self.database)}

    def states(self):
        return {name: status.state for name, status in self.statuses().items()}

    def count(self, table):
        return self.do(lambda session: session.scalar(text(f"SELECT count(*) FROM {table}")))

    def ready(self):
        return self.do(jobs.count_next, Scope([TOOLKIT]), 10**6).total()


def finish(session, claim, timeline=None):
    if claim.kind == JobKind.PLAN:
        if (source := session.get(Source, claim.source_id)) is None:
            raise LeaseLostError("removed")
        session.expunge(source)  # It was read before the lock.
        info = MediaInfo(source.size * CHUNK_MS)
        runs.finish_plan(
            session, claim, runs.Plan(source.size, source.stamp, source.stamp, info, source.size)
        )
    elif claim.kind == JobKind.ANALYSE:
        span = Span(claim.chunk_index * CHUNK_MS, (claim.chunk_index + 1) * CHUNK_MS)
        window = WindowScore(Span(span.start_ms, span.start_ms + 2000), 0, 0.5, 0.1, (1.0,), 0, claim.attempt)
        runs.finish_chunk(session, claim, span, ChunkResult([window], b"evidence", []))
    else:
        runs.finish_run(session, claim, timeline or debate())
