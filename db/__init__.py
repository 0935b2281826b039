"""The schema, its migrations, the job ledger and queries."""
