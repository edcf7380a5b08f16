"""The manual against the code: its commands, options, fields, limits, links and examples."""

import dataclasses
import pkgutil
import re
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import click
import pytest

from tamis import Collection, __version__, options
from tamis.cli.main import tamis as cli
from tamis.deepweb.form_kinds import KINDS
from tamis.engine.report import Stop
from tamis.outcomes import Flaw, Outcome
from tamis.store.focus import Focus

ROOT = Path(__file__).parent.parent
DOCS, SOURCE = ROOT / "docs", ROOT / "src" / "tamis"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
UNITS = {"": 1, "s": 1, "kB": 2**10, "MB": 2**20}
DECLARED = {
    "crawl": options.CrawlOptions,
    "refresh": options.RefreshOptions,
    "categorize": options.CategorizeOptions,
}
RECORDS = {
    "crawl": ["engine.report.Report"],
    "demo": ["engine.report.Report"],
    "refresh": ["refresh.history.Change"],
    "changes": ["refresh.history.Change", "refresh.history.PageVersion"],
    "prune": ["refresh.prune.Pruning"],
    "status": [f"reports.status.{name}" for name in ("Status", "RunSummary", "HarvestPoint")],
    "why": ["reports.why.Explanation"],
    "search": ["search.command.Hit"],
    "forms": ["deepweb.catalogue.FoundForm", "deepweb.forms.FormField"],
    "rank": ["graph.command.RankedPage"],
    "clusters": ["reports.clusters.Cluster"],
    "categorize": ["labels.judges.Categorized"],
    "teach": ["labels.teach.Lesson", "labels.teach.Precision", "labels.taught.TaughtLabel"],
    "evaluate": ["topics.metrics.TopicScore"],
    "import": ["ingest.command.Imported"],
    "export": ["store.reader.StoredPage", "export.chunks.Chunk", "reports.pending.Pending"],
    "serve": [],
    "mcp": [],
    "remove": ["refresh.remove.Removal"],
}
# Numbers in running text: the page, the words around the number, and its constant.
QUOTED = [
    ("architecture", "`user_version`, now {}.", "store.database.FORMAT"),
    ("categorizing", "at most {} of the pages", "store.labels.FULL_SAMPLE"),
    ("cluster", "silent for {} s", "workers.pool.SILENT_SECONDS"),
    ("clusters", "sample of at most {},", "reports.clusters.SAMPLE"),
    ("clusters", "`-k`, up to {},", "reports.clusters.MOST_GROUPS"),
    ("corpus", "at most {} characters", "export.spreadsheet.LONGEST_CELL"),
    ("corpus", "may be {} MB", "net.content_encoding.LARGEST_DOCUMENT"),
    ("crawling", "its first {} pages", "frontier.policy.FOREIGN_PAGES"),
    ("crawling", "may give {} such pages", "frontier.traps.PATIENCE"),
    ("crawling", "that becomes {}.", "frontier.traps.PROVEN_PATIENCE"),
    ("crawling", "for up to {} s", "engine.middleware.outages.LONGEST_OUTAGE"),
    ("crawling", "At most {} requests", "engine.politeness.PER_ADDRESS"),
    ("crawling", "over {} s", "engine.politeness.LONGEST_WAIT"),
    ("crawling", "fails {} times", "engine.politeness.FAILURES_TO_REST"),
    ("crawling", "get {} tries", "engine.lease.ATTEMPTS"),
    ("crawling", "first {} keywords", "crawl.search_apis.KEYWORDS_A_QUERY"),
    ("crawling", "first {} articles", "crawl.search_apis.ARTICLES_A_PAGE"),
    ("crawling", "once {} or more tries", "frontier.structure.waste.FEW_TRIES"),
    ("crawling", "led to {} pages", "topics.context.FEWEST_PAGES"),
    ("crawling", "the last {} requests", "engine.report.STRETCH"),
    ("crawling", "up to {} pages", "crawl.search_engine.PAGES_A_QUERY"),
    ("deep-web", "at most {} links deep", "deepweb.form_scorer.DEEPEST_TRAIL"),
    ("deep-web", "after {} pages", "deepweb.form_scorer.DRY_PAGES"),
    ("deep-web", "with {} forms", "deepweb.form_scorer.ENOUGH_FORMS"),
    ("files", "Up to {} MB", "inputs.tables.LARGEST_FILE"),
    ("files", "up to {} topics", "topics.topic.MOST_TOPICS"),
    ("files", "up to {} keywords", "topics.topic.MOST_KEYWORDS"),
    ("interface", "up to {} files", "ui.parameters.MOST_FILES"),
    ("ranking", "damping {},", "graph.measures.DAMPING"),
    ("retrieval", "at most {} characters", "export.options.CHUNK_SIZE"),
    ("retrieval", "{} characters at a time", "mcp.server.PAGE_CHARACTERS"),
    ("retrieval", "Up to {} hits", "mcp.server.MOST_HITS"),
    ("retrieval", "up to {} requests", "mcp.server.MOST_REQUESTS"),
    ("retrieval", "and {} s", "mcp.server.CRAWL_SECONDS"),
    ("control", "first {} failures", "plugins.NAMED_FAILURES"),
    ("logins", "may be {} MB", "inputs.logins.LARGEST_FILE"),
    ("reference", "each {} pages of the job", "workers.launch.PAGES_A_WORKER"),
    ("reference", "the cores or {} ", "workers.launch.MOST_DEFAULT_WORKERS"),
    ("refreshing", "| Up to {} |", "refresh.agenda.NEW_PAGES_UNBUDGETED"),
    ("refreshing", "less than {} rounds", "refresh.command.OVERDUE_ROUNDS"),
    ("rendering", "a cache of {} MB", "engine.middleware.renderer.CACHE_BYTES"),
    ("searching", "the {} most telling", "search.command.FEEDBACK_TERMS"),
    ("searching", "the best {} pages", "search.command.FEEDBACK_PAGES"),
]


def named(path):
    return pkgutil.resolve_name(f"tamis.{path}")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def sections(page):
    """The text under each heading, by the anchor that GitHub gives it."""
    _, *parts = re.split(r"(?m)^#+ (.+)", prose(page))
    anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in parts[::2]]
    return dict(zip(anchors, parts[1::2], strict=True))


def section(link):
    page, _, anchor = link.partition("#")
    return sections(DOCS / (page or "reference.md"))[anchor]


def rows(text):
    """The cells of each row of the tables in a text, without their headers."""
    bodies = re.sub(r"(?m)^\|.*\n\|---.*", "", text)
    lines = re.findall(r"(?m)^\|(.*)\|$", bodies)
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)] for line in lines]


def code(text):
    return re.findall(r"`([^`]+)`", text)


def links(text):
    return re.findall(r"\]\(([^)\s]+)\)", text)


def commands():
    return {code(row[0])[0].split()[0]: row for row in rows(section("#commands"))}


def stated_options(command):
    """Each option that the reference gives a command, with its usage and its default."""
    stated = {}
    for link in ["#every-command", *links(commands()[command][2])]:
        for usages, default, *rest in rows(section(link)):
            if len(rest) == 1 or command in code(rest[0]):
                stated |= {usage.split()[0]: (usage, default.strip("`")) for usage in code(usages)}
    if command in ("serve", "mcp"):
        del stated["--json"]
    return stated


def real_options(command):
    return [each for each in cli.commands[command].params if isinstance(each, click.Option)]


def default_of(command, option):
    """A run's defaults are in its options, or else in what a new collection saves."""
    value = option.default
    if hasattr(DECLARED.get(command), option.name):
        value = getattr(DECLARED[command], option.name) or getattr(Focus, option.name, None)
        value = getattr(options.Manners, option.name, value)
    if type(value) in (int, float):
        return f"{value:g}"
    return value.replace(f"/{__version__}", "/VERSION") if isinstance(value, str) else ""


def test_the_reference_lists_the_commands():
    assert set(commands()) == set(cli.commands) == set(RECORDS)


@pytest.mark.parametrize("command", cli.commands)
def test_a_command_has_the_options_and_defaults_that_the_reference_gives_it(command):
    stated = stated_options(command)
    assert set(stated) == {flag for option in real_options(command) for flag in option.opts}
    for option in real_options(command):
        usage, default = stated[option.opts[0]]
        assert default == default_of(command, option), usage
        choices = "|".join(getattr(option.type, "choices", ())) or option.metavar or ""
        if "|" in choices:
            assert usage.replace("\\", "").split()[1] == choices


def test_the_reference_mentions_no_other_option():
    real = {flag for name in cli.commands for option in real_options(name) for flag in option.opts}
    mentioned = re.findall(r"(?<![\w-])--[a-z][a-z-]*", prose(DOCS / "reference.md"))
    assert set(mentioned) - real == {"--help", "--version"}


@pytest.mark.parametrize("command", RECORDS)
def test_each_field_stands_where_the_reference_points(command):
    described = {name for link in links(commands()[command][3]) for name in code(section(link))}
    for record in RECORDS[command]:
        assert not {field.name for field in dataclasses.fields(named(record))} - described, record


def test_the_names_that_results_hold_are_explained():
    outcomes = {name for row in rows(section("#outcomes")) for name in code(row[0])}
    assert outcomes == set(Outcome)
    assert set(Stop) <= set(code(section("#runs")))
    assert set(Flaw) <= set(code(section("crawling.md#stored-and-kept")))
    assert [code(row[0])[0] for row in rows(section("deep-web.md#kinds-of-form"))] == list(KINDS)


def test_the_methods_are_listed():
    listed = {
        call.partition("(")[0]
        for row in rows(section("python.md#methods"))
        for call in code(row[0])
    }
    assert listed == {name for name in dir(Collection) if not name.startswith("_")}


def test_the_extras_and_variables_are_listed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = {code(row[0])[0] for row in rows(section("#extras"))}
    assert extras == set(project["optional-dependencies"])
    source = "".join(path.read_text(encoding="utf-8") for path in SOURCE.rglob("*.py"))
    read = re.findall(r'(?:environ\.get\(|envvar=)"(\w+)"', source)
    assert set(read) <= set(code(section("#environment")))


@pytest.mark.parametrize(("page", "words", "constant"), QUOTED)
def test_numbers_in_the_guides_equal_their_constants(page, words, constant):
    value = named(constant) / UNITS["MB" if words.endswith("MB") else ""]
    assert words.format(f"{value:,g}") in " ".join(prose(DOCS / f"{page}.md").split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in links(prose(page)):
        if not re.match(r"[a-z]+:", link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in sections(target), link


@pytest.mark.parametrize("page", ["architecture.md", "papers.md"])
def test_the_files_that_a_page_names_exist(page):
    for name in code(prose(DOCS / page)):
        if re.fullmatch(r"[\w/.-]+(/|\.py|\.sql|\.toml|\.gz)", name):
            assert (SOURCE / name).exists() or (ROOT / name).exists(), name


def test_the_architecture_names_every_table():
    with closing(sqlite3.connect(":memory:")) as db:
        for script in named("store.database.MIGRATIONS"):
            db.executescript((SOURCE / "store" / script).read_text(encoding="utf-8"))
        tables = {name for (name,) in db.execute("SELECT tbl_name FROM sqlite_master")}
    stated = {name for row in rows(section("architecture.md#the-store")) for name in code(row[0])}
    assert stated == tables - {"sqlite_sequence"}


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    """Those that name a real site are only compiled."""
    monkeypatch.chdir(tmp_path)
    text, names = (DOCS / "python.md").read_text(encoding="utf-8"), {}
    for example in re.findall(r"(?ms)^```python\n(.*?)^```", text):
        compiled = compile(example, "python.md", "exec")
        if "https://" not in example:
            exec(compiled, names)
    printed = capsys.readouterr().out
    assert "**red** **giant**" in printed
    assert "kitchen.test/sourdough-bread" in printed
    for promised in re.findall(r"print\(.*\)  # (.+)", text):
        assert promised in printed
