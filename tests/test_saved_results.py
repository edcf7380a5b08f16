"""Ranks and clusters are worked out once for as long as a collection stays as it is."""

import os
import sqlite3
from contextlib import closing

import pytest

from tamis.graph import command
from tamis.reports import clusters
from tamis.store import database, saved_results

from web import page

SKY, FOOD = "planets galaxies telescopes comets", "recipes onions butter garlic"


def settle(collection, when=1_000_000_000):
    """As if the last write were long ago."""
    for path in collection.folder.glob(f"{database.FILE}*"):
        os.utime(path, (when, when))


def saved(collection):
    return list((collection.folder / saved_results.FOLDER).glob("*"))


def answers(collection):
    return (
        collection.rank("pagerank", all=True),
        collection.rank(pages=True),
        collection.clusters(2),
        collection.cluster(1, 2, sites=True).ids,
    )


@pytest.fixture
def settled(serve, collection):
    pages = {
        "http://sky.test/": page("", "http://food.test/", "http://far.test/", text=SKY),
        "http://food.test/": page("", text=FOOD),
    }
    collection.crawl(list(pages), scope="host", **serve(pages).quickly)
    settle(collection)
    return collection


def test_a_second_asking_reads_no_link_and_no_bag(settled, monkeypatch):
    first, hubs = answers(settled), settled.rank("hub", all=True, top=1)
    monkeypatch.delattr(command, "load_graph")
    monkeypatch.delattr(clusters, "_bags")
    assert answers(settled) == first
    assert [row.site for row in hubs] == ["sky.test"]
    assert len(saved(settled)) == 4


def test_another_programs_write_shows_at_once_even_before_a_checkpoint(settled):
    assert len(settled.rank()) == len(settled.clusters(2)) == 2
    with closing(sqlite3.connect(settled.folder / database.FILE)) as db:
        with db:
            db.execute("UPDATE pages SET on_topic = 0 WHERE site = 'food.test'")
        assert len(settled.rank()) == len(settled.clusters(2)) == 1
    settle(settled, 1_000_000_010)
    assert len(settled.rank()) == 1
    assert len(saved(settled)) == 1


def test_nothing_is_saved_while_a_write_could_share_the_last_ones_time(settled, monkeypatch):
    monkeypatch.setattr(saved_results, "COARSE_TICK_SECONDS", 1e10)
    assert len(settled.rank()) == 2
    assert not saved(settled)


@pytest.mark.parametrize("left", [0, 3, 300, -30])
def test_damaged_results_are_worked_out_again(settled, left):
    first = answers(settled)
    for path in saved(settled):
        path.write_bytes(path.read_bytes()[:left])
    assert answers(settled) == first


def test_the_oldest_results_make_room(settled, monkeypatch):
    settled.rank()
    (first,) = saved(settled)
    monkeypatch.setattr(saved_results, "MOST_BYTES", first.stat().st_size)
    settled.rank(pages=True)
    assert len(saved(settled)) == 1 and not first.exists()


def test_a_removed_pages_words_are_in_no_saved_result(settled):
    settled.clusters(2)
    assert b"onions" in saved(settled)[0].read_bytes()
    settled.remove("food.test")
    assert not saved(settled)
