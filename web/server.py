"""Listening, and running the app until it is told to stop."""

import os
import socket
from contextlib import suppress

from lipline.core.errors import InvalidInputError
from lipline.db.database import Database
from lipline.web.access import Access


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else "no such address"
        raise InvalidInputError(f"cannot listen on {host} port {port}: {cause}; see --port") from error


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def run(database: Database, access: Access, listener: socket.socket) -> None:
    import uvicorn

    from lipline.web.app import make_app

    # Without this, small answers on a kept connection each wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        make_app(database, access),
        log_level="warning",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=1,  # A paused video holds its download open for ever.
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
