"""The job ledger: claims, leases, and the fence that keeps a job's results from being stored twice.

The caller owns the transaction in all of these.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, bindparam, cast, delete, func, or_, select, update
from sqlalchemy.orm import Session

from lipline.db.errors import LeaseLostError
from lipline.db.models import ANY_TOOLKIT, Job, JobState, Source
from lipline.db.sql import Now, among, share_ledger

_ORDER = (Job.rank, Job.position, Job.id)
_UNOWNED = {"host": None, "pid": None}


@dataclass(frozen=True, slots=True)
class Owner:
    """A process."""

    host: str
    pid: int


@dataclass(frozen=True, slots=True)
class Claim:
    """One attempt at a job."""

    id: int
    attempt: int
    kind: str
    source_id: int | None
    run_id: int | None
    chunk_index: int | None
    failures: int
    suspect: bool


_CLAIM = [getattr(Job, field.name) for field in fields(Claim)]


@dataclass(frozen=True, slots=True)
class Scope:
    """The jobs that a process may take."""

    toolkits: Collection[str] = ()
    source_ids: Collection[int] | None = None
    """Only the work for these sources; None for everybody's."""
    plans_only: bool = False
    """Only the planning of those sources."""

    def condition(self) -> ColumnElement[bool]:
        condition: ColumnElement[bool] = Job.toolkit.in_([ANY_TOOLKIT, *self.toolkits])
        if self.source_ids is None:
            return condition
        return condition & (
            among(Job.source_id, self.source_ids) if self.plans_only else jobs_of(self.source_ids)
        )

    def prepare(self, session: Session) -> None:
        """Make PostgreSQL read the head of the queue off its index, for the rest of the transaction.

        A queue's statistics are always out of date. After a bulk submission they say that it is all but
        empty, and the planner would sort the whole backlog for every claim.
        """
        if self.source_ids is None and session.connection().dialect.name == "postgresql":
            session.connection().exec_driver_sql("SET LOCAL enable_sort = off")


def jobs_of(source_ids: Collection[int]) -> ColumnElement[bool]:
    runs = select(Source.run_id).where(among(Source.id, source_ids))
    return or_(among(Job.source_id, source_ids), Job.run_id.in_(runs))


class Claimer:
    """Takes the most urgent job in a scope, in one statement that is built once."""

    def __init__(self, scope: Scope, owner: Owner, lease_seconds: float) -> None:
        first = select(Job.id).where(Job.state == JobState.READY, scope.condition()).order_by(*_ORDER)
        self._scope = scope
        self._statement = (
            update(Job)
            .where(Job.id == first.limit(1).with_for_update(skip_locked=True).scalar_subquery())
            .values(
                state=JobState.LEASED,
                attempt=Job.attempt + 1,
                host=owner.host,
                pid=owner.pid,
                due_at=Now() + lease_seconds,
            )
            .returning(*_CLAIM)
        )

    def claim(self, session: Session) -> Claim | None:
        self._scope.prepare(session)
        row = session.connection().execute(self._statement).first()
        return Claim(*row) if row else None


_STILL_OWNED = (
    (Job.id == bindparam("job_id")) & (Job.attempt == bindparam("fence")) & (Job.state == JobState.LEASED)
)
_FINISH = delete(Job).where(_STILL_OWNED)


def finish(session: Session, claim: Claim) -> None:
    """Strike a job off, provided that this attempt still owns it.

    Store its results in the same transaction, so that ``LeaseLostError`` rolls them back too.
    """
    share_ledger(session.connection())
    _fenced(session, claim, _FINISH)


def renew(session: Session, claim: Claim, lease_seconds: float) -> None:
    _change(session, claim, due_at=Now() + lease_seconds)


def count_failure(session: Session, claim: Claim, error: str, *, suspect: bool) -> None:
    """Put a job back in its place, with one more failure against it."""
    failed = {"failures": Job.failures + 1, "error": error, "suspect": suspect}
    _change(session, claim, state=JobState.READY, **failed, **_UNOWNED)


def postpone(session: Session, claim: Claim, error: str, seconds: float) -> None:
    """Set a job aside during an outage, at no cost in attempts.

    It comes back behind the rest of its rank, so that dead storage cannot starve work on sound storage.
    """
    _change(
        session,
        claim,
        state=JobState.POSTPONED,
        due_at=Now() + seconds,
        position=cast(Now() * 1000, BigInteger),
        outage_since=func.coalesce(Job.outage_since, Now()),
        error=error,
        **_UNOWNED,
    )


def outage_seconds(session: Session, claim: Claim) -> float:
    """Return the time since the job was first postponed."""
    return session.scalar(select(Now() - Job.outage_since).where(Job.id == claim.id)) or 0.0


def hand_back(session: Session, owner: Owner) -> None:
    """Free what a process holds, at no cost in attempts."""
    held = update(Job).where(Job.state == JobState.LEASED, Job.host == owner.host, Job.pid == owner.pid)
    session.connection().execute(held.values(state=JobState.READY, **_UNOWNED))


def wake_postponed(session: Session) -> None:
    due = select(Job.id).where(Job.state == JobState.POSTPONED, Job.due_at <= Now())
    woken = update(Job).where(Job.id.in_(due.with_for_update(skip_locked=True)))
    session.connection().execute(woken.values(state=JobState.READY))


def lapsed_claims(session: Session) -> list[Claim]:
    """Return the claims whose lease has run out, but not one that is being committed."""
    lapsed = select(*_CLAIM).where(Job.state == JobState.LEASED, Job.due_at < Now())
    return [Claim(*row) for row in session.execute(lapsed.with_for_update(skip_locked=True))]


def claims_on(session: Session, host: str) -> list[tuple[int, Claim]]:
    """Return each claim that a process of one machine holds, after that process's id."""
    rows = session.execute(select(*_CLAIM, Job.pid).where(Job.state == JobState.LEASED, Job.host == host))
    return [(row.pid, Claim(*row[:-1])) for row in rows]


def count_next(session: Session, scope: Scope, limit: int) -> Counter[str]:
    """Count, by toolkit, the next ``limit`` jobs that could be claimed."""
    scope.prepare(session)
    ready = select(Job.toolkit).where(Job.state == JobState.READY, scope.condition())
    return Counter(session.scalars(ready.order_by(*_ORDER).limit(limit)))


def any_at_hand(session: Session, scope: Scope) -> bool:
    """Tell whether the scope has a job that is ready or being done."""
    at_hand = select(Job.id).where(Job.state != JobState.POSTPONED, scope.condition())
    return session.scalar(at_hand.limit(1)) is not None


def _change(session: Session, claim: Claim, **values: Any) -> None:
    _fenced(session, claim, update(Job).where(_STILL_OWNED).values(values))


def _fenced(session: Session, claim: Claim, statement: Any) -> None:
    if not session.connection().execute(statement, {"job_id": claim.id, "fence": claim.attempt}).rowcount:
        raise LeaseLostError(f"attempt {claim.attempt} no longer owns job {claim.id}")
