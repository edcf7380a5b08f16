"""Start addresses, as people type and list them."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tamis.errors import UsageError
from tamis.inputs.tables import cell, read_rows
from tamis.net.urls import LONGEST_URL, normalize

_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:(?!\d+(?:/|$))", re.IGNORECASE)
_LOOKS_LIKE_ONE = re.compile(
    r"[<'\"]?(?:\w+://.*|(?:localhost|[\w.-]+\.[^\W\d]{2,}|\d+(?:\.\d+){3})(?::\d+)?(?:[/?].*)?)[>'\"]?"
)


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
    url = normalize(address) if len(address) <= LONGEST_URL else None
    if not url or len(url) > LONGEST_URL:
        raise UsageError(f"{where}{text[:80]!r} is not an http or https address.")
    return Seed(url, guessed)


def read_seeds(path: Path) -> list[Seed]:
    """The column with the most addresses. Rows above its first address are titles and headers."""
    rows = read_rows(path)
    votes: Counter[int] = Counter()
    for _, row in rows[:1000]:
        for column, text in enumerate(row):
            votes[column] += bool(_LOOKS_LIKE_ONE.fullmatch(text)) * (3 if "://" in text else 2)
    if not votes.total():
        raise UsageError(f"{path} holds no web address.")
    column = votes.most_common(1)[0][0]
    seeds: list[Seed] = []
    for line, row in rows:
        text = cell(row, column).partition(" #")[0]
        if _LOOKS_LIKE_ONE.fullmatch(text):
            seeds.append(parse_seed(text, f"{path}, line {line}: "))
        elif text and seeds and row != rows[0][1]:
            raise UsageError(f"{path}, line {line}: {text[:80]!r} is not a web address.")
    return seeds
