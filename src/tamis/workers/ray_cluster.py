"""Joining or starting a Ray cluster, and launching workers on its nodes."""

import os
import signal
import site
import socket
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from tamis import __version__
from tamis.errors import TamisError, UsageError, import_extra
from tamis.workers.link import Launcher, WorkerLink
from tamis.workers.ray_bridge import MONITOR_SECONDS, Actor, Bridge
from tamis.workers.subprocesses import ONE_THREAD

PROBE_SECONDS = 60.0
CONNECTING_SECONDS = 4.0


@contextmanager
def connected(address: str, workers: int | None) -> Iterator[Launcher]:
    """The cluster at `address`. A session that the user has opened is used, and left open."""
    with ExitStack() as stack:
        if address == "local":  # Ray reads this as it is imported.
            stack.enter_context(_environment(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"))
        ray: Any = import_extra("ray", "ray")
        if not ray.is_initialized():
            stack.enter_context(_session(ray, address))
        yield stack.enter_context(closing(_RayLauncher(ray, workers)))


class _RayLauncher:
    """Actors reserve no CPU, or the one for isolated pages could not start on a full cluster."""

    def __init__(self, ray: Any, workers: int | None) -> None:
        self._ray, self._workers = ray, workers
        self._actors = ray.remote(num_cpus=0, max_concurrency=2)(Actor)
        self._bridges: dict[Bridge, str] = {}
        self._cpus: dict[str, int] = {}
        self._failure: TamisError | None = None
        self._closing = threading.Event()
        self._list_nodes()
        if not self._cpus:
            raise TamisError("The Ray cluster has no CPUs. Add a node: ray start --address HEAD")
        self._monitor = threading.Thread(target=self._watch_nodes, daemon=True)
        self._monitor.start()

    def wanted(self) -> int:
        if self._failure:
            raise self._failure
        return self._workers or sum(self._cpus.values()) or 1

    def launch(self) -> WorkerLink:
        """On the node with the fewest workers for its CPUs. With no node left, it waits for one."""
        self._bridges = {
            bridge: node for bridge, node in self._bridges.items() if bridge.is_running
        }
        cpus, taken = (
            self._cpus,
            Counter(n for b, n in self._bridges.items() if not b.ended.is_set()),
        )
        node = min(cpus, key=lambda node: (taken[node] + 1) / cpus[node], default="")
        where = {"scheduling_strategy": self._on(node)} if node else {"num_cpus": 1}
        bridge = Bridge(self._ray, self._actors.options(**where).remote())
        self._bridges[bridge] = node
        return bridge.link

    def close(self) -> None:
        """No thread may still be inside Ray when it shuts down."""
        self._closing.set()
        for bridge in self._bridges:
            bridge.end()
        deadline = time.monotonic() + CONNECTING_SECONDS
        for thread in [self._monitor, *(t for bridge in self._bridges for t in bridge.threads)]:
            thread.join(max(0, deadline - time.monotonic()))

    def _on(self, node: str) -> Any:
        return self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node, soft=False)

    def _watch_nodes(self) -> None:
        while not self._closing.wait(MONITOR_SECONDS):
            try:
                self._list_nodes()
            except TamisError as error:
                self._failure = error
            except self._ray.exceptions.RayError:
                continue  # The head may only be busy.

    def _list_nodes(self) -> None:
        """A new node counts once it has shown that it runs this version of Tamis."""
        nodes = [n for n in self._ray.nodes() if n["Alive"] and n["Resources"].get("CPU", 0) >= 1]
        probe = self._ray.remote(num_cpus=0, max_retries=0)(_version_probe())
        answers = {
            node["NodeID"]: probe.options(scheduling_strategy=self._on(node["NodeID"])).remote()
            for node in nodes
            if node["NodeID"] not in self._cpus
        }
        self._cpus = {
            node["NodeID"]: int(node["Resources"]["CPU"])
            for node in nodes
            if node["NodeID"] in self._cpus or self._is_fit(node, answers[node["NodeID"]])
        }

    def _is_fit(self, node: dict[str, Any], answer: Any) -> bool:
        """It waits in short steps, since the run may end while a node is still starting."""
        deadline = time.monotonic() + PROBE_SECONDS
        try:
            while not self._ray.wait([answer], timeout=MONITOR_SECONDS)[0]:
                if self._closing.is_set() or time.monotonic() > deadline:
                    return False
            version = self._ray.get(answer)
        except self._ray.exceptions.RayError:  # It has died since it was listed.
            return False
        if version != __version__:
            has = f"Tamis {version}" if version else "no Tamis"
            raise TamisError(
                f"The Ray node {node['NodeManagerAddress']} has {has}."
                f" Install Tamis {__version__} in the Python that runs Ray there."
            )
        return True


def _version_probe() -> Any:
    """A nested function travels by value, so it runs on a node that lacks this module."""

    def tamis_version() -> str | None:
        try:
            import tamis
        except ImportError:
            return None
        return getattr(tamis, "__version__", None)

    return tamis_version


@contextmanager
def _session(ray: Any, address: str) -> Iterator[None]:
    with ExitStack() as stack:
        if (handler := signal.getsignal(signal.SIGTERM)) is not None:  # Ray sets its own.
            stack.callback(_restore, handler)
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="tamis-ray-"))
        stack.callback(ray.shutdown)
        quiet = {"logging_level": "CRITICAL", "log_to_driver": False}
        try:
            if address == "local":
                with _environment(**offline_settings(Path(home)), **ONE_THREAD):
                    ray.init("local", include_dashboard=False, **quiet)
            else:
                _check_reachable(address)
                ray.init(address, **quiet)
        except Exception as error:  # Ray raises a plain Exception for a node that starts slowly.
            raise _refusal(address, error) from error
        yield


def offline_settings(home: Path) -> dict[str, str]:
    """The environment in which a Ray head talks to loopback only.

    Even with usage statistics off, a head reports that they are off, and asks the clouds' metadata
    services where it is, unless its home folder describes the cluster. So it gets its own home.
    """
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n", "utf-8")
    return {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "nowhere",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_worker_niceness": "0",  # At Ray's 15, they all but stop on a busy machine.
    }


def _check_reachable(address: str) -> None:
    """Fail at once if nothing listens there. Ray itself would go on trying for minutes."""
    if "://" in address:
        raise UsageError(
            f"--ray cannot use {address!r}: Ray's client is not supported. Run tamis on a machine"
            " of the cluster, and give the head's HOST:PORT, which is usually 6379, or auto."
        )
    if address != "auto":
        host, _, port = address.rpartition(":")
        if not host or not port.isdecimal() or int(port) > 65535:
            raise UsageError(f"--ray must be HOST:PORT, auto or local, not {address!r}.")
        socket.create_connection((host.strip("[]"), int(port)), CONNECTING_SECONDS).close()


def _refusal(address: str, error: BaseException) -> TamisError:
    if isinstance(error, TamisError):
        return error
    said = " ".join(str(error.__cause__ or error).split()).rstrip(".")
    if "version mismatch" in said.lower():
        return TamisError(f"{said}. Use the same Ray and Python here as on the cluster.")
    return TamisError(f"Cannot use the Ray cluster at {address}: {said}. Check `ray status` there.")


def _restore(handler: Any) -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)


@contextmanager
def _environment(**settings: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
