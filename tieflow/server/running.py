"""Listening on a port, until interrupted."""

import logging
import os
import socket
from contextlib import suppress
from ipaddress import ip_address

import uvicorn

from tieflow.client import Client
from tieflow.server.access import Gate, check_token
from tieflow.server.app import application
from tieflow.server.live import Broadcast, Lags
from tieflow_state.backends import REDIS_SCHEMES
from tieflow_state.errors import BadInput

LONGEST_SILENCE_S = 3


def impatient(location: str) -> str:
    """A store's location with a short timeout, since a pair waits for Redis on the event loop."""
    if not location.startswith(REDIS_SCHEMES) or "socket_timeout=" in location:
        return location
    return f"{location}{'&' if '?' in location else '?'}socket_timeout={LONGEST_SILENCE_S}"


def listen(host: str, port: int, token: str | None = None) -> socket.socket:
    """Refuses any address but loopback unless there is a token."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise BadInput(f"{host!r} is not an address of this machine") from None
    check_token(token, host, ip_address(address[0]).is_loopback)
    try:
        bound = socket.create_server(address, family=family)
    except OSError as error:
        raise BadInput(f"cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}") from None
    # asyncio sends small answers at once only on a socket that names its protocol.
    return socket.socket(family, kind, protocol, bound.detach())


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    def __init__(self, client: Client, token: str | None = None, lags: Lags = list) -> None:
        self._store_name, self._broadcast = client.store.name, Broadcast(client.store, lags)
        app = Gate(application(client, self._broadcast), token)
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # addresses hold users' ids
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)

    def serve_on(self, listener: socket.socket) -> None:
        logging.getLogger("tieflow").info("serving %s at %s", self._store_name, address_of(listener))
        with suppress(KeyboardInterrupt):
            self.run([listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._broadcast.close()
        await super().shutdown(sockets)
