"""Every command through every door on the made-up web, at three sizes. See `story.py`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from benchmarks.pages import Web, true_topic, write_folder
from benchmarks.prose import topic_options
from benchmarks.server import serving
from benchmarks.story import Corpus, time_story

PAGES_A_SITE = 100


def run(pages: int, scratch: Path) -> None:
    time_story("Made-up pages", _corpus, sorted({100, pages // 10, pages}), scratch)


@contextmanager
def _corpus(size: int, place: Path) -> Iterator[Corpus]:
    # Twice as large as the budget, so that the budget is what ends a crawl.
    web = Web(sites=max(10, size // PAGES_A_SITE), pages=2 * PAGES_A_SITE)
    with serving(web) as server:
        yield Corpus(
            seeds=web.seeds(10),
            fetching={"proxy": server.proxy},
            topics=topic_options(),
            files=write_folder(place / "files", size),
            queries={"English": "comet telescope"},
            true_topic=true_topic,
            change=lambda: server.change(replace(web, edition=1)),
        )
