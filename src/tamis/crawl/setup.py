"""Joining a run's options with what the collection has saved."""

from dataclasses import replace

from tamis.content.language_codes import language_code
from tamis.crawl.backlog import reopen_backlog
from tamis.crawl.scope import compile_patterns
from tamis.errors import UsageError
from tamis.inputs.topic_files import read_topics
from tamis.net.proxy import Proxies
from tamis.net.urls import ascii_host, key_of, normalize
from tamis.options import CrawlOptions, FetchOptions, TopicOptions, listed
from tamis.store.database import Database, as_json
from tamis.store.focus import Focus
from tamis.store.labels import Labeller
from tamis.topics.meanings import load_meanings
from tamis.topics.topic import Topic, checked

_FIELDS = {"lang": "langs", "domain": "domains", "max-depth": "max_depth"}


def topics_of(options: TopicOptions) -> tuple[Topic, ...]:
    named = [
        each if isinstance(each, Topic) else Topic.parse(each) for each in listed(options.topic)
    ]
    return checked([*named, *(read_topics(options.topics) if options.topics else ())])


def wishes_of(options: CrawlOptions) -> dict[str, object]:
    """The fields of a `Focus` that the options give, checked."""
    compile_patterns([*options.include, *options.exclude])
    wishes = {
        "topics": topics_of(options),
        "langs": sorted({language_code(code) for tags in options.lang for code in tags.split(",")}),
        "domains": [_domain(name) for names in options.domain for name in names.split(",")],
        "include": list(options.include),
        "exclude": list(options.exclude),
        **{
            name: getattr(options, name)
            for name in ("scope", "forms", "site_classifier", "model", "render")
        },
    }
    depth = {} if options.max_depth is None else {"max_depth": options.max_depth}
    fields = (_FIELDS.get(name, name) for name in options.forget)
    forgotten = {name: getattr(Focus(), name) for name in fields}
    return forgotten | {name: value for name, value in wishes.items() if value} | depth


def _domain(name: str) -> str:
    if not (domain := ascii_host(name)) or not normalize(f"http://a.{domain}/") or ":" in domain:
        raise UsageError(f"--domain takes a suffix such as .com or gov.uk, not {name!r}.")
    return domain


def refocus(db: Database, wishes: dict[str, object], may_change: bool) -> Focus:
    """Save what is wished for over what was saved, and bring the stored pages in line."""
    old = Focus.load(db)
    new = replace(old, **wishes)  # type: ignore[arg-type]
    has_pages = db.one("SELECT 1 FROM versions")
    for name, was, now in (("topics", old.names, new.names), ("languages", old.langs, new.langs)):
        differs = was != now or (name == "topics" and old.topics != new.topics)
        if differs and has_pages and not may_change:
            raise UsageError(
                f"This collection has other {name} ({', '.join(was) or 'none'}). Add --change to"
                " relabel what is stored, or use another --dir."
            )
    if new.langs != old.langs:
        db.execute(
            "UPDATE pages SET in_language = ?1 = '[]'"
            " OR coalesce(lang IN (SELECT value FROM json_each(?1)), 0) WHERE version",
            (as_json(new.langs),),
        )
        db.execute("UPDATE sites SET pages = 0, native = 0")
    if new != old:
        reopen_backlog(db)
    examples = [
        (key_of(url), url, t.name)
        for t in new.topics
        for url, text in t.examples.items()
        if not text
    ]
    db.executemany("INSERT OR IGNORE INTO taught (key, url, topic) VALUES (?, ?, ?)", examples)
    new.save(db)
    return new


def remember_privacy(db: Database, focus: Focus, options: FetchOptions) -> Focus:
    """A forgotten proxy would expose the user, and forgotten headers would store login pages."""
    uses = {"used_proxy": bool(Proxies(options.proxy)), "used_headers": bool(options.header)}
    for name, what in (("used_proxy", "a proxy (--proxy)"), ("used_headers", "headers (--header)")):
        if getattr(focus, name) and not uses[name] and not options.change:
            raise UsageError(
                f"This collection was crawled with {what}, which is never saved."
                " Give it again, or add --change to go on without."
            )
    focus = replace(focus, **uses)  # type: ignore[arg-type]
    focus.save(db)
    return focus


def labeller_for(db: Database, focus: Focus, download: bool = True) -> Labeller | None:
    if not focus.topics:
        return None
    labeller = Labeller(db, focus, load_meanings(focus.model, download))
    labeller.prepare()
    return labeller
