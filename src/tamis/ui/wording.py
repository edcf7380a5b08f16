"""Tamis's messages name flags and commands. A page names its own fields and links instead."""

import re

from tamis.export.options import ExportOptions
from tamis.option_values import declared, flag
from tamis.options import CategorizeOptions, CrawlOptions, RefreshOptions

_LABELS = {
    "urls": "Start addresses",
    "seeds": "File of start addresses",
    "topic": "Topics",
    "topics": "File of topics",
    "topic_set": "Ready-made topics",
    "lang": "Languages",
    "domain": "Domains",
    "max_pages": "Budget",
    "max_depth": "Depth",
    "max_time": "Time limit",
    "header": "Headers",
    "user_agent": "User-Agent",
    "change": "Accept changes",
    "min_score": "Least score",
    "as_of": "As they were",
    "match": "Addresses that hold",
    "field": "Extra fields",
    "limit": "Rows",
    "top": "Rows",
    "k": "Groups",
}
_NAMES = {
    flag(name): name
    for options in (CrawlOptions, RefreshOptions, CategorizeOptions, ExportOptions)
    for name, option, _ in declared(options)
    if not option.is_local
} | {"-k": "k"}
_FLAG = re.compile(r"""(?<![^\s(])(--[a-z][a-z-]*|-k\b)(?![\w'"])""")
_PHRASES = {
    r",? or use another --dir": "",
    r"Use another --dir": "Start the server on another folder",
    r"\b([Aa])dd --change": lambda found: f"{'T' if found[1] == 'A' else 't'}ick --change",
    r"(?:[Uu]se )?--forget ([a-z-]+)": r"put \1 under --forget",
    r"--(render|scope) (auto|always|site|web)\b": r"--\1 set to \2",
    r"--cookies FILE": "--cookies, on the command line",
    r"Use one of: (\w{2,3}, ){50,}\w+": "Give its code, such as en, fr or ar",
    r"export --all": "An export of every stored page",
    r" To see why, run: tamis why URL": "",
    r"Give (?:it some|some with): tamis categorize.*": "Name some under Teach, Topics.",
    r'Name the topics: --topic ".*': "Name the topics, or choose ready-made ones.",
    r": tamis (?:crawl URL|import PATH)": ".",
    r"(--[a-z-]+) (?:PATTERN|URL|FILE)\b": r"\1",
}


def label_of(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " ").capitalize())


def fields_named(message: str) -> list[str]:
    return [_NAMES[each] for each in _FLAG.findall(message) if each in _NAMES]


def in_page_words(message: str) -> str:
    """An option that only the command line has keeps its flag."""
    for phrase, replacement in _PHRASES.items():
        message = re.sub(phrase, replacement, message)  # type: ignore[call-overload]
    return _FLAG.sub(lambda f: f"“{label_of(_NAMES[f[0]])}”" if f[0] in _NAMES else f[0], message)
