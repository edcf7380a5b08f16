"""Whose program is at the other end of a loopback connection."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_LOCAL, _REMOTE, _STATE, _USER, _INODE = 1, 2, 3, 7, 9  # Columns.
_ESTABLISHED = "01"

Address = tuple[str, int]


def is_stranger(client: Address, server: Address) -> bool:
    """Whether the client may belong to another user.

    Linux names each socket's user, even of programs that may not be looked into, such as sshd.
    Elsewhere the socket must be found among those of this user's own programs.
    """
    lines = []
    for table in TABLES:
        with suppress(OSError):
            lines += table.read_text().splitlines()[1:]
    if lines:
        return _is_stranger_in(lines, client[1], server[1])
    own_name = _user_of(os.getpid())
    return not (own_name and any(_user_of(pid) == own_name for pid in _holders(client, server)))


def _is_stranger_in(lines: list[str], client_port: int, server_port: int) -> bool:
    """Root is no stranger, and a socket that has been closed has no owner.

    A client that is not listed, while the server's end is still open, runs on this system's host,
    as with Windows and its Linux subsystem.
    """
    client, server = f":{client_port:04X}", f":{server_port:04X}"
    sockets = [line.split() for line in lines if client in line and server in line]
    if own := [s for s in sockets if s[_LOCAL].endswith(client) and s[_REMOTE].endswith(server)]:
        return any(int(s[_USER]) not in (0, os.geteuid()) or s[_INODE] == "0" for s in own)
    return not any(s[_STATE] == _ESTABLISHED for s in sockets)


def _holders(client: Address, server: Address) -> Iterator[int]:
    """The processes that hold the client's end, of those that this user may ask about."""

    def is_it(socket: Any) -> bool:
        ends = (socket.laddr, socket.raddr)
        return [(e.ip.removeprefix("::ffff:"), e.port) for e in ends if e] == [client, server]

    try:
        yield from (each.pid for each in psutil.net_connections("tcp") if each.pid and is_it(each))
    except psutil.AccessDenied:  # macOS shows a user only their own processes, one at a time.
        for pid in reversed(psutil.pids()):
            with suppress(psutil.Error, OSError):
                if any(map(is_it, psutil.Process(pid).net_connections("tcp"))):
                    yield pid


def _user_of(pid: int) -> str | None:
    with suppress(psutil.Error, OSError):
        return psutil.Process(pid).username()
    return None
