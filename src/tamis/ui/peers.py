"""Whose program is at the other end of a loopback connection. Only Linux says."""

import os
from contextlib import suppress
from pathlib import Path

TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_LOCAL, _REMOTE, _STATE, _USER, _INODE = 1, 2, 3, 7, 9  # Columns.
_ESTABLISHED = "01"


def is_stranger(client_port: int, server_port: int) -> bool:
    """Whether the client may belong to another user than this one or root.

    A socket that has been closed has no owner. A client that is not listed, while the server's end
    is still open, runs on this system's host, as with Windows and its Linux subsystem.
    """
    rows = []
    for table in TABLES:
        with suppress(OSError):
            rows += table.read_text().splitlines()[1:]
    client, server = f":{client_port:04X}", f":{server_port:04X}"
    sockets = [row.split() for row in rows if client in row and server in row]
    if own := [s for s in sockets if s[_LOCAL].endswith(client) and s[_REMOTE].endswith(server)]:
        return any(int(s[_USER]) not in (0, os.geteuid()) or s[_INODE] == "0" for s in own)
    return bool(rows) and not any(s[_STATE] == _ESTABLISHED for s in sockets)
