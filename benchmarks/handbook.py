"""Every command through every door on real pages, in 26 languages and six scripts.

The pages are the Debian Administrator's Handbook, as in `languages.py`, served as one site. The
sizes are 300 and 3,000 pages, whatever `--pages` says. See `story.py` for the commands.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.languages import HANDBOOK, MISSING, has_handbook, serving_pages
from benchmarks.story import Corpus, time_story

SIZES = [300, 3000]
TOPICS = {
    "security": "firewall, intrusion, attack",
    "apt": "package, upgrade, repository",
}
QUERIES = {
    "English": "configure the firewall rules",
    "Arabic": "تثبيت الحزم",
    "Chinese": "安装软件包",
}


def run(_pages: int, scratch: Path) -> None:
    if has_handbook():
        time_story("The Debian Handbook", _corpus, SIZES, scratch)
    else:
        print(f"{MISSING}.\n")


@contextmanager
def _corpus(size: int, place: Path) -> Iterator[Corpus]:
    files = sorted(HANDBOOK.glob("*/*.html"))
    pages = {f"/{file.parent.name}/{file.name}": file.read_text("utf-8") for file in files}
    paths = list(pages)
    for path in (paths[number * len(paths) // size] for number in range(size)):
        (copy := place / f"files{path}").parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(pages[path], "utf-8")

    def change() -> None:
        for path in paths[::3]:
            pages[path] = pages[path].replace('class="para">', 'class="para">Newly revised. ', 1)

    with serving_pages(pages) as (root, _):
        yield Corpus(
            seeds=[root + path for path in paths if path.endswith("/index.html")],
            fetching={"scope": "host"},
            topics=[f"{name}: {keywords}" for name, keywords in TOPICS.items()],
            files=place / "files",
            queries=QUERIES,
            true_topic=lambda url: next((name for name in TOPICS if name in url), "none"),
            change=change,
        )
