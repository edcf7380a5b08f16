"""The reference's table of limits, against the constants that enforce them."""

from test_docs import UNITS, named, rows, section

# The start of each row's first cell, and its constant.
CONSTANTS = {
    "A document, after unzipping": "net.content_encoding.LARGEST_DOCUMENT",
    "A sitemap, after unzipping": "net.content_encoding.LARGEST_SITEMAP",
    "Entries read from a sitemap": "net.sitemaps.MOST_ENTRIES",
    "Elements read from a sitemap or feed": "net.sitemaps.MOST_ELEMENTS",
    "Sitemaps taken from a robots.txt": "frontier.scheduler.SITEMAPS_A_ROBOTS",
    "What is read of a robots.txt": "net.robots.LARGEST_ROBOTS",
    "Age of a cached robots.txt": "net.robots.CACHE_SECONDS",
    "A response's headers": "net.headers.LARGEST_HEADERS",
    "Characters of an address": "net.urls.LONGEST_URL",
    "Redirects in a row": "engine.coordinator.MOST_REDIRECTS",
    "Redirects of a robots.txt": "net.robots.ROBOTS_REDIRECTS",
    "Tries of a request in one run": "engine.lease.ATTEMPTS",
    "Requests at once to one IP address": "engine.politeness.PER_ADDRESS",
    "Back-off, with no `Retry-After`": "engine.politeness.LONGEST_BACKOFF",
    "Waiting for a site within a run": "engine.politeness.LONGEST_WAIT",
    "A site's timeouts, failed connections and re": "engine.politeness.FAILURES_TO_REST",
    "A site's rest, whatever `Retry-After` says": "engine.sites.LONGEST_REST",
    "Waiting out an outage": "engine.middleware.outages.LONGEST_OUTAGE",
    "A worker's silence": "workers.pool.SILENT_SECONDS",
    "Queued links in memory; the rest wait on disk": "engine.run.Run.capacity",
    "Free disk at which a run stops": "engine.run_writer.LEAST_FREE_BYTES",
    "New links of a refresh with no budget": "refresh.agenda.NEW_PAGES_UNBUDGETED",
    "Links": "content.links.MOST_LINKS",
    "Characters of an anchor": "content.links.LONGEST_ANCHOR",
    "Characters of a title or a meta tag": "content.head.LONGEST_META",
    "Characters in all of its addresses": "content.links.ADDRESS_CHARACTERS",
    "HTML tags, opening and closing": "content.html.MOST_TAGS",
    "Characters in its links, with their text": "content.html.ANCHOR_CHARACTERS",
    "Blocks of text, with the boxes that hold them": "content.main_text.walk.MOST_BLOCKS",
    "Tables, formulas and blocks of code": "content.main_text.markup.MOST_SPECIAL",
    "Bytes of `meta`": "content.metadata.META_BYTES",
    "Pages of a PDF": "content.documents.pdf.MOST_PDF_PAGES",
    "Memory to read a PDF or an office file": "content.documents.supervisor.MOST_MEMORY",
    "Processor time to read one": "content.documents.supervisor.MOST_SECONDS",
    "Characters of text, from its opening and thr": "text.terms.SAMPLED_CHARACTERS",
    "Forms": "deepweb.forms.MAX_FORMS",
    "Forms, controls and labels together": "deepweb.forms.MAX_ELEMENTS",
    "Controls of a form": "deepweb.forms.MAX_FIELDS",
    "Options of a list": "deepweb.forms.MAX_OPTIONS",
    "Rounds": "engine.middleware.renderer.MOST_ROUNDS",
    "Requests for scripts and data": "engine.middleware.renderer.MOST_RESOURCES",
    "Their size": "engine.middleware.renderer.MOST_PAGE_BYTES",
    "A round, after which Chromium is killed": "workers.browser.RENDER_SECONDS",
    "Waiting for it to settle": "workers.browser.SETTLING_SECONDS",
    "A file of seeds, topics or labels": "inputs.tables.LARGEST_FILE",
    "Screens that it is scrolled": "workers.browser.MOST_SCREENS",
    "Time to scroll it": "workers.browser.SCROLLING_SECONDS",
    "Topics": "topics.topic.MOST_TOPICS",
    "Keywords of a topic": "topics.topic.MOST_KEYWORDS",
    "Pages that a crawl's model trains on": "store.labels.CRAWL_SAMPLE",
    "Pages that `categorize` trains on": "store.labels.FULL_SAMPLE",
    "Characters read of a query": "search.query.LONGEST_QUERY",
    "Unquoted words read of a query": "search.query.MOST_WORDS",
    "Clusters": "reports.clusters.MOST_GROUPS",
    "Bars in a chart of ranks": "graph.command.MOST_BARS",
    "Runs in `status`": "reports.status.SHOWN_RUNS",
    "A `limit` in the JSON API": "ui.parameters.MOST_ROWS",
}


def test_each_limit_equals_its_constant():
    limits = {what: value for what, value in rows(section("#limits")) if value}
    assert len(limits) == len(CONSTANTS)
    for start, constant in CONSTANTS.items():
        what = min((what for what in limits if what.startswith(start)), key=len)
        number, _, unit = limits[what].replace(",", "").partition(" ")
        assert float(number) * UNITS[unit] == named(constant), what
