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
