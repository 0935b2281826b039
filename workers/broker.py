"""The Celery app, and the tickets that it carries.

A ticket names no job. It tells one free process to take the most urgent job from the ledger. So a ticket
that is lost or delivered twice does no harm, an urgent job never queues behind tickets, and Redis holds
about one message for each process, however long the backlog is.
"""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from celery import Celery
from kombu.connection import Connection
from kombu.exceptions import OperationalError
from redis import RedisError

from lipline.core.errors import InvalidInputError
from lipline.db import jobs, pools
from lipline.db.database import Database
from lipline.db.jobs import Scope
from lipline.workers.errors import BrokerUnavailableError

TICKET = "lipline.take_job"
_TIMEOUT_SECONDS = 3
_LONGEST_RETRY_SECONDS = 6


def queue_name(toolkit: str) -> str:
    return f"lipline.{toolkit}"


class _EagerConnection(Connection):
    """Celery has no setting for this, and would wait up to half a minute before it tried again."""

    def ensure_connection(self, *args: Any, **kwargs: Any) -> Connection:
        kwargs.setdefault("interval_max", _LONGEST_RETRY_SECONDS)
        super().ensure_connection(*args, **kwargs)  # type: ignore[no-untyped-call]
        return self


class _App(Celery):  # type: ignore[misc]
    """Keeps to its own broker. Celery lets another program's CELERY_BROKER_* overrule any setting."""

    def __init__(self, url: str) -> None:
        super().__init__("lipline", broker=url, set_as_current=False, fixups=[])
        self.amqp.Connection = _EagerConnection
        self._own_url = url

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self._own_url, **options)

    connection_for_write = connection_for_read


class Broker:
    """The Redis at ``url``, or at ``LIPLINE_BROKER``."""

    def __init__(self, url: str | None = None) -> None:
        self._url = url or os.environ.get("LIPLINE_BROKER", "")
        if not self._url:
            raise InvalidInputError("set LIPLINE_BROKER to a Redis URL, such as redis://localhost:6379/0")
        if not self._url.startswith(("redis://", "rediss://", "redis+socket://")):
            raise InvalidInputError(
                "LIPLINE_BROKER must start with redis:// or rediss://, as in redis://localhost:6379/0"
            )
        # Past a bare / ? or #, the rest of a password would be taken for the host, looked up, and printed.
        if re.match(r"rediss?://[^/?#]*[/?#].*@", self._url):
            raise InvalidInputError("LIPLINE_BROKER is not a URL: percent-encode its password")
        if self._url.startswith("rediss://") and "ssl_cert_reqs=" not in self._url:
            # Celery's default is to trust whoever answers.
            self._url += f"{'&' if '?' in self._url else '?'}ssl_cert_reqs=required"
        self.app = _App(self._url)
        self.app.conf.update(
            accept_content=["json"],
            task_ignore_result=True,
            task_acks_late=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_enable_prefetch_count_reduction=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_max_memory_per_child=1_500_000,  # In kB: a leaky decoder costs a process, not the machine.
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            broker_transport_options={
                "socket_connect_timeout": _TIMEOUT_SECONDS,
                "socket_timeout": _TIMEOUT_SECONDS * 3,
                "socket_keepalive": True,
            },
        )
        self._connection: Any = None
        try:
            self.app.connection_for_write()
        except (TypeError, ValueError):
            raise InvalidInputError(
                "LIPLINE_BROKER is not a URL such as redis://:PASSWORD@HOST:6379/0"
            ) from None

    def __str__(self) -> str:
        return re.sub(r"//.*@", "//***@", self._url).partition("?")[0]

    def top_up(self, database: Database, toolkits: Collection[str], least: int = 1) -> None:
        """Send a ticket for each job that is ready, up to one for each live process, less those waiting."""
        with database.read() as session:
            ready = jobs.count_next(session, Scope(toolkits), max(pools.live_processes(session), least))
        for toolkit, count in ready.items():
            with self._connected() as connection:
                queue = queue_name(toolkit)
                for _ in range(count - connection.default_channel.client.llen(queue)):
                    self.app.send_task(TICKET, queue=queue, connection=connection, ignore_result=True)

    def check(self) -> None:
        with self._connected() as connection:
            connection.default_channel.client.ping()

    def close(self) -> None:
        if self._connection is not None:
            self._connection.collect()
            self._connection = None

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            if self._connection is None:
                self._connection = self.app.connection_for_write(transport_options={"max_retries": 0})
                self._connection.ensure_connection(max_retries=0)
            yield self._connection
        except (OperationalError, RedisError, OSError, ValueError) as error:
            self.close()
            raise BrokerUnavailableError(f"cannot use the broker {self}: {error}") from None
