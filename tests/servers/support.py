"""Free ports, waiting on conditions, and child processes that do not outlive the run."""

import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

HOST = "127.0.0.1"
PATIENCE_S = 240  # The first worker after an install compiles its kernels, perhaps on a busy machine.

# A tethered child dies with the thread that started it, so one lasting thread starts them all.
_parent_thread = ThreadPoolExecutor(1)


def free_ports(count):
    sockets = [socket.create_server((HOST, 0)) for _ in range(count)]
    ports = [bound.getsockname()[1] for bound in sockets]
    for bound in sockets:
        bound.close()
    return ports


def wait_for(condition, what, timeout_s=PATIENCE_S, ignoring=()):
    """The first true value of `condition()`. `what` names it on failure, and may be a function."""
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            if value := condition():
                return value
        except ignoring:
            pass
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s} s for {what() if callable(what) else what}")
        time.sleep(0.02)


def spawn(command, log_path, **options):
    """Starts `command` with its output appended to a file. On Linux it dies with this process."""
    if not shutil.which(command[0]):
        raise RuntimeError(f"{command[0]} is not installed; run tests/servers/install.sh")
    tether = ["setpriv", "--pdeathsig", "KILL"] if shutil.which("setpriv") else []
    with log_path.open("ab") as log:
        words = [*tether, *map(str, command)]
        return _parent_thread.submit(subprocess.Popen, words, stdout=log, stderr=log, **options).result()
