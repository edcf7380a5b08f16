"""When two forms of a site are the same form."""

from collections.abc import Mapping
from typing import Any

from tamis.net.urls import normalize


class DistinctForms:
    """A site's forms, each counted once. A form is known by its action and its visible fields.

    A form that submits to its own page is the same form on every page of the site.
    """

    def __init__(self) -> None:
        self._seen: set[tuple[str, frozenset[str]]] = set()
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, form: Mapping[str, Any], page: str) -> bool:
        """Whether the form, as `forms_in` gives it for the address `page`, is a new one."""
        action = normalize(form["action"]) or form["action"]
        if form["method"] == "GET":  # The fields take the place of the action's own query.
            action, page = action.partition("?")[0], page.partition("?")[0]
        names = frozenset(field["name"] for field in form["fields"] if field["type"] != "hidden")
        identities = {(action, names), ("" if action == page else action, names)}
        is_new = self._seen.isdisjoint(identities)
        self._seen |= identities
        self._count += is_new
        return is_new
