"""The commands that change a collection."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from tamis.cli.output import amount, counted, emit, json_lines, say
from tamis.cli.parameters import on_collection, options_of
from tamis.cli.progress import command_for, showing_progress, summarize
from tamis.collection import Collection
from tamis.errors import UsageError
from tamis.options import CrawlOptions, RefreshOptions

if TYPE_CHECKING:
    from tamis.engine.report import Report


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


@click.command()
@options_of(RefreshOptions)
@on_collection
def refresh(collection: Collection, as_json: bool, **options: Any) -> None:
    """Fetch again where the copy is most likely stale."""
    from tamis.engine.report import Stop

    display = ExitStack()
    update: Callable[[Report], None] | None = None

    def progress(report: Report) -> None:
        nonlocal update
        update = update or display.enter_context(showing_progress())
        update(report)

    def after_round(report: Report) -> None:
        """The live line goes first: rows would tear it, and nothing moves between rounds."""
        nonlocal update
        display.close()
        update = None
        emit(collection.changes(run=report.run), as_json, ("change", "url", "title"))
        summarize(report, collection.folder)
        if report.changes["changed"]:
            say(f"To see how a page has changed: {command_for(collection.folder, 'changes URL')}")
        if options["watch"] and report.stopped not in (Stop.TIME, Stop.INTERRUPTED, Stop.DISK):
            say("Waiting for the next round. Ctrl-C stops.")

    with display:
        collection.refresh(**options, progress=progress, after_round=after_round)


@click.command()
@click.option("--keep", required=True, type=int, metavar="N", help="Pages whose bodies stay.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@on_collection
def prune(collection: Collection, as_json: bool, keep: int, yes: bool) -> None:
    """Drop the bodies of the least valuable pages, for good."""
    from tamis.net.urls import readable

    if not (plan := collection.prune(keep, dry_run=True)).pages:
        say("There is nothing to drop.")
    else:
        say(
            f"This drops every version of {counted(plan.pages, 'page')} ({amount(plan.bytes)}),"
            f" {plan.kept:,} of them kept. The most valuable:"
        )
        say("\n".join(f"  {readable(url)}" for url in plan.examples))
        if not yes and not _confirmed("Drop them?"):
            return say("Nothing was dropped.")
    done = collection.prune(keep)
    json_lines([done] * as_json)
    return say(f"Dropped {counted(done.pages, 'page')}.") if done.pages else None


@click.command()
@click.argument("pattern")
@click.option("--seed", is_flag=True, help="Only take this address off the seeds. No page goes.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@on_collection
def remove(collection: Collection, as_json: bool, pattern: str, seed: bool, yes: bool) -> None:
    """Delete the pages whose addresses match, and never fetch them again."""
    from tamis.net.urls import readable

    if seed:
        json_lines([done := collection.remove(pattern, seed=True)] * as_json)
        return say(f"{readable(done.examples[0])} is no longer a seed.")
    plan = collection.remove(pattern, dry_run=True)
    seeds = f" and {counted(plan.seeds, 'seed')}" * bool(plan.seeds)
    say(
        f"This deletes every version of {counted(plan.pages, 'page')}{seeds},"
        " and no address that matches is fetched again."
    )
    for url in plan.examples:
        say(f"  {readable(url)}")
    if not yes and not _confirmed("Go ahead?"):
        return say("Nothing was removed.")
    json_lines([done := collection.remove(pattern)] * as_json)
    return say(f"Removed {counted(done.pages, 'page')}.")


def _confirmed(question: str) -> bool:
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    if not (answer := sys.stdin.readline()):
        say("")
        raise UsageError("There is nobody to ask. Add --yes to go ahead.")
    return answer.strip().lower() in ("y", "yes")


@click.command()
@click.argument("labels", required=False)
@click.option("--at-random", is_flag=True, help="The pages are, or should be, a random sample.")
@click.option("--limit", default=20, show_default=True, metavar="N", help="Pages to list.")
@click.option("--list", "listing", is_flag=True, help="List the labels that have been given.")
@click.option("--undo", metavar="URL", help="Take back this page's label.")
@on_collection
def teach(
    collection: Collection,
    as_json: bool,
    labels: str | None,
    at_random: bool,
    limit: int,
    listing: bool,
    undo: str | None,
) -> None:
    """Learn from a table of addresses and true topics. With no table, list pages to label."""
    if sum(map(bool, (labels, listing, undo))) > 1:
        raise UsageError("Give only one of LABELS, --list and --undo.")
    if listing:
        return emit(collection.labels(), as_json, ("topic", "state", "url"), "There is no label.")
    if undo:
        collection.unteach(undo)
        return say("The model now judges that page again.")
    if labels is None:
        lessons = collection.lessons(limit, at_random=at_random)
        return emit(lessons, as_json, ("guess", "score", "url", "title"), "No page needs a label.")
    taken = collection.teach(labels, at_random=at_random)
    used = taken - len(taken.waiting)
    say(f"Learned from {counted(used, 'label')}." if used else "No label names a stored page.")
    if found := collection.precision():
        json_lines([found] * as_json)
        say(
            f"Precision is {found.estimate:.0%} (95% interval {found.low:.0%} to {found.high:.0%}),"
            f" from {counted(found.checked, 'page')} checked at random."
        )
    return None
