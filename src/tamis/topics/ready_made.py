"""The sets of topics that come with Tamis."""

import tomllib
from functools import cache
from pathlib import Path

from tamis.topics.topic import Topic

_FOLDER = Path(__file__).parent / "sets"
SETS = tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


@cache
def ready_made(name: str) -> list[Topic]:
    listed = tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))["topics"]
    return [Topic(topic, dict.fromkeys(keywords, 1.0)) for topic, keywords in listed.items()]
