"""A TCP relay in front of Redis that can hold back a chosen commit, or hold back or lose its reply."""

import re
import socket
import threading
from contextlib import suppress

from servers.support import HOST

# Keys that tell what a commit is for.
ANY_COMMIT, STORING_CHECKINS, MOVING_OFFSETS = b"", rb":checkins\r\n", rb":bookmark:"


class RedisProxy:
    """Each fault hits the next commit that matches a pattern, once. `struck` is set at that moment."""

    def __init__(self, server):
        self._target = (HOST, server.port)
        self._pattern = self._fault = None
        self._lock = threading.Lock()
        self._released = threading.Event()
        self.struck = threading.Event()

    def __enter__(self):
        self._listener = socket.create_server((HOST, 0))
        self.url = f"redis://{HOST}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        _hang_up(self._listener)

    def hold_request(self, commit):
        """Redis never gets the commit, and the client waits until `release`."""
        self._arm(commit, "hold request")

    def hold_reply(self, commit):
        """Redis runs the commit, and the client waits until `release`."""
        self._arm(commit, "hold reply")

    def lose_reply(self, commit):
        """Redis runs the commit, and the client's connection closes."""
        self._arm(commit, "lose reply")

    def release(self):
        self._released.set()

    def _arm(self, commit, fault):
        self.struck.clear()
        self._released.clear()
        self._fault, self._pattern = fault, re.compile(rb"(?s).{,16}\r\nEVALSHA\r\n.*" + commit)

    def _strike(self):
        """Whether the connection goes on afterwards."""
        fault = self._fault
        self.struck.set()
        if fault != "lose reply":
            self._released.wait()
        return fault == "hold reply"

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server, chosen = socket.create_connection(self._target), threading.Event()
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for relay in (self._requests, self._replies):
                    threading.Thread(target=relay, args=(client, server, chosen), daemon=True).start()

    def _requests(self, client, server, chosen):
        with suppress(OSError):
            while data := client.recv(1 << 20):
                with self._lock:
                    if self._pattern and self._pattern.match(data):
                        self._pattern = None
                        chosen.set()
                if chosen.is_set() and self._fault == "hold request" and not self._strike():
                    break
                server.sendall(data)
        _hang_up(server)

    def _replies(self, client, server, chosen):
        with suppress(OSError):
            while data := server.recv(1 << 16):
                if chosen.is_set():
                    chosen.clear()
                    if not self._strike():
                        break
                client.sendall(data)
        _hang_up(client)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
