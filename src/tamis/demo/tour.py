"""`tamis demo`: a crawl of the bundled web, and a refresh after two of its pages have changed."""

from collections.abc import Callable

from tamis.base_collection import BaseCollection
from tamis.demo.web import build, serving
from tamis.engine.report import Report
from tamis.errors import TamisError
from tamis.store import database
from tamis.store.seeds import seed_urls
from tamis.topics.embeddings import NO_MODEL

SEED = "http://directory.test/"
TOPICS = (
    "astronomy: planet, star, telescope, galaxy, orbit, فلك, كوكب, نجم",
    "birds: nest, feather, beak, oiseau, nid, plume",
    "cooking: recipe, oven, butter, flour",
)


def crawl_demo(collection: BaseCollection, progress: Callable[[Report], None] | None) -> Report:
    """The demo uses no word model, since that may need a download."""
    if database.exists(collection.folder):
        with database.reading(collection.folder) as db:
            seeds = seed_urls(db)
            if seeds != [SEED] and (seeds or db.one("SELECT 1 FROM pages")):
                raise TamisError(f"{collection.folder} holds a real collection. Use another --dir.")
    with serving(pages := build(edited=False)) as proxy:
        report = collection.crawl(
            SEED, topic=TOPICS, model=NO_MODEL, proxy=proxy, delay=0, progress=progress
        )
        pages |= build(edited=True)
        collection.refresh(proxy=proxy, delay=0)
    return report
