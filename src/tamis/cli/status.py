"""`tamis status` for people."""

from tamis.cli.output import amount, counted, show, table
from tamis.cli.progress import counts
from tamis.engine.report import Stop, prospects
from tamis.reports.status import RunSummary, Status

SHOWN_RUNS = 10

_RUN_COLUMNS = "run command started_(UTC) requests pages/s bytes stored ended".split()
_ENDINGS: dict[str, str] = {
    Stop.FINISHED: "finished",
    Stop.BLOCKED: "blocked",
    Stop.OUTAGE: "outage",
    Stop.BUDGET: "at budget",
    Stop.TIME: "time up",
    Stop.INTERRUPTED: "interrupted",
    Stop.DISK: "disk full",
}
_BARS = "▁▂▃▄▅▆▇█"


def show_status(status: Status) -> None:
    pending = f"{'over ' * status.more_pending}{status.pending:,}"
    show(
        f"{status.kept:,} kept of {counted(status.stored, 'stored page')}."
        f" {counted(status.done, 'address')} done, {pending} pending."
    )
    show(f"Harvest rate {status.harvest_rate:.0%}." + _freshness(status))
    if status.pending:
        for line in prospects(status.on_topic_left, status.more_pending, status.has_run_dry):
            show(line)
    top_sites = {_readable(site): count for site, count in list(status.sites.items())[:5]}
    sections = {
        "Outcomes": status.outcomes,
        "Not kept": status.dropped,
        "Languages": status.langs,
        "Largest sites": top_sites,
    }
    for title, counter in sections.items():
        if counter:
            show(f"{title}: {counts(counter)}")
    if status.topics:
        show("")
        rows = (
            (name, kept, _sparkline([point.topics.get(name, 0) for point in status.harvest]))
            for name, kept in status.topics.items()
        )
        table(("topic", "kept", "harvest rate, first request to last"), rows)
    show("")
    table(_RUN_COLUMNS, (_run_row(run, status) for run in status.runs[-SHOWN_RUNS:]))
    if status.runs and len(status.runs[-1].workers) > 1:
        show("")
        table(
            ("worker in the last run", "pages", "share", "pages/s"),
            (list(w.values()) for w in status.runs[-1].workers),
        )


def _run_row(run: RunSummary, status: Status) -> tuple[object, ...]:
    is_running = status.is_running and run is status.runs[-1]
    ending = _ENDINGS.get(run.stopped or "", "(running)" if is_running else "cut short")
    started = run.started_at[:16].replace("T", " ")
    work = (run.requests, run.pages_per_second, amount(run.bytes), run.stored)
    return run.id, run.command, started, *work, ending


def _freshness(status: Status) -> str:
    if status.freshness is None:
        return ""
    said = f" Estimated freshness {status.freshness:.0%}."
    if last := next((run for run in reversed(status.runs) if run.command == "refresh"), None):
        said += (
            f"\nThe last refresh moved {amount(last.bytes)};"
            f" a full uncompressed recrawl would move {amount(status.recrawl_bytes)}."
        )
    return said


def _sparkline(rates: list[float]) -> str:
    if not rates:
        return ""
    top = max(rates) or 1
    bars = "".join(_BARS[round(rate / top * (len(_BARS) - 1))] for rate in rates)
    return f"{rates[0]:4.0%} {bars} {rates[-1]:.0%}"


def _readable(site: str) -> str:
    if "xn--" not in site:  # Spare `status` the import.
        return site
    from tamis.net.urls import readable

    return readable(site)
