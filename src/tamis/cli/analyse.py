"""The commands that analyse a collection."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tamis.cli.output import counted, emit, json_lines, safe, say, show, table
from tamis.cli.parameters import filters, on_collection, plot_option
from tamis.collection import Collection
from tamis.errors import UsageError
from tamis.net.urls import readable

if TYPE_CHECKING:
    from tamis.labels.evaluate import Evaluation
    from tamis.reports.clusters import Members

_MEASURES = ("citations", "links", "pagerank", "hub", "authority")
_BANDS = {"low": "under 100", "medium": "100 to 999", "high": "1,000 and more"}


@click.command()
@click.option(
    "--by", type=click.Choice(_MEASURES), default="citations", show_default=True, help="The order."
)
@click.option(
    "--top", type=click.IntRange(0), default=20, metavar="N", help="Rows; 0 for all. Default: 20."
)
@click.option("--all", is_flag=True, help="Also rank what is cited but has no kept page.")
@click.option("--pages", is_flag=True, help="Rank pages, not sites.")
@filters("topic", "lang")
@click.option(
    "--band",
    type=click.Choice(list(_BANDS)),
    help=f"Only rows with this many links: {'; '.join(_BANDS.values())}.",
)
@plot_option
@click.option("--plot-degrees", metavar="FILE", help="Draw the degree distribution.")
@click.option("--graph", metavar="FILE", help="Write the whole graph: .csv, .tsv or .graphml.")
@on_collection
def rank(collection: Collection, as_json: bool, **options: Any) -> None:
    """Rank sites or pages by the links of the kept pages."""
    ranking = collection.rank(**options)
    name, noun = ("url", "Pages") if options["pages"] else ("site", "Sites")
    topic = ["topic"] * any(row.topic for row in ranking)
    emit(ranking, as_json, [name, *topic, *_MEASURES], "No kept page matches.")
    if any(ranking.bands.values()):
        counts = (f"{ranking.bands[band]:,} {band} ({span})" for band, span in _BANDS.items())
        say(f"{noun} by referring links: {', '.join(counts)}.")


@click.command()
@click.option("-k", type=int, metavar="N", help="How many groups. Default: the best fit.")
@click.option("--sites", is_flag=True, help="Group sites, not pages.")
@click.option("--group", type=int, metavar="N", help="List this group's pages.")
@click.option("-o", "--output", metavar="FILE", help="Write them as JSON Lines, CSV or Parquet.")
@plot_option
@on_collection
def clusters(
    collection: Collection, as_json: bool, group: int | None, output: str | None, **options: Any
) -> None:
    """Group the kept pages by their words, and name each group."""
    if group is not None:
        if options.pop("plot"):
            raise UsageError("--plot draws all the groups. Leave out --group.")
        return _show_members(collection.cluster(group, **options), as_json, output)
    if output:
        raise UsageError("-o writes the pages of one group. Add --group N.")
    groups = collection.clusters(**options)
    if as_json:
        return json_lines(groups)
    noun = "site" if options["sites"] else "page"
    for each in groups:
        size = counted(each.size, noun)
        click.secho(safe(f"{each.number}. {each.name} ({size})"), bold=True)
        for example in each.examples:
            show(f"   {readable(example)}")
    return say(
        "--group N lists a group's pages." if groups else "There are no kept pages to group."
    )


def _show_members(members: Members, as_json: bool, output: str | None) -> None:
    from tamis.export.tables import write_records
    from tamis.store.reader import StoredPage

    if output is None:
        return emit(members, as_json, ("url", "topic", "title"))
    count = write_records(members, StoredPage, Path(output))
    return say(f"Wrote {counted(count, 'page')} to {output}.")


@click.command()
@click.argument("labels")
@click.option(
    "--results", metavar="FILE", help="Judge saved `categorize --json` output, not the collection."
)
@plot_option
@on_collection
def evaluate(collection: Collection, as_json: bool, **options: Any) -> None:
    """Score the topics against true labels.

    LABELS is a table of addresses and their true topics. This gives precision, recall and F.
    """
    evaluation = collection.evaluate(**options)
    columns = ("topic", "in_topic", "given", "both", "precision", "recall", "f")
    emit(evaluation, as_json, columns)
    if not as_json:
        show("")
        _show_confusion(evaluation)
    _sum_up(evaluation)


def _show_confusion(evaluation: Evaluation) -> None:
    topics = [*(row.topic for row in evaluation), None]
    rows = (
        [true or "(none)", *(evaluation.confusion[true, given] for given in topics)]
        for true in topics
    )
    table(["true \\ given", *(topic or "(none)" for topic in topics)], rows)


def _sum_up(evaluation: Evaluation) -> None:
    say(
        f"Pages compared: {evaluation.compared:,}. Accuracy {evaluation.accuracy:.3f},"
        f" macro F {evaluation.macro_f:.3f}."
    )
    if evaluation.examples:
        say(f"Left out as training examples: {evaluation.examples:,}.")
    if evaluation.repeated:
        say(f"Left out as second labels of one page: {evaluation.repeated:,}.")
    if evaluation.missing:
        say(f"Missing pages: {len(evaluation.missing):,}, such as {evaluation.missing[0]}")
    if unknown := evaluation.unknown_topics:
        say(f"Only the labels have these topics; check their spelling: {', '.join(unknown[:10])}.")
