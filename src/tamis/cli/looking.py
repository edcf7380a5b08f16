"""The commands that look into a collection."""

from typing import Any

import click

from tamis.cli.declaring import filters, on_collection
from tamis.cli.output import json_lines, safe, say
from tamis.collection import Collection


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@filters("topic", "lang", "site")
@click.option("--limit", default=10, show_default=True, metavar="N", help="Hits to show.")
@on_collection
def search(collection: Collection, query: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search the kept pages. Put a phrase in double quotes."""
    hits = collection.search(" ".join(query), **options)
    if as_json:
        return json_lines(hits)
    from tamis.net.urls import readable

    for hit in hits:
        click.secho(safe(hit.title or "(no title)"), bold=True)
        click.secho(
            safe(f"  {readable(hit.url)}" + (f"  [{hit.topic}]" if hit.topic else "")), fg="cyan"
        )
        click.echo(f"  {safe(hit.snippet)}\n")
    return None if hits else say("No kept page matches.")
