"""Errors that users can act on. Anything else that is raised is a bug."""


class LiplineError(Exception):
    """A failure with a one-line message, and a code for programs.

    ``passing`` tells a cause that may go away by itself, such as an outage, from a permanent one.
    """

    code = "error"
    passing = False


class InvalidInputError(LiplineError):
    """An argument, option or text file that cannot be used."""

    code = "invalid_input"


class MissingFileError(LiplineError):
    """A file that is not there, or that may not be read."""

    code = "missing_file"


class UnreadableMediaError(LiplineError):
    """A file that is empty, is not a recording, or cannot be decoded at all."""

    code = "unreadable_media"


class LimitError(LiplineError):
    """An input past one of the stated limits."""

    code = "over_limit"


class StorageUnavailableError(LiplineError):
    """The storage that holds a recording does not answer."""

    code = "storage_unavailable"
    passing = True


class MissingModelError(LiplineError):
    """A model that is neither in the model folder nor on the hub."""

    code = "missing_model"
