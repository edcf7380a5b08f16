"""The commands that change a collection."""

from typing import Any

import click

from tamis.cli.declaring import on_collection, options_of
from tamis.cli.output import json_lines
from tamis.cli.progress import showing_progress, summarize
from tamis.collection import Collection
from tamis.options import CrawlOptions


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@options_of(CrawlOptions)
@on_collection
def crawl(collection: Collection, as_json: bool, **options: Any) -> None:
    """Crawl from these addresses, or go on with the saved crawl."""
    with showing_progress() as progress:
        report = collection.crawl(**options, progress=progress)
    summarize(report, collection.folder)
    json_lines([report] * as_json)
