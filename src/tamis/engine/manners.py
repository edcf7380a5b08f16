"""How a collection's sites are asked: what was given once stands for later runs."""

import logging
from dataclasses import fields, replace
from typing import Any

from tamis.options import FetchOptions, Manners
from tamis.store.database import Database
from tamis.store.focus import Focus

log = logging.getLogger("tamis")


def manners_in(source: Focus | FetchOptions) -> dict[str, Any]:
    """Those that were saved, or given."""
    values = {each.name: getattr(source, each.name) for each in fields(Manners)}
    return {name: value for name, value in values.items() if value is not None}


def remember_manners(
    db: Database, focus: Focus, options: FetchOptions, has_new_sites: bool = False
) -> Focus:
    """A pace that was quicker than the default was meant for the sites of that time alone."""
    usual, given = Manners(), manners_in(options)
    saved = Manners(**manners_in(focus))
    is_hasty = {"delay": saved.delay < usual.delay, "per_site": saved.per_site > usual.per_site}
    lapsed = [name for name in is_hasty if has_new_sites and is_hasty[name] and name not in given]
    for name in lapsed:
        log.warning(
            "The saved --%s of %g was for other sites, so it is %g again.",
            name.replace("_", "-"),
            getattr(saved, name),
            getattr(usual, name),
        )
    changed: dict[str, Any] = dict.fromkeys(lapsed)
    changed |= {n: None if value == getattr(usual, n) else value for n, value in given.items()}
    focus = replace(focus, **changed)
    focus.save(db)
    return focus
