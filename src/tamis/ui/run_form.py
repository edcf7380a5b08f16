"""The forms that start a run. Their fields follow from `tamis.options`."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from starlette.datastructures import FormData

from tamis.options import (
    FORGETTABLE,
    CategorizeOptions,
    CrawlOptions,
    FetchOptions,
    ImportOptions,
    Manners,
    Option,
    RefreshOptions,
    declared,
)
from tamis.topics.ready_made import SETS
from tamis.topics.topic import SEPARATORS
from tamis.ui.uploads import Uploads
from tamis.ui.wording import in_page_words, label_of

Command = Literal["crawl", "refresh", "import", "categorize"]

OPTIONS: dict[Command, type] = {
    "crawl": CrawlOptions,
    "refresh": RefreshOptions,
    "import": ImportOptions,
    "categorize": CategorizeOptions,
}
SECRETS = ("proxy", "header")
FETCHING = frozenset(name for name, _, _ in declared(FetchOptions)) - {"change"}
LONGEST_LISTED_TOPIC = 3

# The common options in their order, each with an example.
_COMMON = {
    "urls": "https://en.wikipedia.org/wiki/Mars",
    "topic": "astronomy\nbirds: nest, feather, migration",
    "topic_set": "",
    "lang": "en, ar",
    "domain": ".org, gov.uk",
    "max_pages": "",
    "budget": "",
    "files": "",
    "folder": "",
}
_TAKE_COMMAS = ("lang", "domain")
_TOPIC_SET = {"topic_set": Option("A set that comes with Tamis.", choices=SETS)}
_ONLY_HERE: dict[Command, dict[str, Option]] = {
    "crawl": {"urls": Option("Where the crawl begins.", many=True), **_TOPIC_SET},
    "categorize": _TOPIC_SET,
    "import": {
        "files": Option("Pages, documents, WARC files or JSON Lines.", "FILE", many=True),
        "folder": Option("All that is in it, and in its folders.", "FILE", many=True),
    },
}
_HELP = {
    "topics": "A TOML or CSV file, or a spreadsheet.",
    "model": "The word model: a hub name, or none.",
    "forget": f"Drop what is saved of: {', '.join(FORGETTABLE)}.",
}


@dataclass(frozen=True)
class OptionField:
    name: str
    option: Option
    default: Any = None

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
        return label_of(self.name)

    @property
    def placeholder(self) -> str:
        if type(self.default) in (int, float, str):
            return f"{self.default:g}" if isinstance(self.default, float) else str(self.default)
        return _COMMON.get(self.name, "")

    @property
    def help(self) -> str:
        return (
            in_page_words(_HELP.get(self.name) or self.option.help.partition(" @FILE")[0])
            + " One a line." * (self.kind == "lines")
            + " Never saved or shown." * (self.name in SECRETS)
            + " Saved." * hasattr(Manners, self.name)
        )


@cache
def fields_of(command: Command) -> list[OptionField]:
    """To change the topics is all that the form of `categorize` is for, so it does not ask."""
    offered = [
        OptionField(name, option, getattr(Manners, name, default))
        for name, option, default in declared(OPTIONS[command])
        if not option.is_local and (command, name) != ("categorize", "change")
    ]
    return offered + [OptionField(*each) for each in _ONLY_HERE.get(command, {}).items()]


def sections_of(command: Command) -> dict[str, list[OptionField]]:
    """The common fields, under no title, and then those to fold away."""
    by_name = {field.name: field for field in fields_of(command)}
    common = [by_name.pop(name) for name in _COMMON if name in by_name]
    apart = FETCHING if issubclass(OPTIONS[command], FetchOptions) else frozenset()
    return {
        "": common,
        "More options": [field for name, field in by_name.items() if name not in apart],
        "Speed, proxy and workers": [field for name, field in by_name.items() if name in apart],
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
        if field.kind == "file" and field.option.many:
            values[field.name] = uploads.save_tree(form.getlist(field.name))
        elif field.kind == "file":
            values[field.name] = uploads.save(sent)
        elif isinstance(sent, str) and sent.strip():
            lines = [line.strip() for line in sent.splitlines() if line.strip()]
            if field.name == "topic":
                lines = [topic for line in lines for topic in _topics_in(line)]
            values[field.name] = field.option.is_flag or (
                lines if field.option.many else sent.strip()
            )
    return values


def _topics_in(line: str) -> list[str]:
    """Short names between commas are a list, and a sentence or a name with keywords is not."""
    names = [name.strip() for name in SEPARATORS.split(line) if name.strip()]
    is_list = all(len(name.split()) <= LONGEST_LISTED_TOPIC for name in names)
    is_one = ":" in line or "：" in line or {"and", "or", "&"} & set(line.split())
    return names if names and is_list and not is_one else [line]
