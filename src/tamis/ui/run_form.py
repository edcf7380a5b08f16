"""The forms that start a run. Their fields, and the checks on them, follow from `tamis.options`."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from starlette.datastructures import FormData

from tamis.errors import UsageError
from tamis.inputs.topic_files import read_topics
from tamis.options import CrawlOptions, FetchOptions, Option, RefreshOptions, declared, flag, listed
from tamis.topics.ready_made import SETS, ready_made
from tamis.ui.uploads import Uploads

Command = Literal["crawl", "refresh"]

OPTIONS: dict[Command, type] = {"crawl": CrawlOptions, "refresh": RefreshOptions}
SECRETS = ("proxy", "header")
FETCHING = frozenset(name for name, _, _ in declared(FetchOptions)) - {"change"}

# The common options in their order, each with a label and an example.
_COMMON = {
    "urls": ("Start addresses", "https://en.wikipedia.org/wiki/Mars"),
    "topic": ("Topics", "astronomy\nbirds: nest, feather, migration"),
    "topic_set": ("Ready-made topics", ""),
    "lang": ("Languages", "en, ar"),
    "domain": ("Domains", ".org, gov.uk"),
    "max_pages": ("Budget", ""),
    "budget": ("Budget", ""),
}
_LABELS = {"seeds": "File of start addresses", "topics": "File of topics", "header": "Headers"}
_TAKE_COMMAS = ("lang", "domain")
_CRAWL_ONLY = {
    "urls": Option("Where the crawl begins.", many=True),
    "topic_set": Option("A set that comes with Tamis.", choices=SETS),
}


@dataclass(frozen=True)
class OptionField:
    """`flag` is the option's name on the command line, by which messages refer to it."""

    name: str
    option: Option
    default: Any = None
    flag: str = ""

    @property
    def kind(self) -> str:
        if self.option.is_flag or self.option.choices:
            return "flag" if self.option.is_flag else "choice"
        if self.option.metavar == "FILE":
            return "file"
        if self.option.many and self.name not in _TAKE_COMMAS:
            return "lines"
        return "password" if self.name in SECRETS else "text"

    @property
    def label(self) -> str:
        plain = _LABELS.get(self.name, self.name.replace("_", " ").capitalize())
        return _COMMON[self.name][0] if self.name in _COMMON else plain

    @property
    def placeholder(self) -> str:
        if type(self.default) in (int, float, str):
            return f"{self.default:g}" if isinstance(self.default, float) else str(self.default)
        return _COMMON[self.name][1] if self.name in _COMMON else ""

    @property
    def help(self) -> str:
        lines, secret = self.kind == "lines", self.name in SECRETS
        return (
            self.option.help.partition(" @FILE")[0]
            + " One a line." * lines
            + " Never saved or shown." * secret
        )


@cache
def fields_of(command: Command) -> list[OptionField]:
    offered = (each for each in declared(OPTIONS[command]) if not each[1].is_local)
    found = [OptionField(*each, flag(each[0])) for each in offered]
    return found + [OptionField(*each) for each in _CRAWL_ONLY.items() if command == "crawl"]


def sections_of(command: Command) -> dict[str, list[OptionField]]:
    """The common fields, under no title, and then those to fold away."""
    by_name = {field.name: field for field in fields_of(command)}
    common = [by_name.pop(name) for name in _COMMON if name in by_name]
    return {
        "": common,
        "More options": [field for name, field in by_name.items() if name not in FETCHING],
        "Speed, proxy and workers": [field for name, field in by_name.items() if name in FETCHING],
    }


def typed_in(command: Command, form: FormData) -> dict[str, str]:
    """What may be shown again: no secret, and no file."""
    names = {field.name for field in fields_of(command)}.difference(SECRETS)
    return {name: text for name, text in form.items() if name in names and isinstance(text, str)}


def not_shown_again(command: Command, form: FormData) -> list[OptionField]:
    """The secrets and files that were sent, and that must be given anew after a failure."""
    sent = {name for name, value in form.items() if getattr(value, "filename", value)}
    return [f for f in fields_of(command) if f.name in sent.difference(typed_in(command, form))]


def values_in(command: Command, form: FormData, uploads: Uploads) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for field in fields_of(command):
        sent = form.get(field.name)
        if field.kind == "file":
            values[field.name] = uploads.save(sent)
        elif isinstance(sent, str) and sent.strip():
            lines = [line.strip() for line in sent.splitlines() if line.strip()]
            values[field.name] = field.option.is_flag or (
                lines if field.option.many else sent.strip()
            )
    return values


def checked(command: Command, values: dict[str, Any]) -> dict[str, Any]:
    """The arguments for the collection's method. They fail as they would on the command line."""
    options = {name: value for name, value in values.items() if value is not None}
    if strangers := options.keys() - {field.name for field in fields_of(command)}:
        raise UsageError(f"{flag(min(strangers))} needs the command line.")
    if any(line.lstrip().startswith("@") for line in listed(options.get("header", ()))):
        raise UsageError("Here --header takes the header itself. @FILE needs the command line.")
    if name := options.pop("topic_set", None):
        if name not in (sets := _CRAWL_ONLY["topic_set"].choices):
            raise UsageError(f"The ready-made topics are {' and '.join(sets)}.")
        options["topic"] = [*options.get("topic", ()), *ready_made(name)]
    if path := options.get("topics"):
        read_topics(path, files=False)  # An example file would be the server's.
    if (model := options.get("model")) and not _is_hub_name(model):
        raise UsageError(
            "Here --model takes a hub name or 'none'. A folder needs the command line."
        )
    OPTIONS[command](**options)
    return options


def _is_hub_name(model: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", model, re.ASCII)) and (
        not Path(model).exists()
    )
