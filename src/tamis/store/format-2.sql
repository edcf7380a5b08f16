-- Format 2.
ALTER TABLE versions RENAME COLUMN squeezed TO compressed;

-- since: when the page first had this content. A refresh that finds only counters or furniture
-- changed replaces the version's bytes, which moves fetched_at alone.
ALTER TABLE versions ADD COLUMN since REAL;
-- conditional: whether the version's validators vouch for what is stored. Format 1 saved validators
-- for bytes that it did not store, and a rendered page depends on more than its own bytes.
ALTER TABLE versions ADD COLUMN conditional INTEGER NOT NULL DEFAULT 1;
UPDATE versions SET since = fetched_at, conditional = page NOT IN (SELECT page FROM checks)
    AND coalesce((SELECT json_extract(value, '$.render') FROM settings WHERE name = 'focus'),
        'never') = 'never';

-- For a site, and for each part of it: how long its pages have said nothing new, and may.
CREATE TABLE traps (key INTEGER PRIMARY KEY, barren REAL NOT NULL, patience REAL NOT NULL);
ALTER TABLE sites DROP COLUMN barren;

-- Format 1 may hold a wall's answer as robots.txt.
DELETE FROM robots;

-- reader: the version of the code that read the body. digest and sketch are of the page read alone,
-- whatever furniture has since been taken out of its text, so that a new fetch compares with them.
ALTER TABLE versions ADD COLUMN reader INTEGER NOT NULL DEFAULT 0;
ALTER TABLE versions ADD COLUMN sketch BLOB NOT NULL DEFAULT x'';
UPDATE versions SET sketch = f.sketch
FROM pages p JOIN features f ON f.page = p.id WHERE p.version = versions.id;
ALTER TABLE features DROP COLUMN sketch;
ALTER TABLE versions ADD COLUMN date TEXT;
ALTER TABLE versions ADD COLUMN author TEXT;
ALTER TABLE versions ADD COLUMN lang_share REAL;
ALTER TABLE versions ADD COLUMN is_index INTEGER NOT NULL DEFAULT 0;
ALTER TABLE versions ADD COLUMN opt_out INTEGER NOT NULL DEFAULT 0;
-- meta: zstd of a JSON object.
ALTER TABLE contents ADD COLUMN meta BLOB;

-- The text blocks of each page's current version, and what each host's pages have in common.
-- is_revised: whether the page's stored text has been corrected by its host's furniture.
CREATE TABLE outlines (
    page INTEGER PRIMARY KEY,
    host TEXT NOT NULL,
    digest INTEGER NOT NULL,
    is_revised INTEGER NOT NULL,
    blocks BLOB NOT NULL
);
CREATE INDEX outlines_by_host ON outlines (host, digest);
CREATE INDEX outlines_to_revise ON outlines (host) WHERE NOT is_revised;
CREATE TABLE furniture (host TEXT PRIMARY KEY, furniture BLOB NOT NULL);

-- A page's language can now change without a new version.
DROP TRIGGER tally_changed_page;
CREATE TRIGGER tally_changed_page AFTER UPDATE ON pages
WHEN (new.verdict, new.topic, new.lang, new.version)
    IS NOT (old.verdict, old.topic, old.lang, old.version) BEGIN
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

-- What a plug-in made of a version. plugin: a digest of its code. fields: a JSON object.
CREATE TABLE rulings (
    version INTEGER PRIMARY KEY, plugin TEXT NOT NULL, keep INTEGER, fields TEXT, error TEXT
);
-- What a plug-in added to the score of each link that was followed.
CREATE TABLE plugin_scores (key INTEGER PRIMARY KEY, score REAL NOT NULL);

-- When a page's record last changed in a way that its version's date does not show, and when it
-- last came into or went out of what some export chooses.
CREATE TABLE revisions (page INTEGER PRIMARY KEY, at REAL NOT NULL, moved_at REAL);
INSERT INTO revisions SELECT page, max(at), max(at) FROM checks WHERE change = 'gone' GROUP BY page;
CREATE TRIGGER log_revision AFTER UPDATE ON pages WHEN old.version AND (new.outcome != old.outcome
    OR new.kept != old.kept OR new.kept AND (new.topic, new.lang) IS NOT (old.topic, old.lang))
BEGIN
    INSERT INTO revisions SELECT new.id, now, now
    FROM (SELECT (julianday('now') - 2440587.5) * 86400 + 0.001 AS now) WHERE 1
    ON CONFLICT DO UPDATE SET at = excluded.at, moved_at = excluded.at;
END;
