"""An address as words in folders."""

import re

_NUMBER = re.compile(r"\d+")


def split(url: str) -> tuple[str, str, str]:
    """An address's folder with its host, its name in that folder, and its query."""
    path, _, query = url.partition("://")[2].partition("?")
    folder, _, name = path.rpartition("/")
    return folder, name, query


def section_of(url: str) -> str:
    """The folder that holds a page, even one that is a folder, without its host or its numbers."""
    return _NUMBER.sub("#", split(url.partition("?")[0].rstrip("/"))[0].partition("/")[2])
