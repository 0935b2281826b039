"""The register of workers: who is alive, with how many processes and which models."""

from collections.abc import Collection

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from lipline.db.jobs import Owner
from lipline.db.models import ANY_TOOLKIT, Job, Recipe, Run, State, Worker
from lipline.db.sql import Now

_KEPT_SECONDS = 24 * 3600


def announce(
    session: Session, owner: Owner, processes: int, toolkits: Collection[str], version: str, seconds: float
) -> None:
    """Say that a worker may be counted on for ``seconds`` more."""
    worker = session.get(Worker, (owner.host, owner.pid))
    if worker is None:
        session.execute(delete(Worker).where(Worker.alive_until < Now() - _KEPT_SECONDS))
        worker = Worker(host=owner.host, pid=owner.pid, started_at=Now())
        session.add(worker)
    worker.processes, worker.toolkits, worker.code_version = processes, sorted(toolkits), version
    worker.alive_until = Now() + seconds


def live_workers(session: Session) -> list[Worker]:
    return list(session.scalars(select(Worker).where(Worker.alive_until > Now()).order_by(Worker.started_at)))


def live_processes(session: Session) -> int:
    return session.scalar(select(func.sum(Worker.processes)).where(Worker.alive_until > Now())) or 0


def unequipped_runs(session: Session, grace_seconds: float, limit: int) -> list[tuple[int, Recipe]]:
    """Return runs that wait for models which no worker has had in the last ``grace_seconds``."""
    recent = session.scalars(select(Worker.toolkits).where(Worker.alive_until > Now() - grace_seconds))
    offered = {toolkit for toolkits in recent for toolkit in toolkits}
    recipes = {r.id: r for r in session.scalars(select(Recipe).where(Recipe.toolkit.not_in(offered)))}
    if not recipes:
        return []
    waiting = select(Run.id, Run.recipe_id).where(
        Run.state == State.QUEUED,
        Run.recipe_id.in_(recipes),
        exists().where(Job.run_id == Run.id, Job.toolkit != ANY_TOOLKIT),
    )
    return [(run_id, recipes[recipe_id]) for run_id, recipe_id in session.execute(waiting.limit(limit))]
