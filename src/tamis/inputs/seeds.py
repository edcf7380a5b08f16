"""Start addresses, as people type and list them."""

import logging
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tamis.errors import UsageError
from tamis.inputs.hyperlinks import COMPUTED, refuse_computed
from tamis.inputs.tables import Row, cell, choose_sheet, heading, headings, read_rows, refuse_errors
from tamis.net.routes import with_parameter
from tamis.net.urls import LONGEST_URL, normalize

URL_HEADINGS = headings("url,urls,address,link,page url,website,adresse,lien,enlace,الرابط")

_SURE_VOTE = 3
_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:(?!\d+(?:/|$))", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)]) ")
_LOOKS_LIKE_ONE = re.compile(
    r"[<'\"]?(?:\w+://.*|(?:localhost|[\w.-]+\.[^\W\d]{2,}|\d+(?:\.\d+){3})"
    r"(?::\d+)?(?:[/?].*)?)[>'\"]?"
)
_MISTYPED = re.compile(r"h+t+p+s*\W*[:;/]|w{2,}[.,]|[^\s:]*://|\S+\.[^\W\d]{2,}[/:]", re.IGNORECASE)
# An address within a cell, or one whose dot has become a comma. A bare name counts only if it is
# set apart, unlike those in the titles "Node.js sites" and "Exported from seeds.xlsx".
_MENTIONED = re.compile(
    r"://|www\.|\w,(?:com|org|net)\b|\d(?:\.\d+){3}|^\S*[a-z\]]:\d{2,5}(?:/|$)"
    r"|(?:^|\(|[^\w\s] )[a-z\d][\w.-]*\.[a-z]{2,}\b"
)

log = logging.getLogger("tamis")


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


class SeedsFile(NamedTuple):
    """What was skipped: `titles` above the first address, and `others` in other columns."""

    seeds: list[Seed]
    titles: list[str]
    others: list[str]


def read_seeds(path: Path) -> list[Seed]:
    seeds, titles, others = seeds_file(path)
    if titles:
        log.info("Skipped as titles in %s: %s", path, "; ".join(t[:60] for t in titles[:5]))
    if others:
        count = f"{len(others):,}"
        log.info("Skipped in other columns of %s: %s, from %s", path, count, others[0][:80])
    return seeds


def seeds_file(path: Path) -> SeedsFile:
    """The column with the most addresses, or every cell if there is nothing but addresses."""
    sheet = choose_sheet(path, lambda rows: bool(_votes(rows)))
    rows = read_rows(path, sheet, may_be_list=True, links=True)
    if len(rows) == 1 or all(_addresses(text) for _, row in rows for text in row if text):
        rows = [(line, [text]) for line, row in rows for text in row if _may_be_meant(text)]
    if not (votes := _votes(rows)):
        raise UsageError(f"{path} holds no web address.")
    column = votes.most_common(1)[0][0]
    start = next(n for n, (_, row) in enumerate(rows) if _is_meant(cell(row, column)))
    headers = [n for n in range(start) if heading(cell(rows[n][1], column)) in URL_HEADINGS]
    if headers:
        start = headers[0] + 1
    else:
        start = next((n for n in range(start) if _is_no_title(rows[n][1], column)), start)
    above, seeds = [row for _, row in rows[:start]], []
    for line, row in rows[start:]:
        if not cell(row, column):
            _refuse_astray(row, votes, f"{path}, line {line}")
        elif row not in above:
            seeds += _seeds_in(row[column], f"{path}, line {line}")
    titles = above[:-1] if headers else above
    beside = (text for _, row in rows[start:] for text in row if text != cell(row, column))
    others = [text for text in beside if _is_surely_one(text)]
    return SeedsFile(seeds, [", ".join(filter(None, row)) for row in titles], others)


def _votes(rows: list[Row]) -> Counter[int]:
    votes: Counter[int] = Counter()
    for _, row in rows[:1000]:
        for column, text in enumerate(row):
            votes[column] += _is_meant(text) * (
                _SURE_VOTE if "://" in text else 1 + (text != COMPUTED)
            )
    return +votes


def _is_no_title(row: list[str], column: int) -> bool:
    return _may_be_meant(cell(row, column)) or any(map(_is_meant, row))


def _seeds_in(text: str, where: str) -> list[Seed]:
    refuse_computed(text, where)
    refuse_errors([text], where)
    if found := _addresses(text):
        if len(found) < len(_words(text)):
            raise UsageError(
                f"{where}: {text[:80]!r} holds a space. Write it as %20, or put # before a note."
            )
        return [parse_seed(address, f"{where}: ") for address in found]
    raise UsageError(
        f"{where}: {text[:80]!r} is not a web address. Mend it, or put # before the line."
    )


def _refuse_astray(row: list[str], votes: Counter[int], where: str) -> None:
    """An address in a column that has no other has slipped there."""
    for column, text in enumerate(row):
        if _is_surely_one(text) and votes[column] <= _SURE_VOTE:
            raise UsageError(
                f"{where}: {text[:80]!r} is not in the column of the other addresses."
                " Move it there, or put # before the line."
            )


def _is_surely_one(text: str) -> bool:
    """Unlike a name such as Booking.com."""
    return ("/" in text or "www." in text) and bool(_addresses(text))


def _may_be_meant(text: str) -> bool:
    return _is_meant(text) or bool(_MENTIONED.search(text))


def _is_meant(text: str) -> bool:
    """Whether a cell is an address, even a mistyped one, which must not pass as a title."""
    return bool(text == COMPUTED or _addresses(text) or _MISTYPED.match(_BULLET.sub("", text)))


def _words(text: str) -> list[str]:
    return _BULLET.sub("", text.partition(" #")[0]).split()


def _addresses(text: str) -> list[str]:
    """The addresses in a cell that starts with one."""
    words = _words(text)
    if not words or not _LOOKS_LIKE_ONE.fullmatch(words[0]):
        return []
    others = [word for word in words[1:] if "://" in word]
    return [words[0], *others] if "://" in words[0] or len(words) == 1 else []
