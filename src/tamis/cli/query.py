"""The commands that look into a collection."""

import re
import sys
from typing import TYPE_CHECKING, Any

import click

from tamis.cli.output import emit, json_lines, safe, say, show
from tamis.cli.parameters import filters, on_collection
from tamis.collection import Collection
from tamis.errors import UsageError
from tamis.net.urls import readable

if TYPE_CHECKING:
    from tamis.search.command import Hit


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@filters("topic", "lang", "site")
@click.option("--limit", default=10, show_default=True, metavar="N", help="Hits to show.")
@on_collection
def search(collection: Collection, query: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search the kept pages. Put a phrase in double quotes."""
    if len(query) > 1:
        _refuse_misspelt_options(query)
    hits = collection.search(" ".join(query), **options)
    if as_json:
        return json_lines(hits)
    for hit in hits:
        click.secho(safe(hit.title or "(no title)"), bold=True)
        click.secho(
            safe(f"  {readable(hit.url)}" + (f"  [{hit.topic}]" if hit.topic else "")), fg="cyan"
        )
        click.echo(f"  {_highlighted(hit) if sys.stdout.isatty() else safe(hit.snippet)}\n")
    return None if hits else say("No kept page matches.")


def _refuse_misspelt_options(query: tuple[str, ...]) -> None:
    """Any other word with dashes before it is searched for, as an option in a manual may be."""
    for name in (word.partition("=")[0] for word in query if re.fullmatch(r"--\w\S*", word)):
        from difflib import get_close_matches

        options = [flag.lstrip("-") for each in search.params for flag in each.opts if "-" in flag]
        if name[2:] not in options and (meant := get_close_matches(name[2:], options, 1, 0.66)):
            raise UsageError(
                f"There is no option {name}. Did you mean --{meant[0]}?"
                f" To search for it, write '\"{name}\"'."
            )


def _highlighted(hit: Hit) -> str:
    text = safe(hit.passage)
    for start, end in reversed(hit.marks):
        text = text[:start] + click.style(text[start:end], fg="yellow", bold=True) + text[end:]
    return text


@click.command()
@click.option("--all", is_flag=True, help="Every form of every page, of all kinds.")
@click.option("--structured", is_flag=True, help="Only query forms with several fields.")
@filters("topic", "site")
@click.option("-o", "--output", metavar="FILE", help="Write JSON Lines, CSV or Parquet.")
@on_collection
def forms(collection: Collection, as_json: bool, **options: Any) -> None:
    """List the search forms of on-topic sites."""
    found = collection.forms(**options)
    if options["output"]:
        return say(f"Wrote {options['output']}.")
    columns = ("kind", "topic", "structured", "url", "method", "fields")
    return emit(found, as_json, columns, "No such form is stored. To hunt: tamis crawl --forms")


@click.command()
@click.argument("url", required=False)
@click.option("--since", metavar="WHEN", help="A date, a time, or an age such as 7d.")
@click.option("--versions", is_flag=True, help="List the page's versions, with their dates.")
@click.option("--old", type=int, metavar="N", help="Compare from this version.")
@click.option("--new", type=int, metavar="N", help="Compare to this version. Default: the last.")
@on_collection
def changes(
    collection: Collection,
    as_json: bool,
    url: str | None,
    since: str | None,
    versions: bool,
    **pair: int | None,
) -> None:
    """List what refreshes have found, or show how two versions of a page differ."""
    if url is None:
        if versions or any(pair.values()):
            raise UsageError("--versions, --old and --new go with a URL.")
        found = collection.changes(since=since)
        nothing = f"No refresh has found a change{' since then' * bool(since)}."
        emit(found, as_json, ("at", "change", "version", "url", "title"), nothing)
    elif since:
        raise UsageError("--since takes no URL. For an older text, run: tamis export --as-of WHEN")
    elif versions:
        emit(collection.versions(url), as_json, ("version", "since", "title"))
    elif as_json:
        json_lines([{"url": url, "diff": collection.diff(url, **pair)}])
    elif diff := collection.diff(url, **pair):
        show(diff)
    elif any(pair.values()):
        say("These versions have the same text and links.")
    else:
        say("No earlier version has another text or other links.")


@click.command()
@click.argument("url")
@on_collection
def why(collection: Collection, as_json: bool, url: str) -> None:
    """Say why an address was kept, dropped or never fetched."""
    found = collection.why(url)
    if as_json:
        return json_lines([found])
    best = sorted(found.scores.items(), key=lambda pair: -pair[1])[:5]
    details = {
        "scores": [f"{name} {score:g}" for name, score in best],
        "deciding terms": found.terms,
        "its link's score": [f"{name} {part:+g}" for name, part in found.link_factors.items()],
        "found on": found.found_on,
        "depth": [str(found.depth)] * (found.depth is not None),
    }
    show(f"{readable(found.url)}: {found.verdict}")
    for line in (*found.reasons, *(f"{k}: {', '.join(v)}" for k, v in details.items() if v)):
        show(f"  {readable(line)}")
    return None


@click.command()
@on_collection
def status(collection: Collection, as_json: bool) -> None:
    """Show what the collection holds, and how its runs went."""
    found = collection.status()
    if as_json:
        return json_lines([found])
    from tamis.cli.status import show_status

    return show_status(found)
