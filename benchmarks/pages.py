"""A made-up web. Each page follows from its address alone, so no size of web takes memory.

Links within a site form a tree that reaches all its pages. Links that leave it favour the low
numbers, by a power law. One page in ten has a search form, and one in three changes by edition.
"""

import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.prose import SUBJECT_WORDS, SUBJECTS, TOPICS, WORDS_A_SENTENCE, sentences

SENTENCES_A_PARAGRAPH = 5
FILES_A_FOLDER = 1000
FORM = (
    '<form action="/search"><label>Search the catalogue <input name="q"></label>'
    '<select name="year"><option>2023<option>2024</select><button>Search</button></form>'
)


@dataclass(frozen=True)
class Web:
    """`pages` is for each site, and `outward` is the share of links that lead to any site."""

    sites: int = 100
    pages: int = 10_000
    words: int = 200
    links: int = 20
    outward: float = 0.25
    lang: str = "en"
    scheme: str = "http"
    edition: int = 0
    sets_cookies: bool = False
    answer_seconds: float = 0.0
    slow_site: int | None = None
    dead_site: int | None = None

    def address(self, site: int, page: int = 0) -> str:
        return f"{self.scheme}://{host(site)}/{page}"

    def seeds(self, most: int | None = None) -> list[str]:
        return [self.address(site) for site in range(self.sites)[:most]]

    def html(self, site: int, page: int) -> bytes:
        draw = random.Random(page * self.sites + site)
        inventory, links = sentences(self.lang, _subject(site, page)), self._links(site, page, draw)
        title, *text = draw.choices(inventory, k=1 + self.words // WORDS_A_SENTENCE)
        if self.edition and draw.random() < 1 / 3:
            text += draw.choices(inventory, k=SENTENCES_A_PARAGRAPH * self.edition)
        paragraphs = "".join(
            f"<p>{''.join(text[at : at + SENTENCES_A_PARAGRAPH])}</p>"
            for at in range(0, len(text), SENTENCES_A_PARAGRAPH)
        )
        return (
            f'<!doctype html><html lang="{self.lang}"><meta charset="utf-8"><title>{title}</title>'
            f"<body><main>{paragraphs}</main>{FORM * (page % 10 == 0)}<nav><ul>{links}</ul></nav>"
        ).encode()

    def _links(self, site: int, page: int, draw: random.Random) -> str:
        within = self.links - int(self.links * self.outward)
        targets = [(site, (page * within + n + 1) % self.pages) for n in range(within)]
        targets += [
            (int(self.sites * draw.random() ** 2), int(self.pages * draw.random() ** 2))
            for _ in range(self.links - within)
        ]
        anchors = _anchors(self.lang)
        return "".join(
            f'<li><a href="{f"/{number}" if to == site else self.address(to, number)}">'
            f"{anchors[_subject(to, number)][number % 97]}</a>"
            for to, number in targets
        )


def host(site: int) -> str:
    return f"site{site}.test"


def numbers_in(url: str) -> tuple[int, int | None]:
    """The site and the page of an address. A path such as /robots.txt is no page."""
    name, _, path = url.partition("://site")[2].partition("/")
    return int(name.partition(".")[0]), int(path) if path.isdecimal() else None


def true_topic(url: str) -> str:
    site, page = numbers_in(url)
    return subject if (subject := SUBJECTS[_subject(site, page or 0)]) in TOPICS else "none"


def _subject(site: int, page: int) -> int:
    return (site + page) % len(SUBJECTS)


@cache
def _anchors(lang: str) -> list[list[str]]:
    draw = random.Random(lang)
    return [[" ".join(draw.sample(w.split(), 2)) for _ in range(97)] for w in SUBJECT_WORDS[lang]]


def write_folder(folder: Path, count: int) -> Path:
    web = Web()
    for number in range(count):
        part = folder / str(number // FILES_A_FOLDER)
        if number % FILES_A_FOLDER == 0:
            part.mkdir(parents=True)
        page, site = divmod(number, web.sites)
        (part / f"{number}.html").write_bytes(web.html(site, page))
    return folder
