"""The commands that show a collection: the web interface, the MCP server and the demo."""

import click

from tamis.cli.output import emit, json_lines, say, show
from tamis.cli.parameters import dir_option, on_collection
from tamis.cli.progress import command_for, showing_progress
from tamis.collection import Collection


@click.command()
@dir_option
@click.option(
    "--port",
    default=8765,
    type=click.IntRange(0, 65535),
    metavar="N",
    help="Default: 8765. 0 takes any free one.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Any but loopback needs --token.",
)
@click.option(
    "--token",
    envvar="TAMIS_TOKEN",
    metavar="SECRET",
    help="What a visitor must give. Also read from TAMIS_TOKEN.",
)
def serve(folder: str, port: int, host: str, token: str | None) -> None:
    """Run the web interface."""
    Collection(folder).serve(port=port, host=host, token=token)


@click.command()
@dir_option
@click.option("--allow-crawl", is_flag=True, help="Let the assistant crawl public addresses.")
def mcp(folder: str, allow_crawl: bool) -> None:
    """Serve the collection to an assistant, over stdio."""
    Collection(folder).mcp(allow_crawl=allow_crawl)


@click.command(context_settings={"default_map": {"folder": "tamis-demo"}})
@on_collection
def demo(collection: Collection, as_json: bool) -> None:
    """Crawl a small bundled web, with no network, and show it."""
    with showing_progress() as progress:
        report = collection.demo(progress)
    if as_json:
        return json_lines([report])
    status = collection.status()
    topics = ", ".join(f"{count} on {name}" for name, count in status.topics.items())
    show(f"Stored {status.stored} pages and kept {status.kept}: {topics}.")
    shown = {
        'search "red giant"': (collection.search("red giant", limit=3), ("topic", "url", "title")),
        "forms": (collection.forms(), ("topic", "structured", "url", "fields")),
        "rank --top 4": (collection.rank(top=4), ("site", "topic", "citations", "pagerank")),
        "changes": (collection.changes(), ("change", "url")),
    }
    for words, (rows, columns) in shown.items():
        show(f"\n$ {command_for(collection.folder, words)}")
        emit(rows, False, columns)
    return say(f"\nTo explore it in a browser: {command_for(collection.folder, 'serve')}")
