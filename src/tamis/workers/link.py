"""What the pool needs of a place where workers run, be it this machine or a cluster."""

import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol


@dataclass
class WorkerLink:
    """A socket to a worker, a way to end it, and what is known of why it failed."""

    socket: socket.socket
    kill: Callable[[], None]
    error: str = ""


class Launcher(Protocol):
    def wanted(self) -> int:
        """How many workers there should be now."""

    def launch(self) -> WorkerLink: ...
