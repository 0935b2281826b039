"""Reading recordings from wherever they lie, and telling an outage from a file that is gone."""

import errno
import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Protocol, cast

from lipline.core.errors import LiplineError, MissingFileError, StorageUnavailableError, UnreadableMediaError
from lipline.db.locations import is_under, is_url, resolve, roots
from lipline.workers.errors import MissingFolderError

_NOT_THERE = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.EPERM, errno.ELOOP, errno.ENAMETOOLONG)


@dataclass(frozen=True, slots=True)
class Stat:
    size: int
    stamp: str
    """Changes when the file does."""


class Stored(Protocol):
    """A file in some kind of storage. Its methods raise that storage's own errors."""

    def stat(self) -> Stat: ...

    def open(self) -> BinaryIO: ...

    def explaining_errors(self) -> AbstractContextManager[None]: ...


def stat_location(location: str) -> Stat:
    """Look at a file without reading it."""
    stored = _stored(location)
    with stored.explaining_errors():
        return stored.stat()


@contextmanager
def open_location(location: str, on_read: Callable[[int], None] | None = None) -> Iterator[BinaryIO]:
    """Open a recording for reading at any position. Remote ones are fetched by ranges.

    ``on_read`` is told the number of bytes read so far, and may raise to abort.
    """
    stored = _stored(location)
    with stored.explaining_errors():
        if not stored.stat().size:
            raise UnreadableMediaError("the file is empty")
        file = stored.open()
    with file:
        watched = _Watched(file, stored, on_read)
        try:
            yield cast(BinaryIO, watched)
        finally:
            # A decoder may take a failed read for damage and carry on, which would store a wrong result.
            if watched.error:
                raise watched.error


def _stored(location: str) -> Stored:
    address = resolve(location)
    if not is_url(address):
        return _LocalFile(Path(address))
    from lipline.workers.remote import RemoteFile

    return RemoteFile(address)


class _Watched(io.RawIOBase):
    """A file that explains its errors, and after the first one only repeats it."""

    def __init__(self, file: BinaryIO, stored: Stored, on_read: Callable[[int], None] | None) -> None:
        self._file, self._stored, self._on_read = file, stored, on_read
        self._bytes_read = 0
        self.error: LiplineError | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def read(self, size: int = -1) -> bytes:
        if self.error:
            raise self.error
        try:
            with self._stored.explaining_errors():
                data = self._file.read(size)
            self._bytes_read += len(data)
            if self._on_read:
                self._on_read(self._bytes_read)
        except LiplineError as error:
            self.error = error
            raise
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@dataclass(frozen=True, slots=True)
class _LocalFile:
    path: Path

    def stat(self) -> Stat:
        found = self.path.stat()
        if stat.S_ISDIR(found.st_mode):
            os.scandir(self.path).close()
            raise MissingFileError("the folder holds no recordings")
        if not stat.S_ISREG(found.st_mode):
            raise UnreadableMediaError(
                "this is a pipe or a device, and a recording must be read more than once"
            )
        return Stat(found.st_size, f"{found.st_size}:{found.st_mtime_ns}")

    def open(self) -> BinaryIO:
        return self.path.open("rb")

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _NOT_THERE:
                raise StorageUnavailableError(f"the storage does not answer: {error.strerror}") from error
            if error.errno == errno.ENOENT and (folder := self._unmounted()):
                raise StorageUnavailableError(f"{folder!r} is empty or missing: is it mounted?") from error
            is_folder_gone = error.errno == errno.ENOENT and not self.path.resolve().parent.exists()
            kind = MissingFolderError if is_folder_gone else MissingFileError
            raise kind(os.strerror(error.errno).lower()) from error

    def _unmounted(self) -> str | None:
        """Return the root that holds this file, if it looks like a mount point with nothing mounted."""
        for _, root in roots():
            if is_under(str(self.path), root) and not next(Path(root).glob("*"), None):
                return root
        return None
