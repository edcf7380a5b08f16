import json
import os
import subprocess
import sys

import pytest

from tamis import Collection
from tamis.topics.embeddings import MULTILINGUAL_MODEL, load_embeddings
from tamis.topics.word_model.download import model_folder
from tamis.workers import launch

from web import Web

os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_sessionstart(session):
    """A crawl would ask its proxy for the models, and the tests' proxies do not lead to the hub.

    They are prepared before the parallel sessions start, or each would do it.
    """
    if not hasattr(session.config, "workerinput"):
        load_embeddings(None)
        model_folder(MULTILINGUAL_MODEL, None)


@pytest.fixture
def serve():
    """Starts loopback servers, which stop when the test ends."""
    started = []

    def start(pages, **options):
        started.append(Web(pages, **options))
        return started[-1]

    yield start
    for web in started:
        web.close()


@pytest.fixture
def collection(tmp_path, monkeypatch):
    """Its runs have one worker unless they ask for more, since starting each takes a while."""
    monkeypatch.setattr(launch, "PAGES_A_WORKER", 10**6)
    return Collection(tmp_path / "collection")


class Command:
    """Runs `tamis` on one collection, as a user would."""

    def __init__(self, folder):
        self.folder = folder

    def argv(self, name, *args):
        return [sys.executable, "-m", "tamis", name, "--dir", str(self.folder), *map(str, args)]

    def __call__(self, name, *args, status=0, **options):
        done = subprocess.run(
            self.argv(name, *args), capture_output=True, text=True, timeout=120, **options
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    def rows(self, name, *args):
        return [json.loads(line) for line in self(name, *args, "--json").stdout.split("\n") if line]


@pytest.fixture
def tamis(collection):
    return Command(collection.folder)
