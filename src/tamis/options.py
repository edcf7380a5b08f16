"""Every option of a run, declared once. The command line, the API and the web form follow."""

from __future__ import annotations  # They are inspected, and name types that are slow to import.

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from tamis import __version__
from tamis.errors import UsageError
from tamis.option_values import (
    Checked,
    Option,
    checked,
    contact_address,
    declared,
    file,
    flag,
    header_line,
    line,
    listed,
    option,
    path,
    pause,
    proxy_address,
    selector,
    span,
    text,
    topic_value,
    unchecked,
    whole,
)

__all__ = ["Option", "declared", "flag", "listed"]

if TYPE_CHECKING:
    from tamis.engine.report import Report
    from tamis.inputs.logins import Logins
    from tamis.plugins import Plugin
    from tamis.topics.topic import Topic

Scope = Literal["prefix", "host", "site", "web"]
FORGETTABLE = (
    "lang",
    "domain",
    "include",
    "exclude",
    "scope",
    "max-depth",
    "forms",
    "contact",
    "keep",
    "select",
    "drop",
    "plugin",
    "removed",
    *("delay", "per-site", "timeout", "user-agent"),
)


def _forgettable(value: Any) -> str:
    if (name := str(value).strip().lstrip("-").replace("_", "-")) not in FORGETTABLE:
        raise ValueError(f"must be one of {', '.join(FORGETTABLE)}")
    return name


@dataclass(frozen=True)
class Manners:
    """The defaults of the options about fetching that are saved."""

    delay: float = 1.0
    per_site: int = 1
    timeout: float = 30.0
    user_agent: str = f"Tamis/{__version__} (focused research crawler)"


@dataclass(kw_only=True)
class WorkOptions(Checked):
    """Where the work is done."""

    workers: int | None = option(
        None, "Worker processes. Default: by the cores and the job.", "N", whole(1, 1024)
    )
    ray: str | None = option(
        None, "Run on this Ray cluster; 'local' starts one for the run.", "ADDRESS", line
    )


@dataclass(kw_only=True)
class TopicOptions(WorkOptions):
    """What the pages should be about."""

    topic: Sequence[str | Topic] | str = option(
        (),
        "A topic: a name, and keywords if you like.",
        '"NAME[: WORD, ...]"',
        topic_value,
        many=True,
    )
    topics: str | Path | None = option(
        None, "Topics from a TOML or CSV file, or ready-made: general, deep-web.", "FILE", path
    )
    model: str | None = option(
        None, "The word model: a hub name, a folder, or 'none'.", "NAME", line
    )
    change: bool = option(
        False, "Accept other topics, languages, selectors, proxy or logins than before.", "", bool
    )


@dataclass(kw_only=True)
class PluginOptions(WorkOptions):
    """`hooks` is the plug-in once it is loaded."""

    plugin: Any = option(
        None,
        "A Python file with keep(page), fields(page) or score(link).",
        "FILE",
        unchecked,
        is_local=True,
    )
    hooks: Plugin | None = field(default=None, init=False, repr=False)


@dataclass(kw_only=True)
class TextOptions(PluginOptions):
    """What a page's text is. The selectors are saved."""

    select: Sequence[str] | str = option(
        (), "Take the text from what this matches; body is all of it.", "CSS", selector, many=True
    )
    drop: Sequence[str] | str = option(
        (), "Leave what this matches out of the text.", "CSS", selector, many=True
    )


@dataclass(kw_only=True)
class FetchOptions(PluginOptions):
    """How to fetch. The contact and the `Manners` are saved, and no secret is."""

    max_time: float | str | None = option(None, "Stop after this long: 90, 15m, 2h.", "T", span)
    delay: float | None = option(None, "Seconds between requests to one site.", "S", pause)
    per_site: int | None = option(None, "Requests at once to one site.", "N", whole(1, 64))
    timeout: float | None = option(None, "Deadline for a whole fetch, in seconds.", "S", span)
    proxy: str | None = option(None, "Send every request through this proxy.", "URL", proxy_address)
    header: Sequence[str] | Mapping[str, str] | str = option(
        (),
        "A header, sent only to the addresses that it is given with. @FILE reads them from a file.",
        '"NAME: VALUE"',
        header_line,
        many=True,
        joint=": ",
    )
    cookies: str | Path | None = option(
        None, "A browser's cookies.txt, for the seeds' sites.", "FILE", file, is_local=True
    )
    netrc: bool = option(
        False, "Sign in to the seeds' hosts from ~/.netrc.", "", bool, is_local=True
    )
    header_origin: Sequence[str] | str = option(
        (), "Send the headers to this origin, such as https://example.org.", "URL", line, many=True
    )
    contact: str | None = option(
        None,
        "How a site's owner can reach you. It is sent with each request, and saved.",
        "EMAIL_OR_URL",
        contact_address,
    )
    user_agent: str | None = option(None, "The User-Agent to send.", "TEXT", line)
    placement: str | Path | None = option(
        None, "A table of pairwise comparisons, to place sites on workers.", "FILE", path
    )
    change: bool = option(
        False, "Go on without the proxy, logins or plug-in that were used before.", "", bool
    )
    progress: Callable[[Report], None] | None = None
    stop: threading.Event = field(default_factory=threading.Event)
    logins: Logins | None = field(default=None, init=False, repr=False)


@dataclass
class CrawlOptions(TopicOptions, TextOptions, FetchOptions):
    """What to collect is saved with the collection, and stands until it is given anew.

    Without `trust_seeds`, the `urls` get no logins and may not lead to a private address.
    """

    urls: Sequence[str] | str = ()
    _: KW_ONLY
    seeds: str | Path | None = option(
        None, "Start addresses: one a line, or a column of a spreadsheet.", "FILE", file
    )
    lang: Sequence[str] | str = option((), "Keep only this language.", "CODE", line, many=True)
    domain: Sequence[str] | str = option(
        (), "Visit only this domain, such as .com or gov.uk.", "SUFFIX", line, many=True
    )
    include: Sequence[str] | str = option(
        (), "Follow only addresses that hold this; * is a wildcard.", "PATTERN", line, many=True
    )
    exclude: Sequence[str] | str = option(
        (), "Skip addresses that hold this; * is a wildcard.", "PATTERN", line, many=True
    )
    keep: Sequence[str] | str = option(
        (), "Keep only addresses that hold this, and follow the others.", "PATTERN", line, many=True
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
        f"Drop what is saved of one of: {', '.join(FORGETTABLE)}.",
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
        None, "A SearXNG instance or a MediaWiki, to find seeds.", "URL", line
    )
    render: str | None = option(
        None,
        "Run JavaScript in Chromium: auto is for pages that are empty without it.",
        choices=("never", "auto", "always"),
    )
    trust_seeds: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.urls = checked("urls", Option("", convert=text, many=True), self.urls or ())


@dataclass
class ImportOptions(TextOptions):
    """With a `root`, files get the addresses that they would have if it were the top folder."""

    paths: Sequence[str | Path] | str | Path = ()
    _: KW_ONLY
    change: bool = option(
        False, "Accept other selectors than the saved ones, or go on without the plug-in.", "", bool
    )
    progress: Callable[[int], None] | None = None
    root: Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.paths = checked("paths", Option("", convert=file, many=True), self.paths)


@dataclass(kw_only=True)
class RefreshOptions(FetchOptions):
    budget: int | None = option(
        None, "Requests in a round. Default: check each kept page once.", "N", whole(1)
    )
    watch: bool = option(False, "Go on for good, one round after another.", "", bool)
    every: float | str = option(3600.0, "With --watch, the time from round to round.", "T", span)
    after_round: Callable[[Report], None] = lambda report: None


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
        return contact_address(value) if value else None
    except ValueError as error:
        raise UsageError(f"TAMIS_CONTACT {error}, not {value[:60]!r}.") from error


def whole_option(name: str, value: Any, least: int = 1) -> int:
    """Check a count that is no field of an options class."""
    count: int = checked(name, Option("", convert=whole(least)), value)
    return count
