"""The tables of the ledger and of analysis. Those of published timelines are in ``lipline.db.archive``.

A *source* is a path or URL as it was given. It points to a *recording*, known by its content. A recording
has a *run* for each *recipe* that it was analysed with, and points to the one that readers see.
"""

from datetime import date, datetime
from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Text,
    UniqueConstraint,
    false,
    func,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

# SQLite numbers rows by itself only in a column declared INTEGER, which holds 64 bits there.
BIG_ID = BigInteger().with_variant(Integer(), "sqlite")
# Otherwise SQLite gives a deleted row's id to the next one, and whoever kept the id reaches a stranger.
IDS_NEVER_REUSED = {"sqlite_autoincrement": True}
MAX_ID = 2**31 - 1
ANY_TOOLKIT = "any"


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        datetime: DateTime(timezone=True),
        dict[str, Any]: JSON(none_as_null=True),
        dict[str, str]: JSON(none_as_null=True),
        dict[str, float]: JSON(none_as_null=True),
        list[str]: JSON(none_as_null=True),
        list[float]: JSON(none_as_null=True),
    }


class State(StrEnum):
    """Where a source or a run stands. ``RUNNING`` is never stored: ``status`` derives it from the jobs."""

    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class JobKind(StrEnum):
    PLAN = "plan"
    ANALYSE = "analyse"
    AGGREGATE = "aggregate"


class JobState(StrEnum):
    READY = "ready"
    LEASED = "leased"
    POSTPONED = "postponed"


class Recipe(Base):
    """The settings and models that together decide a result."""

    __tablename__ = "recipes"

    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    settings: Mapped[dict[str, Any]]
    setup: Mapped[str]
    models: Mapped[dict[str, str]]
    toolkit: Mapped[str]
    """A digest of the set-up and models alone: what a worker must have."""


class Recording(Base):
    """One piece of content, however many files hold it."""

    __tablename__ = "recordings"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    """Drawn from the sources' ids, and normally that of its first source, so that users see one number."""
    fingerprint: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str] = mapped_column(index=True)
    location: Mapped[str]
    """With ``name``, that of the source that stands for the recording."""
    external_id: Mapped[str | None] = mapped_column(index=True)
    recorded_on: Mapped[date | None] = mapped_column(index=True)
    duration_ms: Mapped[int]
    width: Mapped[int]
    height: Mapped[int]
    frame_rate: Mapped[str | None]
    """An exact fraction, such as 30000/1001."""
    timecode: Mapped[str | None]
    current_run_id: Mapped[int | None]
    """The run whose timeline is published; None while there is none."""
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())


class Tag(Base):
    __tablename__ = "tags"

    recording_id: Mapped[int] = mapped_column(
        ForeignKey("recordings.id", ondelete="CASCADE"), primary_key=True
    )
    tag: Mapped[str] = mapped_column(primary_key=True, index=True)


class Run(Base):
    """One recording analysed with one recipe."""

    __tablename__ = "runs"
    __table_args__ = (UniqueConstraint("recording_id", "recipe_id"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    recording_id: Mapped[int] = mapped_column(ForeignKey("recordings.id", ondelete="CASCADE"))
    recipe_id: Mapped[int] = mapped_column(ForeignKey("recipes.id"))
    code_version: Mapped[str]
    media: Mapped[dict[str, Any]]
    """The ``MediaInfo``, which depends on the sound track that the recipe asks for."""
    audio_track: Mapped[int | None]
    state: Mapped[str] = mapped_column(index=True)
    chunks_total: Mapped[int]
    chunks_done: Mapped[int]
    note: Mapped[str | None]
    """Why there are no turns, or why they go by voice alone."""
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    finished_at: Mapped[datetime | None]


class Source(Base):
    """A file that a user gave, and what became of the latest request for it."""

    __tablename__ = "sources"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    location: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str] = mapped_column(index=True)
    size: Mapped[int | None] = mapped_column(BigInteger)
    stamp: Mapped[str | None]
    """Changes when the file does, and is known without reading it: its size and its time or ETag."""
    external_id: Mapped[str | None] = mapped_column(index=True)
    recorded_on: Mapped[date | None]
    tags: Mapped[list[str] | None]
    """The user's id, date and tags wait here until the recording is known, and are then copied to it."""
    recipe_id: Mapped[int] = mapped_column(ForeignKey("recipes.id"))
    priority: Mapped[int]
    recording_id: Mapped[int | None] = mapped_column(
        ForeignKey("recordings.id", ondelete="CASCADE"), index=True
    )
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id", ondelete="SET NULL"), index=True)
    state: Mapped[str] = mapped_column(index=True)
    error: Mapped[str | None]
    error_code: Mapped[str | None]
    error_passing: Mapped[bool | None]
    submitted_at: Mapped[datetime] = mapped_column(server_default=func.now())


class Ending(Base):
    """The latest time that a source was done, failed or cancelled. Ids rise in the order of commits."""

    __tablename__ = "endings"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(BIG_ID, primary_key=True)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), index=True)


class Job(Base):
    """Work that is still to do. A job's row is deleted in the transaction that stores its outcome."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index("ix_jobs_order", "state", "rank", "position", "id"),
        UniqueConstraint("run_id", "chunk_index"),
        IDS_NEVER_REUSED,
    )

    id: Mapped[int] = mapped_column(BIG_ID, primary_key=True)
    kind: Mapped[str]
    source_id: Mapped[int | None] = mapped_column(ForeignKey("sources.id", ondelete="CASCADE"), unique=True)
    """A plan job has a source; the others have a run."""
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    chunk_index: Mapped[int | None]
    toolkit: Mapped[str]
    """What a worker must have to take the job; see ``Recipe.toolkit``."""
    rank: Mapped[int]
    """The priority, negated, so that one ascending index gives the order of work."""
    position: Mapped[int] = mapped_column(BigInteger)
    """The order within a rank: the source's id, so that each recording is finished before the next."""
    state: Mapped[str] = mapped_column(server_default=JobState.READY.value)
    attempt: Mapped[int] = mapped_column(server_default="0")
    """Rises with every claim, and fences out earlier owners."""
    failures: Mapped[int] = mapped_column(server_default="0")
    """The attempts that count against the job. Outages and orderly stops do not."""
    suspect: Mapped[bool] = mapped_column(server_default=false())
    """Whether processes keep dying under the job. It is then run alone, to learn whether it is to blame."""
    host: Mapped[str | None]
    pid: Mapped[int | None]
    due_at: Mapped[float | None]
    """When the lease or the postponement ends, in seconds since 1970 by the database's clock."""
    outage_since: Mapped[float | None]
    error: Mapped[str | None]
    """What went wrong in the latest attempt."""


class Worker(Base):
    """A pool of processes that takes jobs."""

    __tablename__ = "workers"

    host: Mapped[str] = mapped_column(primary_key=True)
    pid: Mapped[int] = mapped_column(primary_key=True)
    processes: Mapped[int]
    toolkits: Mapped[list[str]]
    code_version: Mapped[str]
    started_at: Mapped[float]
    alive_until: Mapped[float]


class ChunkRecord(Base):
    """All that the aggregator needs of one analysed chunk."""

    __tablename__ = "chunks"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    chunk_index: Mapped[int] = mapped_column(primary_key=True)
    start_ms: Mapped[int]
    end_ms: Mapped[int]
    finished_at: Mapped[float] = mapped_column(index=True)
    evidence: Mapped[bytes]


class WindowRecord(Base):
    """The outcome of one optimisation: one face in one window. See ``lipline.core.results.WindowScore``."""

    __tablename__ = "windows"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    start_ms: Mapped[int] = mapped_column(primary_key=True)
    track: Mapped[int] = mapped_column(primary_key=True)
    end_ms: Mapped[int]
    chunk_index: Mapped[int]
    mi: Mapped[float]
    efficiency: Mapped[float]
    weights: Mapped[list[float]]
    offset_ms: Mapped[int]
    evaluations: Mapped[int]
    cross_mi: Mapped[dict[str, float] | None]
    difference: Mapped[float | None]


class SkippedSpan(Base):
    """A part of a recording that could not be decoded. A span that crosses chunks has a row in each."""

    __tablename__ = "skipped_spans"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    start_ms: Mapped[int] = mapped_column(primary_key=True)
    end_ms: Mapped[int] = mapped_column(primary_key=True)
