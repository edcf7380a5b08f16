"""`tamis status` for people."""

from tamis.cli.output import amount, show, table
from tamis.cli.progress import counts
from tamis.insight.status import Status

SHOWN_RUNS = 10
_BARS = "▁▂▃▄▅▆▇█"


def show_status(status: Status) -> None:
    pending = f"{'over ' * status.more_pending}{status.pending:,}"
    show(
        f"{status.kept:,} kept of {status.stored:,} stored pages."
        f" {status.done:,} addresses are done, {pending} pending."
    )
    show(f"Harvest rate {status.harvest_rate:.0%}." + _freshness(status))
    top_sites = dict(list(status.sites.items())[:5])
    sections = {
        "Outcomes": status.outcomes,
        "Not kept": status.dropped,
        "Languages": status.langs,
        "Largest sites": top_sites,
    }
    for title, counted in sections.items():
        if counted:
            show(f"{title}: {counts(counted)}")
    if status.topics:
        show("")
        rows = (
            (name, kept, _sparkline([point.topics.get(name, 0) for point in status.harvest]))
            for name, kept in status.topics.items()
        )
        table(("topic", "kept", "harvest rate, first request to last"), rows)
    show("")
    table(
        ("run", "command", "started", "requests", "pages/s", "bytes", "stored", "stopped because"),
        (
            (
                *(
                    run.id,
                    run.command,
                    run.started_at,
                    run.requests,
                    run.pages_per_second,
                    amount(run.bytes),
                    run.stored,
                ),
                run.stopped
                or (
                    "(running)" if status.is_running and run is status.runs[-1] else "it was killed"
                ),
            )
            for run in status.runs[-SHOWN_RUNS:]
        ),
    )
    if status.runs and status.runs[-1].workers:
        show("")
        table(
            ("worker in the last run", "pages", "share", "pages/s"),
            (list(w.values()) for w in status.runs[-1].workers),
        )


def _freshness(status: Status) -> str:
    if status.freshness is None:
        return ""
    said = f" Estimated freshness {status.freshness:.0%}."
    if last := next((run for run in reversed(status.runs) if run.command == "refresh"), None):
        said += (
            f" The last refresh moved {amount(last.bytes)};"
            f" a full uncompressed recrawl would move {amount(status.recrawl_bytes)}."
        )
    return said


def _sparkline(rates: list[float]) -> str:
    if not rates:
        return ""
    top = max(rates) or 1
    bars = "".join(_BARS[round(rate / top * (len(_BARS) - 1))] for rate in rates)
    return f"{rates[0]:4.0%} {bars} {rates[-1]:.0%}"
