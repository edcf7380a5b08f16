"""Child processes, each with a socket to its parent, made in the same way on every system.

Windows cannot hand a socket down, so the child connects to a loopback port. Any local user can
reach that port, and the messages are pickles, so each side first proves itself with a secret.
The secrets go through the child's standard input, which no other user can read.
"""

import os
import selectors
import socket
import subprocess
import sys
import time
from contextlib import suppress
from hmac import compare_digest

LOOPBACK = "127.0.0.1"
SECRET_BYTES = 32
CONNECTING_SECONDS = 60.0
MOST_UNPROVEN = 32
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class ChildProcess:
    """A module of Tamis in a new interpreter. The user's script is never imported again."""

    def __init__(self, module: str, *args: str) -> None:
        self._listener = socket.create_server((LOOPBACK, 0))
        self._theirs, self._ours = os.urandom(SECRET_BYTES), os.urandom(SECRET_BYTES)
        self.port: int = self._listener.getsockname()[1]
        # The folder of the user's script goes last, so that its files shadow no module.
        first = 0 if sys.flags.safe_path else 1
        path = os.pathsep.join(filter(None, sys.path[first:] + sys.path[:first]))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": path},
            # Ctrl-C is the parent's to handle, and does not reach another process group. Each
            # system ignores the other's way to ask for one.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self.process.stdin
        with suppress(OSError), self.process.stdin as pipe:
            pipe.write(self._theirs + self._ours + self.port.to_bytes(2))

    def accept(self) -> socket.socket:
        """The socket to the child. If the child failed to connect, it is one that has ended."""
        with self._listener:
            connection = self._await_proof()
        if not connection:
            connection, other_end = socket.socketpair()
            other_end.close()
            return connection
        with suppress(OSError):  # Whoever reads from it will find that the child has gone.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.sendall(self._ours)
        return connection

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self._listener.close()

    def _await_proof(self) -> socket.socket | None:
        """All callers are heard at once, so that a silent one cannot keep the child waiting."""
        unproven: dict[socket.socket, bytes] = {}
        proven = None
        deadline = time.monotonic() + CONNECTING_SECONDS

        def hang_up(caller: socket.socket) -> None:
            selector.unregister(caller)
            del unproven[caller]
            caller.close()

        with selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            while not proven and time.monotonic() < deadline:
                has_ended = self.process.poll() is not None
                ready = {key.fileobj for key, _ in selector.select(0.05)}
                if has_ended and not ready:
                    break
                for caller in [caller for caller in unproven if caller in ready]:
                    unproven[caller] += (data := _receive(caller, SECRET_BYTES))
                    if compare_digest(unproven[caller], self._theirs):
                        proven = caller
                    elif not data or len(unproven[caller]) >= SECRET_BYTES:
                        hang_up(caller)
                if self._listener in ready and not proven:
                    if len(unproven) >= MOST_UNPROVEN:
                        hang_up(next(iter(unproven)))
                    with suppress(ConnectionError):
                        unproven[caller := self._listener.accept()[0]] = b""
                        selector.register(caller, selectors.EVENT_READ)
        for caller in unproven.keys() - {proven}:
            caller.close()
        return proven


class ParentProcess:
    """The child's side. It connects at once, so that its parent need not wait for its imports."""

    def __init__(self) -> None:
        given = sys.stdin.buffer.read()
        self._expected, port = given[SECRET_BYTES:-2], int.from_bytes(given[-2:])
        self._socket = socket.socket()
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not self._expected:  # The parent died before it could write.
            os._exit(1)
        try:
            self._socket.connect((LOOPBACK, port))
            self._socket.sendall(given[:SECRET_BYTES])
        except ConnectionError:
            os._exit(1)

    def accept(self) -> socket.socket:
        """The socket, once the parent has proved itself. If it has gone, this process ends."""
        proof = b""
        while len(proof) < SECRET_BYTES:
            if not (data := _receive(self._socket, SECRET_BYTES - len(proof))):
                break
            proof += data
        if not compare_digest(proof, self._expected):
            os._exit(1)
        return self._socket


def _receive(connection: socket.socket, most: int) -> bytes:
    try:
        return connection.recv(most)
    except OSError:
        return b""
