"""What an export will hold, and what its format will cost, before it is written."""

from dataclasses import dataclass
from pathlib import Path

from tamis.export.options import Selection
from tamis.export.records import chosen_rows
from tamis.outcomes import Flaw
from tamis.store import database


@dataclass
class ExportSize:
    """Of the `pages`, the `pruned` have no body for WARC.

    `gone` counts those that `since` finds gone.
    """

    pages: int = 0
    pruned: int = 0
    gone: int = 0


def export_size(folder: Path, selection: Selection) -> ExportSize:
    size = ExportSize()
    with database.reading(folder) as db:
        for row, is_gone in chosen_rows(db, selection):
            if is_gone:
                size.gone += 1
                continue
            size.pages += 1
            size.pruned += row["flaw"] == Flaw.PRUNED
    return size
