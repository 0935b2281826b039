"""Listening, and running the app until it is told to stop."""

import os
import socket

import uvicorn

from lipline.core.errors import InvalidInputError
from lipline.db.database import Database
from lipline.web.access import Access
from lipline.web.app import make_app


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else "no such address"
        raise InvalidInputError(f"cannot listen on {host} port {port}: {cause}; see --port") from error
    # Without this, small answers on a kept connection each wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


class Server(uvicorn.Server):
    def __init__(self, database: Database, access: Access) -> None:
        app = make_app(database, access)
        super().__init__(uvicorn.Config(app, log_level="warning", ws="none", server_header=False))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A paused video holds its download open for ever, and uvicorn would wait for it.
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)
