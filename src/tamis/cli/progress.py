"""Showing a run: a live line in a terminal, plain lines elsewhere, and the closing summary."""

import shlex
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tamis.cli.output import amount, counted, say
from tamis.engine.report import Report, has_run_dry, prospects
from tamis.option_values import flag
from tamis.outcomes import Outcome
from tamis.topics.word_model.progress import watching

PLAIN_SECONDS = 5.0
NAMED_SITES = 5


@contextmanager
def live_line() -> Iterator[Callable[[str, int, int | None], None]]:
    """Yields a function to call with a line of text, the work done and the work in all."""
    if not sys.stderr.isatty():
        due = time.monotonic() + PLAIN_SECONDS

        def print_now_and_then(text: str, _done: int, _total: int | None) -> None:
            nonlocal due
            if time.monotonic() > due:
                due = time.monotonic() + PLAIN_SECONDS
                say(text)

        with watching(print_now_and_then):
            yield print_now_and_then
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    columns = (SpinnerColumn(), BarColumn(12), TextColumn("{task.description}"))
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task("starting", total=None)

        def update(text: str, done: int, total: int | None) -> None:
            bar.update(task, description=text, completed=done, total=total)

        with watching(update):
            yield update


@contextmanager
def showing_progress() -> Iterator[Callable[[Report], None]]:
    with live_line() as update:

        def show(report: Report) -> None:
            left = report.budget - report.requests
            left = left if report.more_pending else min(left, report.pending)
            rate = report.pages_per_second
            found = f"{report.kept:,} kept"
            if report.command == "refresh":
                found = counts(report.changes) or "no change"
            text = (
                f"{counted(report.requests, 'page')}, {found}, {rate:,.1f}/s,"
                f" {report.pending:,}{'+' * report.more_pending} queued"
            )
            update(
                text + (f", {_clock(left / rate)} left" if rate else ""),
                report.requests,
                report.requests + left,
            )

        yield show


def _plain(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        if minutes >= 60
        else f"{minutes}:{seconds:02}"
    )


def counts(counter: Counter[str] | dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in Counter(counter).most_common() if count)


def command_for(folder: Path, words: str) -> str:
    return f"tamis {words}" + (
        "" if folder == Path("tamis-data") else f" --dir {shlex.quote(str(folder))}"
    )


def summarize(report: Report, folder: Path) -> None:
    say(
        f"Stopped because {report.stopped}: {counted(report.requests, 'request')} and"
        f" {amount(report.bytes)} in {report.seconds:,.1f} s."
    )
    sections = {
        "Outcomes": report.outcomes,
        "Links skipped": report.skipped,
        "Found": report.changes,
    }
    for title, counter in sections.items():
        if counter.total():
            say(f"  {title}: {counts(counter)}")
    if report.needs_script:
        say(f"  {report.needs_script:,} pages are empty without JavaScript. --render auto runs it.")
    if report.unjudged:
        say(
            f"  {counted(report.unjudged, 'page')} could not be judged by meaning, for want of a"
            f" word model. To fetch it and judge them: {command_for(folder, 'categorize')}"
        )
    if report.last_failure and not (report.stored or report.outcomes[Outcome.UNCHANGED]):
        say(f"  No page was fetched. {report.last_failure}.")
    for site, why in list(report.blocked.items())[:NAMED_SITES]:
        say(f"  {site}: {why}")
    if (others := len(report.blocked) - NAMED_SITES) > 0:
        say(f"  {counted(others, 'other site')} turned it away too. --json names them.")
    if report.plugin_failures:
        say(f"  The plug-in failed {counted(report.plugin_failures, 'time')}. No page was lost.")
    if report.manners:
        saved = (f"{flag(name)} {shlex.quote(_plain(v))}" for name, v in report.manners.items())
        say(f"  Saved for later runs: {' '.join(saved)}. crawl --forget NAME drops one.")
    if report.command == "refresh":
        if report.blocked and report.pending:
            say(f"Not checked: {counted(report.pending, 'page')}. Their copies stand.")
        return
    if report.stored:
        say(f"  Kept {report.kept:,} of the {counted(report.stored, 'page')} that this run stored.")
    for advice in report.advice:
        say(f"  {advice}")
    if report.pending or report.more_pending:
        queued = f"{'over ' * report.more_pending}{counted(report.pending, 'address')}"
        say(f"Queued: {queued}. To go on: {command_for(folder, 'crawl')}")
        is_dry = has_run_dry(report.stretch_requests, report.stretch_kept)
        for line in prospects(report.on_topic_left, report.more_pending, is_dry):
            say(f"  {line}")
    if report.kept or not (report.advice or report.blocked):
        say(f"Next: {command_for(folder, 'search WORDS')}, or {command_for(folder, 'serve')}")
