"""Errors of running jobs."""

from lipline.core.errors import LiplineError, MissingFileError


class MissingFolderError(MissingFileError):
    """A file whose whole folder is not there: a slip if it never was, but otherwise a lost mount."""


class FileChangedError(LiplineError):
    """A file that no longer holds what was planned."""

    code = "file_changed"

    def __init__(self) -> None:
        super().__init__("the file changed while it was being processed: give it again once it is complete")


class CrashError(LiplineError):
    """A job that crashed, hung or met a fault in lipline on every attempt."""

    code = "crashed"


class BrokerUnavailableError(LiplineError):
    """A broker that does not answer."""

    code = "broker_unavailable"
    passing = True
