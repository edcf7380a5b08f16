import json
import os
import pty
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from tamis import Collection
from tamis.store import database

from conftest import Command
from web import Reply, Web, page

ESCAPES = "\x1b]0;owned\x07\x1b[2J\x9b2J\u202e"


def hostile(word):
    form = f"<form><input type=search name='q{ESCAPES}'><button>Search</button></form>"
    return page(f"Comet {ESCAPES}", "/odd", text=f"A {word} comet {ESCAPES} passes.", extra=form)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web = Web({"/": hostile("dim"), "/odd": Reply(type="x/\x1b[2J")})
    collection = Collection(tmp_path_factory.mktemp("cli") / "collection")
    collection.crawl("http://a.test/", **web.quickly)
    web.pages["/"] = hostile("bright")
    collection.refresh(**web.quickly)
    web.close()
    return Command(collection.folder)


def refused(tamis, words, status):
    done = tamis(*words, status=status)
    assert done.stdout == ""
    (line,) = done.stderr.splitlines()
    return line


def in_a_terminal(argv):
    screen, terminal = pty.openpty()
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", 0) as output, suppress(OSError):  # Linux's end of a terminal.
            while chunk := output.read(4096):
                shown += chunk
    return shown.decode()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["crawl"], "Give an address"),
        (["crawl", "ftp://a.test/"], "not an http or https address"),
        (["crawl", "--max-page", "3"], "--max-pages"),
        (["crawl", "--delay", "soon"], "--delay must be"),
        (["crawl", "--topic", ": star"], "no name for a topic"),
        (["crawl", "--topics", "nowhere.csv"], "There is no file"),
        (["refresh", "--budget", "0"], "--budget must be"),
    ],
)
def test_bad_usage_gets_one_line_and_makes_no_folder(tamis, words, said):
    assert said in refused(tamis, words, 2)
    assert not tamis.folder.exists()


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["search", "comet", "--topic", "birds"], 2, "There is no topic 'birds'"),
        (["changes", "--since", "teatime"], 2, "is not a time"),
        (["changes", "a.test", "--since", "1d"], 2, "--since takes no URL"),
        (["changes", "a.test/other"], 1, "No page is stored"),
        (["why", "not an address"], 2, "not an http or https address"),
        (["export", "-o", "pages.doc"], 2, "Cannot tell the format"),
        (["refresh"], 2, "crawled with a proxy"),
    ],
)
def test_a_bad_question_gets_one_line(crawled, words, status, said):
    assert said in refused(crawled, words, status)


def test_a_folder_that_is_no_collection_is_left_alone(tamis, serve):
    assert "There is no collection" in refused(tamis, ["status"], 1)
    tamis.folder.mkdir()
    (tamis.folder / "thesis.txt").write_text("Chapter one")
    assert "holds other files" in refused(tamis, ["crawl", serve({}).url], 1)
    assert [path.name for path in tamis.folder.iterdir()] == ["thesis.txt"]
    (tamis.folder / "thesis.txt").rename(tamis.folder / database.FILE)
    assert "is no collection" in refused(tamis, ["status"], 1)


def test_a_collection_from_a_newer_version_is_refused(crawled, tamis):
    shutil.copytree(crawled.folder, tamis.folder)
    with closing(sqlite3.connect(tamis.folder / database.FILE)) as db:
        db.execute("PRAGMA user_version = 99")
    for words in (["status"], ["refresh"]):
        assert "newer Tamis" in refused(tamis, words, 1)


def test_a_second_writer_is_refused_and_readers_go_on(crawled):
    with database.writing(crawled.folder):
        assert "Another Tamis is writing" in refused(crawled, ["refresh"], 1)
        assert crawled.rows("status")[0]["is_running"]


@pytest.mark.parametrize(
    "words",
    [
        "search comet",
        "export",
        "export --json",
        "changes",
        "changes a.test",
        "forms",
        "why a.test/odd",
    ],
)
def test_terminal_escapes_from_the_web_stay_text(crawled, words):
    shown = in_a_terminal(crawled.argv(*words.split()))
    assert "2J" in shown or words.startswith("why")
    assert not re.search("[\x07\x1b\x9b\u202e]", re.sub(r"\x1b\[\d+m", "", shown))


def test_results_go_to_stdout_and_messages_to_stderr(tamis, serve):
    web = serve({"/": page("Home", "/1")})
    done = tamis("crawl", web.url, "--max-pages", 1, "--json")
    assert json.loads(done.stdout)["outcomes"] == {"stored": 1}
    assert "the budget is spent: 1 request and" in done.stderr
    assert "Queued: 1 address. To go on: tamis crawl --dir" in done.stderr
