"""Start addresses, as people type and list them."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tamis.errors import UsageError
from tamis.inputs.hyperlinks import unread_links
from tamis.inputs.tables import cell, read_rows
from tamis.net.routes import with_parameter
from tamis.net.urls import LONGEST_URL, normalize

_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:(?!\d+(?:/|$))", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)]) ")
_LOOKS_LIKE_ONE = re.compile(
    r"[<'\"]?(?:\w+://.*|(?:localhost|[\w.-]+\.[^\W\d]{2,}|\d+(?:\.\d+){3})"
    r"(?::\d+)?(?:[/?].*)?)[>'\"]?"
)
_MISTYPED = re.compile(r"h+t+p+s*\W*[:;/]|w{2,}[.,]|[^\s:]*://|\S+\.[^\W\d]{2,}[/:]", re.IGNORECASE)


class Seed(NamedTuple):
    """`guessed` is true when no scheme was typed, so that http may be tried after https."""

    url: str
    guessed: bool = False


def parse_seed(text: str, where: str = "") -> Seed:
    typed = text.strip().strip("<>'\"")
    guessed = not _SCHEME.match(typed)
    address = f"https://{typed.lstrip('/')}" if guessed else typed
    if re.match(r"\w+://[^/?#]*@", address):
        raise UsageError(
            f"{where}An address must not hold a name or password. Send one with --header instead."
        )
    url = normalize(with_parameter(address)) if len(address) <= LONGEST_URL else None
    if not url or len(url) > LONGEST_URL:
        raise UsageError(f"{where}{text[:80]!r} is not an http or https address.")
    return Seed(url, guessed)


def read_seeds(path: Path) -> list[Seed]:
    """The column with the most addresses. Rows above its first address are titles and headers."""
    rows = read_rows(path, may_be_list=True, links=True)
    if len(rows) == 1:  # One row of addresses is a list, not a table.
        rows = [(line, [text]) for line, row in rows for text in row if _is_meant(text)]
    votes: Counter[int] = Counter()
    for _, row in rows[:1000]:
        for column, text in enumerate(row):
            votes[column] += _is_meant(text) * (3 if "://" in text else 2)
    if not votes.total():
        raise UsageError(f"{path} holds no web address.{unread_links(path)}")
    column = votes.most_common(1)[0][0]
    seeds: list[Seed] = []
    for line, row in rows:
        text, where = cell(row, column), f"{path}, line {line}: "
        if found := _addresses(text):
            if len(found) < len(_words(text)):
                raise UsageError(
                    f"{where}{text[:80]!r} holds a space. Write it as %20, or put # before a note."
                )
            seeds += [parse_seed(address, where) for address in found]
        elif _is_meant(text) or (text and seeds and row != rows[0][1]):
            raise UsageError(f"{where}{text[:80]!r} is not a web address.{unread_links(path)}")
    return seeds


def _is_meant(text: str) -> bool:
    """Whether a cell is an address, even a mistyped one, which must not pass as a title."""
    return bool(_addresses(text) or _MISTYPED.match(_BULLET.sub("", text)))


def _words(text: str) -> list[str]:
    return _BULLET.sub("", text.partition(" #")[0]).split()


def _addresses(text: str) -> list[str]:
    """The addresses in a cell that starts with one."""
    words = _words(text)
    if not words or not _LOOKS_LIKE_ONE.fullmatch(words[0]):
        return []
    others = [word for word in words[1:] if "://" in word]
    return [words[0], *others] if "://" in words[0] or len(words) == 1 else []
