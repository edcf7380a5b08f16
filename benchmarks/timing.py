"""The one timer: wall seconds, CPU seconds and peak memory of a process and its descendants.

Memory is the sum of their resident sizes, sampled 50 times a second. So it counts mapped files,
and counts a shared library once for each process.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parent.parent
LONGEST_SECONDS = 900
SAMPLE_SECONDS = 0.02
SAMPLES_A_CENSUS = 10  # Listing the descendants costs far more than reading their sizes.


@dataclass
class Timing:
    seconds: float = 0.0
    megabytes: float = 0.0
    cpu_seconds: float = 0.0
    output: str = ""

    @property
    def answer(self) -> Any:
        """The last line of the output, as JSON."""
        return json.loads(self.output.splitlines()[-1])


def _tree(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [root := psutil.Process(pid), *root.children(recursive=True)]
    return []


def _megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return process.memory_info().rss / 1e6
    return 0.0


def _cpu_of_tree(pid: int) -> float:
    """With the descendants that have ended."""
    seconds = 0.0
    for process in _tree(pid):
        with suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def end(process: subprocess.Popen) -> None:
    """Kill a process that was started here, with its descendants."""
    if process.poll() is None:
        for member in _tree(process.pid):
            with suppress(psutil.Error):
                member.kill()
    process.wait()


@contextmanager
def watching(pid: int) -> Iterator[Timing]:
    """Time the block, and follow the CPU time and memory of a process tree meanwhile."""
    timing, done = Timing(), threading.Event()

    def sample() -> None:
        for turn in count():
            if turn % SAMPLES_A_CENSUS == 0:
                tree = _tree(pid)
            timing.megabytes = max(timing.megabytes, sum(map(_megabytes, tree)))
            if done.wait(SAMPLE_SECONDS):
                return

    cpu_before = _cpu_of_tree(pid)
    sampler, began = threading.Thread(target=sample), time.perf_counter()
    sampler.start()
    try:
        yield timing
    finally:
        timing.seconds = time.perf_counter() - began
        timing.cpu_seconds = _cpu_of_tree(pid) - cpu_before
        done.set()
        sampler.join()


@contextmanager
def _pinned(cores: int | None) -> Iterator[None]:
    """A process started in the block inherits the limit, on systems that have one."""
    if not (cores and hasattr(os, "sched_setaffinity")):
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def python(arguments: Sequence[object], cores: int | None = None) -> Timing:
    """Run a new interpreter to its end. A failure raises, with the end of its stderr."""
    argv = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        cpu_before, began = _cpu_of_children(), time.perf_counter()
        with _pinned(cores):
            child = subprocess.Popen(
                argv, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, cwd=ROOT
            )
        # Waiting with a timeout polls, which would blur the short times.
        deadline = threading.Timer(LONGEST_SECONDS, end, [child])
        deadline.start()
        try:
            with watching(child.pid) as timing:
                status = child.wait()
                seconds = time.perf_counter() - began
        finally:
            deadline.cancel()
            end(child)
        out.seek(0)
        errors.seek(0)
        if status:
            words = errors.read()[-600:].decode(errors="replace").strip()
            raise RuntimeError(f"status {status} after {seconds:.0f} s: {words}")
        cpu_seconds = _cpu_of_children() - cpu_before
        return Timing(seconds, timing.megabytes, cpu_seconds, out.read().decode())


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def tamis(*words: object, cores: int | None = None, **options: Any) -> Timing:
    """Run a command of Tamis. Its options are given as the Python API takes them."""
    flags = []
    for name, given in options.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list) else [given]:
            flags.append(flag if value is True else f"{flag}={value}")
    return python(["-m", "tamis", *words, *flags], cores)


def call(function: Callable[..., Any], *args: Any) -> Timing:
    """Call a function in a new interpreter. Its arguments and its `answer` travel as JSON."""
    script = (
        f"import json, sys; from {function.__module__} import {function.__name__} as function;"
        " print(json.dumps(function(*json.loads(sys.argv[1]))))"
    )
    return python(["-c", script, json.dumps(args, default=str)])
