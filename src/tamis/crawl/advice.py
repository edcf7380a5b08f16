"""Why a crawl has kept little or nothing, and what to try."""

from tamis.engine.report import Report, Stop
from tamis.outcomes import Flaw, Outcome
from tamis.store.database import Database
from tamis.store.focus import Focus

FEW_PAGES = 2
SMALL_SHARE = 0.05
NAMED_CAUSES = 2

_DROPPED: dict[str, str] = {
    Flaw.BARRIER: "If the site needs a login, give your browser's with --cookies FILE.",
    Flaw.NOINDEX: "The site asks not to be indexed. export --all has them.",
    Flaw.EMPTY: "If scripts write them, try --render auto. Check any --select and --drop.",
    Flaw.SOFT_404: "Look at the start address in a browser.",
    Flaw.DUPLICATE: "If --select takes only what they share, widen it.",
    Flaw.UNMATCHED: "Widen the pattern, crawl further, or use --forget keep.",
    Flaw.EXCLUDED: "Narrow the pattern, or use --forget exclude.",
    Flaw.REJECTED: "Change its keep(), and run the command again.",
    "other language": "Check --lang, or start from a page in that language.",
    "off topic": "Start from a page on the topic, or give the topic keywords.",
}
_SKIPPED: dict[str, str] = {
    Outcome.OUT_OF_SCOPE: "To go further from the seeds, try --scope site or --scope web.",
    Outcome.OTHER_DOMAIN: "Add their domain, or use --forget domain.",
    Outcome.TOO_DEEP: "Raise it, or use --forget max-depth.",
    Outcome.EXCLUDED: "Narrow --exclude, or use --forget exclude.",
    Outcome.REMOVED: "--forget removed lets them be fetched again.",
}
_INCLUDE = (
    "--include must also match the pages on the way. To pass through them,"
    " use --forget include --keep PATTERN, or start from a page that matches."
)
_VERDICTS = """
    SELECT verdict, count(*) FROM pages WHERE run = ? AND version AND NOT kept
    GROUP BY 1 ORDER BY 2 DESC LIMIT ?
"""
# A selected text has no blocks.
_SELECTED = "SELECT max(NOT length(blocks)) FROM outlines JOIN pages ON id = page WHERE kept"


def advice_for(db: Database, focus: Focus, report: Report) -> list[str]:
    advice = []
    if report.stored and report.kept <= SMALL_SHARE * report.stored:
        for verdict, count in db.execute(_VERDICTS, (report.run, NAMED_CAUSES)):
            advice.append(
                f"Pages not kept: {count:,} {verdict}. {_DROPPED.get(verdict, '')}".strip()
            )
    is_small = (
        report.kept <= FEW_PAGES and db.one("SELECT total(kept) FROM site_tallies") <= FEW_PAGES
    )
    if is_small and report.stopped is Stop.FINISHED:
        cures = _SKIPPED | ({Outcome.EXCLUDED: _INCLUDE} if focus.include else {})
        skipped = [(why, count) for why, count in report.skipped.most_common() if why in cures]
        skipped.sort(key=lambda each: each[0] == Outcome.OUT_OF_SCOPE)  # Any page has such links.
        for why, count in skipped[: focus.max_depth != 0 or not report.kept]:
            advice.append(f"Links not followed: {count:,} {why}. {cures[why]}")
    if focus.select and db.one(_SELECTED) == 0:
        advice.append("--select matches no text on any kept page, so each was read as usual.")
    return advice
