"""Recordings on S3 and web servers, through fsspec.

The libraries' own messages quote URLs, secrets included, so none of their text is passed on.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from glob import has_magic
from typing import Any, BinaryIO, cast

from lipline.core.errors import (
    InvalidInputError,
    LiplineError,
    MissingFileError,
    StorageUnavailableError,
    UnreadableMediaError,
)
from lipline.core.media.discovery import is_hidden, is_recording_name
from lipline.workers.errors import FileChangedError
from lipline.workers.storage import Stat

BLOCK_BYTES = 1 << 20
_CONNECT_SECONDS, _READ_SECONDS = 5, 30
_TRY_LATER = (408, 425, 429)


class RemoteFile:
    def __init__(self, url: str) -> None:
        self._url = url
        self._files = _file_system(url.partition("://")[0])

    def stat(self) -> Stat:
        details = self._files.info(self._url)
        if details["type"] != "file":
            raise MissingFileError("the folder holds no recordings")
        if details["size"] is None or not details.get("partial", True):
            raise _no_ranges()
        return _stat(details)

    def open(self) -> BinaryIO:
        # Blocks are kept because some containers store picture and sound far apart.
        return cast(
            BinaryIO, self._files.open(self._url, "rb", block_size=BLOCK_BYTES, cache_type="blockcache")
        )

    def recordings(self) -> list[tuple[str, Stat]] | None:
        """List the recordings under a prefix or matching a pattern; None if the URL names neither."""
        if not self._url.startswith("s3://"):
            return None
        with self.explaining_errors():
            if not self._url.endswith("/") and self._files.isfile(self._url):
                return None
            search = self._files.glob if has_magic(self._url) else self._files.find
            found = search(self._url, detail=True)
        given = set(self._url.split("/"))
        return [
            (f"s3://{key}", _stat(details))
            for key, details in sorted(found.items())
            if details["type"] == "file"
            and is_recording_name(key.rpartition("/")[2])
            and not any(is_hidden(part) for part in key.split("/") if part not in given)
        ]

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except LiplineError:
            raise
        except Exception as error:
            raise _explain(error) from None


def _file_system(scheme: str) -> Any:
    try:
        import aiohttp
        import fsspec

        if scheme == "s3":
            # The ledger does the retrying, so that a process is not held while the storage is away.
            config = {"retries": {"total_max_attempts": 1}, "read_timeout": _READ_SECONDS}
            files = fsspec.filesystem("s3", use_listings_cache=False, config_kwargs=config)
            files.retries = 3
            return files
        if scheme in ("http", "https"):
            timeout = aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS, sock_read=_READ_SECONDS)
            return fsspec.filesystem("https", client_kwargs={"timeout": timeout, "trust_env": True})
    except ImportError as error:
        raise InvalidInputError(f"{scheme}:// needs lipline's [remote] extra") from error
    raise InvalidInputError(f"lipline reads paths and s3://, https:// and http:// URLs, not {scheme}://")


def _stat(details: dict[str, Any]) -> Stat:
    return Stat(
        details["size"], f"{details['size']}:{details.get('ETag') or details.get('Last-Modified', '')}"
    )


def _no_ranges() -> LiplineError:
    return UnreadableMediaError(
        "the server does not send parts of files (HTTP ranges): download the file first"
    )


def _explain(error: BaseException) -> LiplineError:
    # fsspec reports any failed look-up over HTTP as a missing file, with the truth as its cause.
    cause = error.__cause__ or error
    kinds = {kind.__name__ for found in (error, cause) for kind in type(found).__mro__}
    response = getattr(cause, "response", None) or {}
    status = getattr(cause, "status", None) or response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    if "FileExpired" in kinds or status == 412:
        return FileChangedError()
    if status in (404, 410) or (isinstance(error, FileNotFoundError) and cause is error):
        return MissingFileError("no such file on the server")
    if "NoCredentialsError" in kinds:
        return MissingFileError(
            "there are no S3 credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    if "CertificateError" in kinds or "SSLCertVerificationError" in kinds:
        return MissingFileError("the server's certificate is not trusted")
    if status and 300 <= status < 500 and status not in _TRY_LATER:
        return MissingFileError(f"the server refuses the file (HTTP {status})")
    if kinds & {"InvalidURL", "ParamValidationError", "TooManyRedirects"}:
        return InvalidInputError("the URL does not lead to a file")
    if "range requests" in str(error):
        return _no_ranges()
    return StorageUnavailableError(
        f"the storage does not answer ({f'HTTP {status}' if status else type(cause).__name__})"
    )
