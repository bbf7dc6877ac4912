"""A TCP relay in front of Redis that can hold back or lose the reply to a chosen commit."""

import re
import socket
import threading
from contextlib import suppress

from servers.support import HOST


class RedisProxy:
    """Redis runs the chosen commit; only its reply is affected. `struck` is set at that moment."""

    def __init__(self, server):
        self._target = (HOST, server.port)
        self._commits_left = self._mark = None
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

    def hold_reply(self, commit):
        """Holds the reply to the `commit`th commit from now, counted from 1, until `release`."""
        self._arm(commit, lose=False)

    def lose_reply(self, commit):
        """Closes the connection in place of that reply."""
        self._arm(commit, lose=True)

    def hold_request(self, pattern, delivered):
        """Stops at the next commit that matches `pattern`: after Redis has run it, or in its place."""
        self._arm(None, lose=False)
        self._delivered, self._mark = delivered, re.compile(pattern)

    def release(self):
        self._released.set()

    def _arm(self, commit, lose):
        self.struck.clear()
        self._released.clear()
        self._lose, self._commits_left = lose, commit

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
            while data := client.recv(1 << 16):
                is_commit = b"\r\nEVALSHA\r\n" in data[:32]
                with self._lock:
                    if is_commit and self._mark and self._mark.search(data):
                        self._mark = None
                        if not self._delivered:
                            break
                        chosen.set()
                    elif is_commit and self._commits_left:
                        self._commits_left -= 1
                        if not self._commits_left:
                            chosen.set()
                server.sendall(data)
            if data:
                self.struck.set()
                self._released.wait()
        _hang_up(server)

    def _replies(self, client, server, chosen):
        with suppress(OSError):
            while data := server.recv(1 << 16):
                if chosen.is_set():
                    chosen.clear()
                    lose = self._lose
                    self.struck.set()
                    if lose:
                        break
                    self._released.wait()
                client.sendall(data)
        _hang_up(client)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
