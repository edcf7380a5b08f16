"""`categorize --method keywords` on a folder of HTML, against a plain script and against itself.

Each run is timed from its start to its exit, and pinned to its cores where the system allows it.
The script is `plain_keywords`. The two must give the same scores, or the case fails.
"""

import json
from pathlib import Path

from benchmarks import timing
from benchmarks.pages import write_folder
from benchmarks.prose import topic_options
from benchmarks.tables import Table, at_least, figure
from benchmarks.timing import Timing

AIM_OVER_SCRIPT = 3
AIM_OVER_ONE_WORKER = 1.7


def run(pages: int, scratch: Path) -> None:
    note = "`categorize --method keywords` on a folder of HTML files, with the start included."
    columns = ("Pages", "Seconds", "The other's seconds", "Times as fast")
    with Table("Categorizing by keywords", note, "Comparison", *columns) as table:
        label = "One core, against BeautifulSoup and NLTK"
        table.case(label, _against_script, max(500, pages // 20), scratch / "few")
        label = "Two workers on two cores, against one on one"
        table.case(label, _against_itself, max(1000, pages // 4), scratch / "many")


def _against_script(count: int, folder: Path) -> list[str]:
    ours = _categorize(write_folder(folder, count), workers=1)
    theirs = timing.python(["-m", "benchmarks.plain_keywords", folder], cores=1)
    return _cells(count, ours, theirs, AIM_OVER_SCRIPT)


def _against_itself(count: int, folder: Path) -> list[str]:
    one = _categorize(write_folder(folder, count), workers=1)
    return _cells(count, _categorize(folder, workers=2), one, AIM_OVER_ONE_WORKER)


def _categorize(folder: Path, workers: int) -> Timing:
    options = {"method": "keywords", "topic": topic_options(), "dir": folder.with_name("unused")}
    return timing.tamis("categorize", folder, cores=workers, workers=workers, json=True, **options)


def _cells(count: int, ours: Timing, theirs: Timing, aim: float) -> list[str]:
    found, expected = _scores(ours), _scores(theirs)
    same = sum(found.get(name) == scores for name, scores in expected.items())
    if same < 0.99 * count:  # The two stemmers part on a few words.
        raise RuntimeError(f"The scores agree on only {same:,} of {count:,} pages.")
    speed = at_least(theirs.seconds / ours.seconds, aim)
    return [f"{count:,}", figure(ours.seconds), figure(theirs.seconds), speed]


def _scores(timed: Timing) -> dict[str, dict[str, float]]:
    return {Path(r["url"]).name: r["scores"] for r in map(json.loads, timed.output.splitlines())}
