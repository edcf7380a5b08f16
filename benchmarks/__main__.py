"""Time Tamis on seeded, generated input, and print the figures as Markdown tables.

Each part is a module whose `run(pages, scratch)` prints its tables, and whose docstring gives its
method. Progress goes to stderr. The exit status is 1 if a case failed; a missed aim is only marked.
"""

import argparse
import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks import tables

PARTS = (
    "commands",
    "handbook",
    "large",
    "webs",
    "polite",
    "keywords",
    "start",
    "queue",
    "graph",
    "placement",
    "languages",
)
LEAST_PAGES = 1000


def run_part(name: str, pages: int) -> None:
    with tempfile.TemporaryDirectory(prefix="tamis-benchmark-") as scratch:
        import_module(f"benchmarks.{name}").run(pages, Path(scratch))


def word_model() -> str:
    """Nothing is downloaded here, so that all traffic stays on loopback."""
    from tamis.topics.embeddings import NOTHING, load_embeddings

    if load_embeddings(None) is NOTHING:
        return "**without the word model**, which the first crawl with a topic downloads"
    return "with the default word model"


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__.split("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument(
        "--pages", type=int, default=100_000, metavar="N", help="the largest size; 1000 is quick"
    )
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}. Choose from {', '.join(PARTS)}.")
    if args.pages < LEAST_PAGES:
        parser.error(f"--pages must be at least {LEAST_PAGES}.")
    os.environ.update(OPENBLAS_NUM_THREADS="1", HF_HUB_OFFLINE="1")
    print(
        f"Measured with `--pages {args.pages}` on {os.cpu_count()} cores"
        f" ({platform.system()}, {platform.machine()}, Python {platform.python_version()}),"
        f" {word_model()}.\n"
    )
    for name in args.parts or PARTS:
        tables.attempt(name, run_part, name, args.pages)
    if tables.failures:
        print(f"These failed: {'; '.join(tables.failures)}.", file=sys.stderr)
    return 1 if tables.failures else 0


if __name__ == "__main__":
    sys.exit(main())
