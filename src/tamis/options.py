"""Every option of a run, declared once. The command line, the API and the web form follow."""

import math
import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tamis import __version__
from tamis.errors import UsageError
from tamis.net.proxy import checked_proxy
from tamis.times import duration

if TYPE_CHECKING:
    from tamis.engine.report import Report
    from tamis.topics.topic import Topic

Scope = Literal["prefix", "host", "site", "web"]
FORGETTABLE = ("lang", "domain", "include", "exclude", "scope", "max-depth", "forms", "contact")


@dataclass(frozen=True)
class Option:
    """`convert` takes a value as typed or as Python has it, and raises ValueError if it is bad."""

    help: str
    metavar: str = ""
    convert: Callable[[Any], Any] = str
    many: bool = False
    choices: tuple[str, ...] = ()

    @property
    def is_flag(self) -> bool:
        return self.convert is bool


def option(default: Any, *args: Any, **kwargs: Any) -> Any:
    return field(default=default, metadata={"option": Option(*args, **kwargs)})


def declared(options: type) -> Iterator[tuple[str, Option, Any]]:
    """The name, declaration and default of each option of a class, its own first."""
    for each in sorted(fields(options), key=lambda f: f.name not in options.__annotations__):
        if "option" in each.metadata:
            yield each.name, each.metadata["option"], each.default


def flag(name: str) -> str:
    return "-" * min(len(name), 2) + name.replace("_", "-")


def whole(least: int, most: int = 10**12) -> Callable[[Any], int]:
    def convert(value: Any) -> int:
        if not re.fullmatch(r"\s*\d[\d_]{0,20}\s*", str(value)) or not least <= int(value) <= most:
            upper = f"from {least} to {most}" if most < 10**12 else f"of at least {least}"
            raise ValueError(f"must be a whole number {upper}")
        return int(value)

    return convert


def _pause(value: Any) -> float:
    if not math.isfinite(seconds := duration(value)) or seconds < 0:
        raise ValueError("must be 0 seconds or more")
    return seconds


def _span(value: Any) -> float:
    if not 0 < (seconds := _pause(value)) < 1e9:
        raise ValueError("must be more than 0 seconds")
    return seconds


def _line(value: Any) -> str:
    if not str(value).isprintable() or not str(value).strip():
        raise ValueError("must be one line of text")
    return str(value).strip()


def _header(value: Any) -> str:
    if not re.match(r"[\w!#$%&'*+.^`|~-]+:\s*\S", _line(value), re.ASCII):
        raise ValueError('must look like "Name: value"')
    return _line(value)


def _proxy(value: Any) -> str:
    return checked_proxy(_line(value))


def _contact(value: Any) -> str:
    text = _line(value).removeprefix("mailto:")
    if not (text.isascii() and re.fullmatch(r"[^\s@()]+@[^\s@()]+\.\w+|https?://[^\s@()]+", text)):
        raise ValueError("must be an email address or a web address, in plain letters")
    return text


def _forgettable(value: Any) -> str:
    if (name := str(value).strip().lstrip("-").replace("_", "-")) not in FORGETTABLE:
        raise ValueError(f"must be one of {', '.join(FORGETTABLE)}")
    return name


def _same(value: Any) -> Any:
    return value


@dataclass(kw_only=True)
class WorkOptions:
    """Where the work is done."""

    workers: int | None = option(
        None, "Worker processes. Default: by the cores and the job.", "N", whole(1, 1024)
    )
    ray: str | None = option(
        None, "Run on this Ray cluster; 'local' starts one for the run.", "ADDRESS", _line
    )

    def __post_init__(self) -> None:
        for name, declaration, default in declared(type(self)):
            value = getattr(self, name)
            setattr(self, name, default if value is None else _checked(name, declaration, value))


def _checked(name: str, declaration: Option, value: Any) -> Any:
    try:
        if declaration.choices and value not in declaration.choices:
            raise ValueError(f"must be one of {', '.join(declaration.choices)}")
        if declaration.many:
            return tuple(map(declaration.convert, listed(value)))
        return declaration.convert(value)
    except (ValueError, TypeError) as error:
        shown = "" if name in ("proxy", "header") else f", not {str(value)[:60]!r}"
        raise UsageError(f"{flag(name)} {error}{shown}.") from error


def listed(value: Any) -> list[Any]:
    """One value or several, as a list."""
    return [value] if isinstance(value, str) or not hasattr(value, "__iter__") else list(value)


@dataclass(kw_only=True)
class TopicOptions(WorkOptions):
    """What the pages should be about."""

    topic: "Sequence[str | Topic] | str" = option(
        (), "A topic: a name, and keywords if you like.", '"NAME[: WORD, ...]"', _same, many=True
    )
    topics: str | Path | None = option(
        None, "Topics from a TOML or CSV file, or ready-made: general, deep-web.", "FILE", _same
    )
    model: str | None = option(
        None, "The word model: a hub name, a folder, or 'none'.", "NAME", _line
    )
    change: bool = option(
        False, "Accept other topics, languages, proxy or headers than the saved ones.", "", bool
    )


@dataclass(kw_only=True)
class FetchOptions(WorkOptions):
    """How to fetch. Of these, only the contact is saved."""

    max_time: float | str | None = option(None, "Stop after this long: 90, 15m, 2h.", "T", _span)
    delay: float = option(1.0, "Seconds between requests to one site.", "S", _pause)
    per_site: int = option(1, "Requests at once to one site.", "N", whole(1, 64))
    timeout: float = option(30.0, "Deadline for a whole fetch, in seconds.", "S", _span)
    proxy: str | None = option(None, "Send every request through this proxy.", "URL", _proxy)
    header: Sequence[str] | str = option(
        (),
        "A header, sent only to the addresses that it is given with.",
        '"NAME: VALUE"',
        _header,
        many=True,
    )
    header_origin: Sequence[str] | str = option(
        (), "Send the headers to this origin, such as https://example.org.", "URL", _line, many=True
    )
    contact: str | None = option(
        None,
        "How a site's owner can reach you. It is sent with each request, and saved.",
        "EMAIL_OR_URL",
        _contact,
    )
    user_agent: str = option(
        f"Tamis/{__version__} (focused research crawler)", "The User-Agent to send.", "TEXT", _line
    )
    placement: str | Path | None = option(
        None, "A table of pairwise comparisons, to place sites on workers.", "FILE", _same
    )
    change: bool = option(
        False, "Go on without the proxy or the headers that were used before.", "", bool
    )
    progress: "Callable[[Report], None] | None" = None
    stop: threading.Event = field(default_factory=threading.Event)


@dataclass
class CrawlOptions(TopicOptions, FetchOptions):
    """What to collect is saved with the collection, and stands until it is given anew."""

    urls: Sequence[str] | str = ()
    _: KW_ONLY
    seeds: str | Path | None = option(
        None, "Start addresses: one a line, or a column of a spreadsheet.", "FILE", Path
    )
    lang: Sequence[str] | str = option((), "Keep only this language.", "CODE", _line, many=True)
    domain: Sequence[str] | str = option(
        (), "Visit only this domain, such as .com or gov.uk.", "SUFFIX", _line, many=True
    )
    include: Sequence[str] | str = option(
        (), "Follow only addresses that hold this; * is a wildcard.", "PATTERN", _line, many=True
    )
    exclude: Sequence[str] | str = option(
        (), "Skip addresses that hold this; * is a wildcard.", "PATTERN", _line, many=True
    )
    scope: Scope | None = option(
        None,
        "How far from the seeds. Default: web with a topic or --forms, else host.",
        choices=("prefix", "host", "site", "web"),
    )
    max_pages: int = option(1000, "Requests in this run, robots.txt aside.", "N", whole(1))
    max_depth: int | None = option(None, "Links to follow from a seed, at most.", "N", whole(0))
    forms: bool = option(False, "Hunt for searchable databases.", "", bool)
    forget: Sequence[str] | str = option(
        (),
        "Drop a saved option: lang, domain, include, exclude, scope, max-depth, forms or contact.",
        "OPTION",
        _forgettable,
        many=True,
    )
    site_classifier: str | None = option(
        None,
        "How --forms judges a site by its first page. Default: topic.",
        choices=("topic", "kmeans", "bayes"),
    )
    search_engine: str | None = option(
        None, "A SearXNG instance, to find seeds and more sites.", "URL", _line
    )
    render: str | None = option(
        None,
        "Run JavaScript in Chromium: auto is for pages that are empty without it.",
        choices=("never", "auto", "always"),
    )


@dataclass(kw_only=True)
class RefreshOptions(FetchOptions):
    budget: int | None = option(
        None, "Requests in a round. Default: check each kept page once.", "N", whole(1)
    )
    watch: bool = option(False, "Go on for good, one round after another.", "", bool)
    every: float | str = option(3600.0, "With --watch, the time from round to round.", "T", _span)
    after_round: "Callable[[Report], None]" = lambda report: None


@dataclass
class CategorizeOptions(TopicOptions):
    paths: Sequence[str | Path] | str | Path = ()
    _: KW_ONLY
    method: str = option(
        "learned", "Self-training, or the keyword formula.", choices=("learned", "keywords")
    )
    frequent: int = option(
        3, "With keywords: how often a keyword must occur to count whole.", "N", whole(1)
    )
    exhaustive: bool = option(False, "Every page is on one of the topics.", "", bool)
    progress: Callable[[int], None] | None = None


def contact_from_environment() -> str | None:
    value = os.environ.get("TAMIS_CONTACT", "").strip()
    try:
        return _contact(value) if value else None
    except ValueError as error:
        raise UsageError(f"TAMIS_CONTACT {error}, not {value[:60]!r}.") from error


def whole_option(name: str, value: Any, least: int = 1) -> int:
    """Check a count that is no field of an options class."""
    count: int = _checked(name, Option("", convert=whole(least)), value)
    return count
