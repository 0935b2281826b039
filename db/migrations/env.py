"""What Alembic runs: the migrations, inside the transaction that ``bring_up_to_date`` opened."""

from alembic import context

from lipline.db.migrations import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"], version_table=VERSION_TABLE, transactional_ddl=True
)
context.run_migrations()
