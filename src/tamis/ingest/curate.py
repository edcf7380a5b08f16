"""Before a run adds pages, the stored ones are brought into line with its options."""

from tamis.ingest.reread import read_outdated
from tamis.plugins import Plugin
from tamis.store.curation.plugin_pass import apply_plugin
from tamis.store.curation.rulings import expire_rulings
from tamis.store.curation.vetoes import apply_patterns
from tamis.store.database import Database
from tamis.store.focus import Focus


def curate(db: Database, focus: Focus, plugin: Plugin | None, anew: bool) -> None:
    """This makes no request. With `anew`, the plug-in also sees the pages that it has seen."""
    apply_patterns(db, focus)
    read_outdated(db)
    if plugin and plugin.judges_pages:
        if anew:
            expire_rulings(db)
        apply_plugin(db, plugin)
        read_outdated(db)  # Those that it no longer rejects.
