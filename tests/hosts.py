"""A Ray head and two nodes, each in a network namespace that has no route to anywhere else.

The head's namespace holds the bridge between them, the test's web and the `tamis` command. A node
has its own host name and processes, and an empty folder where the head has its files and caches.
"""

import ctypes
import os
import secrets
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil

import tamis
from tamis.cache import cache_folder
from tamis.workers.ray_cluster import offline_settings

from web import Web

ADDRESSES = {"head": "10.77.0.1", "one": "10.77.0.2", "two": "10.77.0.3"}
HEAD = f"{ADDRESSES['head']}:6379"
RAY = Path(sys.executable).with_name("ray")
NEW_NETWORK = 0x40000000
# Left to itself, Ray finds a host's own address by asking for a route to a public one.
SITECUSTOMIZE = f"""
from ray._private import services

def toward_the_head(address=None, plain=services.node_ip_address_from_perspective):
    return plain(address or {HEAD!r})

services.node_ip_address_from_perspective = toward_the_head
"""


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


class Hosts(ExitStack):
    """`folder` is the head's alone, and `environment` is for its commands."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self._prefix, self._rays = folder, f"tamis-{secrets.token_hex(3)}", {}
        self._hidden = Path(os.environ.get("HF_HOME", Path.home() / ".cache/huggingface"))
        self.environment = os.environ | offline_settings(folder)
        code = Path(self.enter_context(tempfile.TemporaryDirectory()))
        (code / "sitecustomize.py").write_text(SITECUSTOMIZE)
        self.environment |= {
            "PYTHONPATH": f"{code}:{Path(tamis.__file__).parent.parent}",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "HF_HOME": str(self._hidden),
            "XDG_CACHE_HOME": str(cache_folder().parent),
        }

    def start(self):
        head = self._namespace("head")
        for host, address in ADDRESSES.items():
            ip(f"netns add {(name := self._namespace(host))}")
            self.callback(ip, f"netns delete {name}")
            if host == "head":
                ip(f"-n {head} link add eth0 type bridge")
            else:
                ip(f"-n {head} link add {host} type veth peer name eth0 netns {name}")
                ip(f"-n {head} link set {host} master eth0 up")
            ip(f"-n {name} address add {address}/24 dev eth0")
            ip(f"-n {name} link set eth0 up")
            ip(f"-n {name} link set lo up")
        for host in ADDRESSES:
            self.callback(self.stop_ray, host)
            self.start_ray(host)

    def on(self, host, *argv):
        return ["ip", "netns", "exec", self._namespace(host), *map(str, argv)]

    def start_ray(self, host):
        """Ray's processes are in a process namespace, so they all end with the first."""
        options = [f"--node-ip-address={ADDRESSES[host]}", "--object-store-memory=80000000"]
        if host == "head":
            options += ["--head", "--num-cpus=0", "--include-dashboard=false"]
            options += [f"--temp-dir={self.folder}/ray"]
        else:
            options += [f"--address={HEAD}", "--num-cpus=1"]
        hidden = [self.folder, self._hidden, cache_folder(), "/dev/shm"] * (host != "head")
        steps = [f"hostname {host}", *(f"mount -t tmpfs none '{each}'" for each in hidden)]
        steps += [f"'{RAY}' start {' '.join(options)} >&2", "echo ready", "read _"]
        alone = ["unshare", "--uts", "--mount-proc", "--pid", "--kill-child"]
        self._rays[host] = ray = subprocess.Popen(
            self.on(host, *alone, "sh", "-ec", "\n".join(steps)),
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert ray.stdout.readline() == b"ready\n"

    def stop_ray(self, host):
        if ray := self._rays.pop(host, None):
            ray.communicate()

    def restart_ray(self, host):
        self.stop_ray(host)
        self.start_ray(host)

    def is_running(self, host):
        """A node that the head has given up ends itself."""
        processes = psutil.Process(self._rays[host].pid).children(recursive=True)
        states = (each.as_dict(["name", "status"]) for each in processes)
        return any(s["name"] == "raylet" and s["status"] != psutil.STATUS_ZOMBIE for s in states)

    def sees(self, host, path):
        return Path(f"/proc/{self._rays[host].pid}/root{path}").exists()

    def cut_off(self, host):
        """Its packets are dropped, and neither side is told."""
        ip(f"-n {self._namespace('head')} link set {host} nomaster")

    def bring_back(self, host):
        ip(f"-n {self._namespace('head')} link set {host} master eth0")

    def serve(self, pages):
        """A socket belongs to the namespace of the thread that made it."""

        def inside():
            with Path("/run/netns", self._namespace("head")).open() as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), NEW_NETWORK) == 0
            return Web(pages, host=ADDRESSES["head"])

        with ThreadPoolExecutor(1) as thread:
            self.callback((web := thread.submit(inside).result()).close)
        return web

    def _namespace(self, host):
        return f"{self._prefix}-{host}"
