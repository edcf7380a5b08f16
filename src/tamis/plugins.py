"""The user's own code: `keep(page)`, `fields(page)` and `score(link)`.

It runs in the process that was asked to run it, and never in a worker. So it is not pickled or
installed on a cluster, may keep state, and may be slow without being taken for a hung worker.
"""

import dataclasses
import inspect
import logging
import math
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import orjson
from xxhash import xxh3_64_hexdigest

from tamis.code_digest import digest_of
from tamis.content.stored_body import StoredBody
from tamis.errors import UsageError

HOOKS = ("keep", "fields", "score")
NAMED_FAILURES = 5
LARGEST_SCORE = 1e6


log = logging.getLogger("tamis")


class PluginPage:
    """What `keep` and `fields` are given. `html` is empty for a PDF or a text file."""

    def __init__(self, title: str, lang: str | None, body: StoredBody) -> None:
        self.url, self.title, self.text, self.lang = body.url, title, body.text, lang
        self.headers, self._body = dict(body.headers), body

    @cached_property
    def html(self) -> str:
        return self._body.html()

    @cached_property
    def markdown(self) -> str:
        return self._body.markdown()


class PluginLink(NamedTuple):
    """What `score` is given. `parent` is the address of the page on which it was first found."""

    url: str
    anchor: str
    depth: int
    parent: str | None


class Ruling(NamedTuple):
    """`keep` is None if nothing decided it. `fields` is JSON."""

    keep: bool | None
    fields: str | None
    error: str | None


class Plugin:
    """`digest` changes with the code, so that stored pages are put to each new version once."""

    def __init__(self, functions: Mapping[str, Callable[[Any], Any]], digest: str) -> None:
        self._functions, self.digest = functions, digest
        self.judges_pages = "keep" in functions or "fields" in functions
        self.scores_links = "score" in functions
        self.failures = 0

    def rule(self, page: PluginPage) -> Ruling:
        """A page on which it fails is kept."""
        keep, error = self._call("keep", page, bool)
        fields, later = (None, None) if keep is False else self._call("fields", page, _as_json)
        return Ruling(keep, fields, error or later)

    def score(self, link: PluginLink) -> float:
        return self._call("score", link, _as_score)[0] or 0.0

    def _call[T](
        self, name: str, given: PluginPage | PluginLink, convert: Callable[[Any], T]
    ) -> tuple[T | None, str | None]:
        if not (function := self._functions.get(name)):
            return None, None
        try:
            return convert(function(given)), None
        except (Exception, SystemExit) as error:
            described = _described(error, getattr(function, "__code__", None))
        self.failures += 1
        if self.failures <= NAMED_FAILURES:
            log.warning("The plug-in's %s() failed on %s: %s", name, given.url, described)
        return None, f"{name}() failed: {described}"


def load_plugin(given: Any) -> Plugin:
    """From a file, a module or object, functions with the hooks' names, or a dict of functions."""
    name, source = "The plug-in", b""
    if isinstance(given, str | os.PathLike):
        name = f"The plug-in {given}"
        given, source = _imported(Path(given).expanduser())
    if inspect.isroutine(given) or isinstance(given, list | tuple):
        listed = given if isinstance(given, list | tuple) else [given]
        given = {getattr(each, "__name__", repr(each)): each for each in listed}
    if not isinstance(given, Mapping):
        found = {hook: getattr(given, hook, None) for hook in HOOKS}
        given = {hook: f for hook, f in found.items() if f not in (None, dataclasses.fields)}
    if strangers := [key for key in given if key not in HOOKS]:
        raise UsageError(
            f"plugin= takes functions named keep, fields or score, not {strangers[0]}."
            " A dict can name them: plugin={'keep': function}"
        )
    if not given:
        raise UsageError(f"{name} has none of keep(page), fields(page) and score(link).")
    for hook, function in given.items():
        if not _takes_one(function):
            raise UsageError(f"{name}: {hook} must be a plain function of one argument.")
    return Plugin(given, xxh3_64_hexdigest(source) if source else digest_of(dict(given)))


def _imported(path: Path) -> tuple[ModuleType, bytes]:
    """As with a script, the modules beside it can be imported."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read the plug-in {path}: {error.strerror}.") from error
    module = sys.modules["tamis_plugin"] = ModuleType("tamis_plugin")
    module.__file__, code = str(path), None
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        exec(code := compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise UsageError(f"The plug-in does not import: {_described(error, code)}") from error
    return module, source


def _takes_one(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return False
    except ValueError:  # A built-in function may not say.
        return True
    return not (inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function))


def _described(error: BaseException, code: CodeType | None) -> str:
    """The error, with the last line of the user's own file that led to it."""
    said = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
    if not code:
        return said
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == code.co_filename]
    return f"{said} ({Path(code.co_filename).name}, line {(lines or [code.co_firstlineno])[-1]})"


def _as_json(fields: Any) -> str | None:
    if not isinstance(fields, Mapping | None):
        raise TypeError(f"it must return a dict, not {type(fields).__name__}")
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    return orjson.dumps(dict(fields), option=options).decode() if fields else None


def _as_score(score: Any) -> float:
    if math.isnan(number := float(score or 0)):
        raise ValueError("it must return a number, not NaN")
    return max(-LARGEST_SCORE, min(number, LARGEST_SCORE))
