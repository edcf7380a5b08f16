"""The commands that move pages in bulk."""

from typing import Any

import click

from tamis.cli.declaring import on_collection
from tamis.cli.output import json_lines
from tamis.collection import Collection


@click.command()
@click.option("--all", is_flag=True, help="Every stored page, not only the kept ones.")
@on_collection
def export(collection: Collection, as_json: bool, **options: Any) -> None:
    """Write out the kept pages."""
    json_lines(collection.pages(**options))
