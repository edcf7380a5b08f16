"""What a refresh does about stored pages that the user has ruled out."""

import numpy as np

from tamis.arrays import Ints
from tamis.engine.scope import Scope
from tamis.outcomes import Flaw
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.seeds import seed_urls


def hub_keys(db: Database) -> Ints:
    """Pages that are followed but not kept are checked too, since new pages show up on them."""
    sql = "SELECT key FROM pages WHERE flaw IN (?, ?) AND outcome = 'stored' AND on_topic"
    return np.array([key for (key,) in db.execute(sql, (Flaw.UNMATCHED, Flaw.REJECTED))], np.int64)


def barred_keys(db: Database, focus: Focus) -> Ints:
    """Those that are excluded, or would sign the user out."""
    if not (focus.exclude or focus.may_be_signed_in):
        return np.zeros(0, np.int64)
    scope = Scope(focus, seed_urls(db))
    sql = "SELECT key, url, flaw FROM pages WHERE version AND flaw IS NOT 'pruned'"
    keys = [key for key, url, flaw in db.execute(sql) if flaw == Flaw.EXCLUDED or scope.ban(url)]
    return np.array(keys, np.int64)
