"""Errors of the database and the ledger."""

from lipline.core.errors import LiplineError


class DatabaseError(LiplineError):
    """A database that cannot be used as it is set up."""

    code = "database_error"


class DatabaseUnavailableError(DatabaseError):
    """A database that does not answer, or is busy."""

    code = "database_unavailable"
    passing = True


class DiskFullError(DatabaseError):
    """No room is left for the database."""

    code = "disk_full"
    passing = True


class LeaseLostError(LiplineError):
    """The job was cancelled or given to another worker, so this attempt's results must be dropped."""

    code = "lease_lost"
