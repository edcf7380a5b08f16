-- Format 1. A later format adds a step to MIGRATIONS in database.py and leaves this file alone.
CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    command TEXT NOT NULL,
    started_at REAL NOT NULL,
    report TEXT NOT NULL DEFAULT '{}'
);

-- given: the user named it, rather than a redirect or a search engine.
CREATE TABLE seeds (url TEXT PRIMARY KEY, given INTEGER NOT NULL, guessed INTEGER NOT NULL);

-- Every address that has been dealt with, whatever came of it.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE,
    url TEXT NOT NULL,
    site TEXT NOT NULL,
    run INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    parent INTEGER,
    outcome TEXT NOT NULL,
    detail TEXT NOT NULL DEFAULT '',
    retry_at REAL,
    checked_at REAL NOT NULL,
    version INTEGER,
    lang TEXT,
    in_language INTEGER NOT NULL DEFAULT 1,
    flaw TEXT,
    duplicate_of INTEGER,
    topic TEXT,
    score REAL,
    scores TEXT NOT NULL DEFAULT '{}',
    model TEXT,
    on_topic INTEGER NOT NULL DEFAULT 1,
    misses INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    chosen_for BLOB,
    kept INTEGER GENERATED ALWAYS AS
        (outcome = 'stored' AND flaw IS NULL AND in_language AND on_topic) STORED,
    verdict TEXT GENERATED ALWAYS AS (CASE
        WHEN kept THEN 'kept' WHEN outcome != 'stored' THEN outcome WHEN flaw NOT NULL THEN flaw
        WHEN NOT in_language THEN 'other language' ELSE 'off topic' END),
    -- The id, rounded down to 18 steps for each power of ten: a stretch of the harvest curve.
    stretch INTEGER GENERATED ALWAYS AS (id - id % max(10, 0 + ('5e' || (length(id) - 2))))
);
CREATE INDEX pages_to_retry ON pages (id) WHERE retry_at IS NOT NULL;
CREATE INDEX pages_by_original ON pages (duplicate_of) WHERE duplicate_of IS NOT NULL;

-- texts: zstd of the main text, a NUL and the other text. body: as received, or zstd if squeezed.
CREATE TABLE versions (
    id INTEGER PRIMARY KEY,
    page INTEGER NOT NULL,
    fetched_at REAL NOT NULL,
    title TEXT NOT NULL,
    meta_title TEXT NOT NULL,
    description TEXT NOT NULL,
    keywords TEXT NOT NULL,
    canonical TEXT,
    digest INTEGER NOT NULL,
    size INTEGER NOT NULL,
    form_count INTEGER NOT NULL,
    headers TEXT NOT NULL,
    squeezed INTEGER NOT NULL
);
CREATE INDEX versions_by_page ON versions (page);
CREATE TABLE contents (version INTEGER PRIMARY KEY, texts BLOB NOT NULL, body BLOB NOT NULL);

-- How a page stood when this version of it gave way to the next.
CREATE TABLE past_labels (
    version INTEGER PRIMARY KEY,
    lang TEXT,
    topic TEXT,
    score REAL,
    scores TEXT NOT NULL,
    kept INTEGER NOT NULL
);
CREATE TRIGGER keep_past_label AFTER UPDATE OF version ON pages WHEN new.version != old.version BEGIN
    INSERT INTO past_labels VALUES (old.version, old.lang, old.topic, old.score, old.scores,
        old.flaw IS NULL AND old.in_language AND old.on_topic);
END;

-- The current version of each page, as the models see it.
CREATE TABLE features (
    page INTEGER PRIMARY KEY,
    evidence BLOB NOT NULL,
    bag BLOB NOT NULL,
    sketch BLOB GENERATED ALWAYS AS (coalesce(substr(bag, 1, 4 * min(96, length(bag) / 5)), x''))
);
-- Keys under which a page can be found by its duplicates, with a few bits that rule most pages out.
CREATE TABLE bands (band INTEGER, page INTEGER, hint INTEGER, PRIMARY KEY (band, page)) WITHOUT ROWID;
CREATE TABLE links (page INTEGER PRIMARY KEY, nofollow INTEGER NOT NULL, links BLOB NOT NULL);

-- The frontier on disk: the pages whose links may not all have been followed.
CREATE TABLE backlog (page INTEGER PRIMARY KEY, priority REAL NOT NULL, barren INTEGER NOT NULL);
CREATE INDEX backlog_by_priority ON backlog (priority DESC, page);

CREATE TABLE sites (
    key INTEGER PRIMARY KEY,
    pages INTEGER NOT NULL,
    native INTEGER NOT NULL,
    barren REAL NOT NULL,
    rests_until REAL NOT NULL
);
CREATE TABLE robots (origin TEXT PRIMARY KEY, fetched_at REAL NOT NULL, text TEXT NOT NULL);

-- A person's labels. topic is NULL for "none of these". agreed: whether the model had said so too.
CREATE TABLE taught (
    key INTEGER PRIMARY KEY,
    url TEXT NOT NULL,
    topic TEXT,
    at_random INTEGER NOT NULL DEFAULT 0,
    agreed INTEGER
);

CREATE TABLE forms (version INTEGER PRIMARY KEY, forms TEXT NOT NULL);

-- Each look that a refresh took at a page. change is NULL if it found none.
CREATE TABLE checks (
    id INTEGER PRIMARY KEY,
    page INTEGER NOT NULL,
    run INTEGER NOT NULL,
    since REAL NOT NULL,
    at REAL NOT NULL,
    change TEXT,
    new_links INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX checks_by_page ON checks (page);

-- What sitemaps and feeds say of a page, and how often each has been right and wrong.
-- noticed_at: when the date was last seen to move, or the date itself if it never has.
CREATE TABLE claims (
    key INTEGER PRIMARY KEY,
    listing INTEGER NOT NULL,
    modified REAL NOT NULL,
    noticed_at REAL NOT NULL
);
CREATE TABLE listings (
    page INTEGER PRIMARY KEY,
    true_claims INTEGER NOT NULL DEFAULT 0,
    false_claims INTEGER NOT NULL DEFAULT 0
);

-- The search index replays this. Each page stands once, at its latest change.
CREATE TABLE index_log (seq INTEGER PRIMARY KEY AUTOINCREMENT, page INTEGER NOT NULL UNIQUE);
CREATE TRIGGER log_new_page AFTER INSERT ON pages WHEN new.kept BEGIN
    INSERT INTO index_log (page) VALUES (new.id);
END;
CREATE TRIGGER log_changed_page AFTER UPDATE ON pages
WHEN new.kept != old.kept OR new.kept AND (new.version != old.version OR new.topic IS NOT old.topic)
BEGIN
    DELETE FROM index_log WHERE page = new.id;
    INSERT INTO index_log (page) VALUES (new.id);
END;

-- Running counts of the pages, so that `status` reads no page.
CREATE TABLE tallies (
    stretch INTEGER, outcome TEXT, verdict TEXT, topic TEXT, lang TEXT, pages INTEGER, bytes INTEGER,
    PRIMARY KEY (stretch, outcome, verdict, topic, lang)
) WITHOUT ROWID;
CREATE TABLE site_tallies (site TEXT PRIMARY KEY, kept INTEGER) WITHOUT ROWID;
CREATE TRIGGER tally_new_page AFTER INSERT ON pages BEGIN
    INSERT INTO tallies VALUES (new.stretch, new.outcome, new.verdict, coalesce(new.topic, ''),
        coalesce(new.lang, ''), 1, coalesce((SELECT size FROM versions WHERE id = new.version), 0))
    ON CONFLICT DO UPDATE SET pages = pages + excluded.pages, bytes = bytes + excluded.bytes;
    INSERT INTO site_tallies SELECT new.site, 1 WHERE new.kept
    ON CONFLICT DO UPDATE SET kept = kept + excluded.kept;
END;
CREATE TRIGGER tally_changed_page AFTER UPDATE ON pages
WHEN (new.verdict, new.topic, new.version) IS NOT (old.verdict, old.topic, old.version) BEGIN
    INSERT INTO tallies VALUES (old.stretch, old.outcome, old.verdict, coalesce(old.topic, ''),
        coalesce(old.lang, ''), -1, -coalesce((SELECT size FROM versions WHERE id = old.version), 0))
    ON CONFLICT DO UPDATE SET pages = pages + excluded.pages, bytes = bytes + excluded.bytes;
    INSERT INTO site_tallies SELECT old.site, -1 WHERE old.kept
    ON CONFLICT DO UPDATE SET kept = kept + excluded.kept;
    INSERT INTO tallies VALUES (new.stretch, new.outcome, new.verdict, coalesce(new.topic, ''),
        coalesce(new.lang, ''), 1, coalesce((SELECT size FROM versions WHERE id = new.version), 0))
    ON CONFLICT DO UPDATE SET pages = pages + excluded.pages, bytes = bytes + excluded.bytes;
    INSERT INTO site_tallies SELECT new.site, 1 WHERE new.kept
    ON CONFLICT DO UPDATE SET kept = kept + excluded.kept;
END;
