"""Published timelines, people and corrections, and the views that users' own SQL relies on."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_OWNER = """t.recording_id, r.name AS recording, t.person_id, p.name,
    COALESCE(p.name, CASE t.number WHEN 0 THEN 'unattributed' ELSE 'speaker_' || t.number END) AS speaker"""
_JOINS = "JOIN recordings r ON r.id = t.recording_id LEFT JOIN people p ON p.id = t.person_id"
_SPAN = "t.start_ms, t.end_ms, t.end_ms - t.start_ms AS length_ms"
_VIEWS = {
    "archive_recordings": """
        SELECT r.id AS recording_id, r.name AS recording, r.location, r.external_id, r.recorded_on,
            r.duration_ms, r.frame_rate, r.timecode
        FROM recordings r JOIN found_timelines f ON f.recording_id = r.id""",
    "archive_tags": "SELECT recording_id, tag FROM tags",
    "archive_people": """
        SELECT p.id AS person_id, p.name, COUNT(*) AS recordings, SUM(s.talk_ms) AS talk_ms,
            SUM(s.screen_ms) AS screen_ms
        FROM people p JOIN speakers s ON s.person_id = p.id GROUP BY p.id, p.name""",
    "archive_speakers": f"""
        SELECT {_OWNER}, t.talk_ms, t.screen_ms, t.turns, t.overlap_ms, t.offset_ms
        FROM speakers t {_JOINS}""",
    "archive_turns": f"SELECT {_OWNER}, {_SPAN}, t.confidence, t.basis, t.corrected FROM turns t {_JOINS}",
    "archive_appearances": f"SELECT {_OWNER}, {_SPAN}, t.talk_ms, t.offset_ms FROM appearances t {_JOINS}",
}


def upgrade() -> None:
    op.create_table(
        "corrections",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("made_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("steps", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_corrections"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "people",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("name_key", sa.Text(), nullable=True),
        sa.Column("kept", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_people"),
        sa.UniqueConstraint("name_key", name="uq_people_name_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "enrolments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("template", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name="fk_enrolments_person_id"),
        sa.PrimaryKeyConstraint("id", name="pk_enrolments"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_enrolments_person_id", "enrolments", ["person_id"])
    op.create_table(
        "found_timelines",
        sa.Column("recording_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("turns", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["recording_id"], ["recordings.id"], name="fk_found_timelines_recording_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("recording_id", name="pk_found_timelines"),
    )
    op.create_table(
        "likenesses",
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("template", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name="fk_likenesses_person_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("person_id", name="pk_likenesses"),
    )
    op.create_table(
        "pins",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("recording_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("forgotten", sa.Boolean(), nullable=False),
        sa.Column("anchor", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name="fk_pins_person_id"),
        sa.ForeignKeyConstraint(
            ["recording_id"], ["recordings.id"], name="fk_pins_recording_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_pins"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_pins_person_id", "pins", ["person_id"])
    op.create_index("ix_pins_recording_id", "pins", ["recording_id"])
    op.create_table(
        "reassignments",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("recording_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=True),
        sa.Column("verdict", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name="fk_reassignments_person_id"),
        sa.ForeignKeyConstraint(
            ["recording_id"], ["recordings.id"], name="fk_reassignments_recording_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_reassignments"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_reassignments_person_id", "reassignments", ["person_id"])
    op.create_index("ix_reassignments_recording_id", "reassignments", ["recording_id"])
    op.create_table(
        "appearances",
        sa.Column("recording_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("start_ms", sa.Integer(), nullable=False),
        sa.Column("end_ms", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=True),
        sa.Column("talk_ms", sa.Integer(), nullable=False),
        sa.Column("offset_ms", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["recording_id"],
            ["found_timelines.recording_id"],
            name="fk_appearances_recording_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("recording_id", "position", name="pk_appearances"),
    )
    op.create_index("ix_appearances_person", "appearances", ["person_id", "recording_id", "position"])
    op.create_index("ix_appearances_time", "appearances", ["person_id", "recording_id", "end_ms", "start_ms"])
    op.create_table(
        "found_faces",
        sa.Column("recording_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("start_ms", sa.Integer(), nullable=False),
        sa.Column("end_ms", sa.Integer(), nullable=False),
        sa.Column("offset_ms", sa.Integer(), nullable=True),
        sa.Column("tracks", sa.LargeBinary(), nullable=False),
        sa.Column("frames", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["recording_id"],
            ["found_timelines.recording_id"],
            name="fk_found_faces_recording_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("recording_id", "position", name="pk_found_faces"),
    )
    op.create_table(
        "found_speakers",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("recording_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("origin", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("pin_id", sa.Integer(), nullable=True),
        sa.Column("offset_ms", sa.Integer(), nullable=True),
        sa.Column("template", sa.LargeBinary(), nullable=True),
        sa.Column("thumbnail", sa.LargeBinary(), nullable=True),
        sa.Column("anchor", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name="fk_found_speakers_person_id"),
        sa.ForeignKeyConstraint(
            ["pin_id"], ["pins.id"], name="fk_found_speakers_pin_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["recording_id"],
            ["found_timelines.recording_id"],
            name="fk_found_speakers_recording_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name="pk_found_speakers"),
        sa.UniqueConstraint("recording_id", "number", name="uq_found_speakers_recording_id_number"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_found_speakers_person_id", "found_speakers", ["person_id"])
    op.create_index("ix_found_speakers_pin_id", "found_speakers", ["pin_id"])
    op.create_table(
        "speakers",
        sa.Column("recording_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=True),
        sa.Column("talk_ms", sa.Integer(), nullable=False),
        sa.Column("screen_ms", sa.Integer(), nullable=False),
        sa.Column("turns", sa.Integer(), nullable=False),
        sa.Column("overlap_ms", sa.Integer(), nullable=False),
        sa.Column("offset_ms", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(
            ["recording_id"],
            ["found_timelines.recording_id"],
            name="fk_speakers_recording_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("recording_id", "number", name="pk_speakers"),
    )
    op.create_index("ix_speakers_person", "speakers", ["person_id", "recording_id"])
    op.create_table(
        "turns",
        sa.Column("recording_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("start_ms", sa.Integer(), nullable=False),
        sa.Column("end_ms", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=True),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("corrected", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["recording_id"],
            ["found_timelines.recording_id"],
            name="fk_turns_recording_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("recording_id", "position", name="pk_turns"),
    )
    op.create_index("ix_turns_person", "turns", ["person_id", "recording_id", "position"])
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")
    if op.get_bind().dialect.name == "sqlite":
        # Without statistics, SQLite takes any index to narrow a search to ten rows, and would read all that
        # is queued to find one file. These fixed ones tell it which indexes hold few values.
        op.execute("ANALYZE sqlite_master")
        op.execute(
            "INSERT INTO sqlite_stat1 VALUES"
            " ('sources', 'ix_sources_state', '1000000 10000'),"
            " ('runs', 'ix_runs_state', '1000000 10000'),"
            " ('jobs', 'ix_jobs_order', '1000000 10000 10000 10 1'),"
            " ('found_speakers', 'ix_found_speakers_pin_id', '1000000 10000')"
        )
