"""A crawl of the made-up web through the command line, as several parts need it."""

from pathlib import Path
from typing import Any

from benchmarks import timing
from benchmarks.prose import topic_options
from benchmarks.server import Server


def crawl(server: Server, folder: Path, has_topics: bool, **options: Any) -> timing.Timing:
    """Every site is a seed. The `answer` is the crawl's report."""
    seeds = folder.with_name(f"{folder.name}.seeds.txt")
    seeds.write_text("\n".join(server.web.seeds()))
    topics = topic_options(server.web.lang) if has_topics else []
    return timing.tamis(
        "crawl", dir=folder, seeds=seeds, topic=topics, proxy=server.proxy, json=True, **options
    )
