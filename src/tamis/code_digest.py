"""A digest of what a function does: its code, and the variables and functions that it uses."""

import dis
import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import pairwise
from pathlib import PurePath
from types import CodeType, FunctionType

from xxhash import xxh3_64_hexdigest

DEEPEST = 16

_STORES = ("STORE_GLOBAL", "STORE_DEREF")
_ADDERS = ("append", "add", "extend", "update", "setdefault")
_PLAIN = (str, bytes, int, float, complex, range, date, PurePath, type(None))


def digest_of(value: object) -> str:
    return xxh3_64_hexdigest(ascii(_CodeReader().content(value, 0)).encode())


class _CodeReader:
    """Only the first function's module is looked into. The rest are libraries, known by name."""

    def __init__(self) -> None:
        self._module: str | None = None
        self._seen: set[int] = set()

    def content(self, value: object, depth: int) -> object:
        if isinstance(value, _PLAIN):
            return value
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, self.content(value.co_consts, depth)
        if depth > DEEPEST:
            return None
        if isinstance(value, Mapping):
            return self.content(list(value.items()), depth)
        if isinstance(value, set | frozenset):
            return sorted(ascii(self.content(each, depth + 1)) for each in value)
        if isinstance(value, list | tuple):
            return [self.content(each, depth + 1) for each in value]
        return self.content(self._parts(value), depth)

    def _parts(self, value: object) -> object:
        if isinstance(value, partial):
            return value.func, value.args, value.keywords
        if inspect.ismethod(value):
            return value.__func__, value.__self__
        name = getattr(value, "__name__", type(value).__name__)
        if callable(value):
            self._module = self._module or getattr(value, "__module__", None)
        if id(value) in self._seen or getattr(value, "__module__", None) != self._module:
            return str(name)
        self._seen.add(id(value))
        if isinstance(value, FunctionType):
            return value.__code__, value.__defaults__, value.__kwdefaults__, list(_used(value))
        return dict(getattr(value, "__dict__", {})), None if inspect.isclass(value) else type(value)


def _used(function: FunctionType) -> Iterator[object]:
    """What it reads from outside itself. A tally or a log that it keeps is no input."""
    code, cells = function.__code__, function.__closure__ or ()
    steps = list(_instructions(code))
    written = {
        step.argval
        for step, following in pairwise(steps)
        if step.opname in _STORES or following.argval in _ADDERS
    }
    for name, cell in zip(code.co_freevars, cells, strict=True):
        with suppress(ValueError):  # It has no value yet.
            yield None if name in written else cell.cell_contents
    for step in steps:
        if step.opname == "LOAD_GLOBAL" and step.argval not in written:
            yield function.__globals__.get(step.argval)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)
