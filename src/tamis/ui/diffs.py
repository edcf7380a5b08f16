"""A unified diff as rows for a page."""

from collections.abc import Iterator
from itertools import groupby, zip_longest

ROWS_A_PAGE = 400


def diff_rows(diff: str) -> Iterator[str]:
    """Each line that went stands beside one that came, so any stretch of rows shows both."""
    for is_change, group in groupby(diff.split("\n")[3:], lambda line: line.startswith(("+", "-"))):
        lines = list(group)
        if is_change:
            went, came = ([line for line in lines if line[0] == sign] for sign in "-+")
            lines = [line for pair in zip_longest(went, came) for line in pair if line]
        yield from lines
