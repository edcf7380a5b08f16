"""The JSON API, for programs. It serves the same records that the pages show."""

from dataclasses import dataclass
from typing import Any

from tamis.ui.api import actions, queries, runs


@dataclass(frozen=True)
class Failure:
    """What went wrong and what to do next, in the words of the command line."""

    error: str


ROUTERS = (queries.router, runs.router, actions.router)
FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "A bad request, a refusal, or a busy collection."}
}
