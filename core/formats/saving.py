"""Saving a file so that it appears whole or not at all, and replaces nothing of the user's.

A file that lipline wrote may be written again. It is known by a seal: the microseconds of its modification
time are a checksum of its content. Editing the file or copying another over it breaks the seal. So the
folder needs no list of its own, and the rule holds across databases, accounts and containers.
"""

import filecmp
import hashlib
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from lipline.core.errors import LiplineError

# Programs that open these by their ending would call a text file damaged.
_NOT_TEXT = frozenset({
    ".doc", ".docx", ".feather", ".gz", ".numbers", ".ods", ".odt", ".parquet", ".pdf", ".xls", ".xlsb",
    ".xlsm", ".xlsx", ".zip",
})  # fmt: skip


class SaveError(LiplineError):
    """A file that could not be written, or that would have replaced one of the user's."""

    code = "not_saved"


@contextmanager
def saving(path: Path, *, force: bool = False) -> Iterator[Path]:
    """Give a path to write to, which takes the place of ``path`` if the block ends well."""
    draft = path.with_name(f".lipline-{secrets.token_hex(6)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            if path.is_file() and filecmp.cmp(draft, path, shallow=False):
                return
            if not force:
                check_replaceable(path)
            sealed_ns = (int(time.time()) - 1) * 10**9 + _seal(draft) * 1000
            with suppress(OSError):  # Some network mounts refuse. The file is then treated as the user's.
                os.utime(draft, ns=(sealed_ns, sealed_ns))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        cause = "a file is in the way of its folder" if isinstance(error, FileExistsError) else error.strerror
        raise SaveError(f"cannot write {path}: {cause or error}") from error


@contextmanager
def saving_text(path: Path, *, force: bool = False) -> Iterator[TextIO]:
    """Like ``saving``, for UTF-8 text whose line ends are written as given."""
    if path.suffix.lower() in _NOT_TEXT:
        raise SaveError(
            f"cannot write {path}: lipline writes text, not {path.suffix}; spreadsheets open .csv"
        )
    with saving(path, force=force) as draft, draft.open("x", encoding="utf-8", newline="") as file:
        yield file


def check_replaceable(path: Path) -> None:
    """Raise ``SaveError`` if something of the user's is at ``path``."""
    if os.path.lexists(path) and not _is_sealed(path):
        raise SaveError(f"kept {path}: it is not lipline's, or has been edited; --force replaces it")


def _is_sealed(path: Path) -> bool:
    return path.is_file() and path.lstat().st_mtime_ns // 1000 % 10**6 == _seal(path)


def _seal(path: Path) -> int:
    """Never 0, which is what every file has on a file system that keeps whole seconds."""
    with path.open("rb") as file:
        return int.from_bytes(hashlib.file_digest(file, "sha256").digest()) % 999_999 + 1
