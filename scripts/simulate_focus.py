"""Crawl real sites from disk with the product's own scheduler, and print each harvest rate.

    python scripts/simulate_focus.py DATA [SITE ...]

DATA is a folder into which the Debian packages of focus_sites.toml have been unpacked, each with
`apt-get download PACKAGE` and `dpkg -x FILE DATA`. A site that is not there is left out. Parsed
pages are cached in DATA/parsed. Each topic is crawled by its name alone and with its keywords, with
a budget of half its pages, or of all of them if the crawl starts on the topic.
"""

import argparse
import codecs
import copy
import json
import pickle
import random
import re
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import mean
from urllib.parse import quote

import numpy as np

from tamis.content.formats import read
from tamis.content.links import LinkCollector, Links
from tamis.content.page import Page, add_terms, digest
from tamis.engine.lease import Visit
from tamis.engine.run import Run
from tamis.frontier.queue import Frontier
from tamis.frontier.scheduler import Scheduler
from tamis.frontier.topical.scorer import TopicScorer
from tamis.net.urls import normalize
from tamis.options import CrawlOptions
from tamis.outcomes import Outcome
from tamis.store import database
from tamis.store.refocus import refocus
from tamis.store.seeds import add_seeds
from tamis.text.terms import Bag
from tamis.topics.context import Context
from tamis.topics.embeddings import DIMENSIONS, Embeddings
from tamis.topics.topic import Topic
from tamis.workers.messages import Result

SITES = tomllib.loads(Path(__file__).with_name("focus_sites.toml").read_text())
MOST_REQUESTS = 100
HUB_LINKS = 5
HEADERS = {"content-type": "text/html"}


@dataclass
class Parsed:
    page: Page
    contexts: list[str]
    links: list[str]
    subjects: list[str]


@dataclass
class Task:
    site: str
    pages: dict[str, Parsed]
    topic: str
    seeds: list[str]
    wanted: set[str]
    budget: int
    scope: str = "site"


@dataclass
class Crawled:
    harvest: float
    f1: float
    context: Context


def bodies(data: Path, name: str) -> Iterator[tuple[str, bytes, list[str]]]:
    if "file" in SITES[name]:
        for row in map(json.loads, (data / SITES[name]["file"]).open()):
            yield row["url"], row["html"].encode(), row["subjects"]
        return
    root = data / SITES[name]["folder"]
    for file in sorted(filter(Path.is_file, root.rglob("*.html"))):
        path = file.relative_to(root).as_posix()
        yield f"http://{name}.test/{quote(path)}", file.read_bytes(), [path]


@cache
def pages_of(data: Path, name: str) -> dict[str, Parsed]:
    if not (file := data / "parsed" / name).exists():
        rows = {}
        for url, body, subjects in bodies(data, name):
            document = read(body, url, HEADERS, "contexts")
            add_terms([page := digest(document, url)], [document])
            rows[normalize(url)] = (page, document.contexts, Links(page.links).urls, subjects)
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(pickle.dumps(rows))
    return {url: Parsed(*row) for url, row in pickle.loads(file.read_bytes()).items()}


@cache
def disguised(data: Path, name: str) -> dict[str, Parsed]:
    """A manual, made as hard to read as a site that many people wrote.

    Its paths are ciphered, a link to any page but a hub has another page's title as its anchor, and
    a third of the pages have another page's words. Its links and its folders' layout stay.
    """
    pages, chance = pages_of(data, name), random.Random(0)
    order = breadth_first(pages, [f"http://{name}.test/{SITES[name]['start']}"])
    others, seen, names = [pages[url].page for url in order], set(), {}
    for url in order:
        if len(set(pages[url].links) - seen) < HUB_LINKS:
            names[url] = chance.choice(others).title.partition(" — ")[0][:60]
        seen.update(pages[url].links)
    hidden = {}
    for url in order:
        parsed, links = pages[url], LinkCollector(url)
        old, page = Links(parsed.page.links), copy.copy(parsed.page)
        new = links.add_all(
            list(map(cipher, old.urls)), list(map(names.get, old.urls, old.anchors, strict=True))
        )
        links.set_blocks(old.blocks[new].tolist())
        page.links = links.pack()
        page.bag = chance.choice(others).bag if chance.random() < 1 / 3 else page.bag
        contexts = [parsed.contexts[n] for n in new]
        hidden[cipher(url)] = Parsed(page, contexts, Links(page.links).urls, parsed.subjects)
    return hidden


@cache
def cipher(url: str) -> str:
    *origin, path = url.split("/", 3)
    return "/".join(
        [*origin, re.sub(r"\b(?!html)[a-z_]+", lambda m: codecs.encode(m[0], "rot13"), path)]
    )


def breadth_first(pages: dict[str, Parsed], seeds: list[str]) -> list[str]:
    order, seen = list(seeds), set(seeds)
    for url in order:
        order += [new for new in pages[url].links if new in pages and new not in seen]
        seen.update(pages[url].links)
    return order


def tasks_of(data: Path, name: str, in_disguise: bool = False) -> Iterator[Task]:
    site = SITES[name]
    if not (data / site.get("file", site.get("folder"))).exists():
        return
    pages = (disguised if in_disguise else pages_of)(data, name)
    for topic, pattern in site["topics"].items():
        filed = [u for u, p in pages.items() if any(re.search(pattern, s) for s in p.subjects)]
        if "start" in site:
            seeds = [f"http://{name}.test/{site['start']}"]
            seeds = list(map(cipher, seeds)) if in_disguise else seeds
        else:
            seeds = random.Random(0).sample([u for u in filed if len(pages[u].links) >= 10], 3)
        wanted = set(filed) & set(breadth_first(pages, seeds))
        budget = min(max(len(wanted) // (1 + ("start" in site)), 20), MOST_REQUESTS)
        for words in (topic.partition(":")[0], topic):
            yield Task(
                name, pages, words, seeds, wanted, budget, "site" if "start" in site else "web"
            )


def together(data: Path, names: list[str]) -> Iterator[Task]:
    """The first topic of each of these manuals, in a crawl that starts from all of them."""
    each = [tasks[:2] for name in names if (tasks := list(tasks_of(data, name)))]
    pages = {url: page for tasks in each for url, page in tasks[0].pages.items()}
    seeds = [tasks[0].seeds[0] for tasks in each]
    return (replace(task, pages=pages, seeds=seeds) for tasks in each for task in tasks)


def remember_encodings() -> dict[str, np.ndarray]:
    """The same anchors come up in crawl after crawl, and the sentence model is slow."""
    encode, known = Embeddings.encode, {}

    def remembered(embeddings: Embeddings, texts: list[str], _: list[bool]) -> np.ndarray:
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, encode(embeddings, new, [False] * len(new)), strict=True))
        return np.array([known[text] for text in texts], np.float32).reshape(-1, DIMENSIONS)

    Embeddings.encode = remembered
    return known


def crawl(task: Task, watch: Callable[[Frontier, TopicScorer], None] = lambda *_: None) -> Crawled:
    """One request at a time, after each of which `watch` is called."""
    with tempfile.TemporaryDirectory() as folder, database.writing(Path(folder), True) as db:
        focus = refocus(db, {"topics": (Topic.parse(task.topic),), "scope": task.scope}, False)
        add_seeds(db, [(url, False) for url in task.seeds])
        run = Run(db, focus, CrawlOptions(), (), "crawl", task.budget)
        scorer = TopicScorer(run.labeller.prior, run.capacity, task.budget)
        scheduler, asked = Scheduler(run, scorer), []
        while len(asked) < task.budget and (
            lease := scheduler.take(task.budget - len(asked), now=10.0 * len(asked) + 10)
        ):
            asked.append(lease.url)
            scheduler.settle([Visit(lease, answer(task, lease.url, run))])
            if len(asked) % 32 == 0:
                run.labeller.train_if_grown(2)
            watch(scheduler.frontier, scorer)
        run.labeller.train_if_grown(1.05)
        run.labeller.relabel()
        context = run.labeller.context_of(1)
        kept = {url for (url,) in db.execute("SELECT url FROM pages WHERE kept")}
    found = task.wanted.intersection(asked)
    f1 = 2 * len(kept & found) / (len(kept) + len(found) or 1)
    return Crawled(len(found) / task.budget, f1, context)


def answer(task: Task, url: str, run: Run) -> Result:
    if not (parsed := task.pages.get(url)):
        return Result(0, Outcome.NOT_FOUND)
    page, prior = copy.copy(parsed.page), run.labeller.prior
    page.evidence = prior.evidence([Bag.unpack(page.bag)])[0]
    page.link_contexts = prior.of_passages(parsed.contexts).tobytes()
    return Result(0, Outcome.STORED, page=page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("sites", nargs="*", default=list(SITES))
    arguments = parser.parse_args()
    remember_encodings()
    print(f"{'site':14}{'use':6}crawls  breadth-first  harvest    F1")
    for name in arguments.sites:
        if tasks := list(tasks_of(arguments.data, name)):
            plain = mean(
                len(t.wanted.intersection(breadth_first(t.pages, t.seeds)[: t.budget])) / t.budget
                for t in tasks
            )
            crawls = list(map(crawl, tasks))
            harvest, f1 = mean(c.harvest for c in crawls), mean(c.f1 for c in crawls)
            use = SITES[name]["use"]
            print(f"{name:14}{use:6}{len(tasks):6}{plain:15.2f}{harvest:9.2f}{f1:6.2f}", flush=True)


if __name__ == "__main__":
    main()
