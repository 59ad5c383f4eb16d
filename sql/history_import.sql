-- Copies the open profiles into history tables in the main database, which it creates if need be.
--   :label  kept with each new profile, such as a commit or a version (NULL)
-- It passes over runs that it has; see docs/history.md. After any error the database is as it was.
--
-- A shell without -bail goes on after an error. So one statement copies everything, through a
-- trigger, and unless that has left its counts, the check at the end rolls the transaction back.
DROP VIEW IF EXISTS temp.prof_import_shaping;
DROP VIEW IF EXISTS temp.prof_import_copies;
DROP TABLE IF EXISTS temp.prof_import_shapes;
DROP TABLE IF EXISTS temp.prof_import_open;
DROP TABLE IF EXISTS temp.prof_import;
DROP TABLE IF EXISTS temp.prof_import_result;

-- A shape is the options that change the rows. Version 1 also kept those that say the default.
CREATE TEMP VIEW prof_import_shaping AS
WITH RECURSIVE words(options, shape, word, rest) AS (
    SELECT options, '', '', options || ' '
      FROM (SELECT read_options AS options FROM temp.prof_import_open
             UNION
            SELECT shape FROM main.history_profiles)
     UNION ALL
    -- After an odd number of quotes, the word goes on beyond the space.
    SELECT options, shape, word || substr(rest, 1, instr(rest, ' ')),
           substr(rest, instr(rest, ' ') + 1)
      FROM words
     WHERE rest <> '' AND (word = '' OR (length(word) - length(replace(word, '"', ''))) % 2)
     UNION ALL
    SELECT options,
           CASE WHEN substr(word, 1, instr(word, '='))
                     IN ('metric=', 'format=', 'on_error=', 'strict=', 'partial=', 'names=',
                         'order=', 'symbols=')
                  OR rtrim(word) IN ('by=function', 'recursion=keep', 'invert=0', 'stacks=recorded',
                                     'spelling=recorded', 'merge=none', 'debug_info=0')
                  OR substr(word, instr(word, '=')) = '= ' THEN shape
                ELSE shape || word END,
           '', rest
      FROM words
     WHERE word <> '' AND NOT (length(word) - length(replace(word, '"', ''))) % 2
)
SELECT options, rtrim(shape) AS shape FROM words WHERE word = '' AND rest = '';

CREATE TEMP TABLE prof_import_shapes (options TEXT PRIMARY KEY, shape TEXT);

-- `seen_id` is what stood at this place of this file at its last import, and `is_equal` whether it
-- still does. `profile_id` is the row of the history that is this run.
CREATE TEMP TABLE prof_import_open (
    profile TEXT PRIMARY KEY, path TEXT, part INTEGER, format TEXT, metric TEXT, read_options TEXT,
    digest TEXT, mtime TEXT, mtime_ns INTEGER, tags TEXT, shape TEXT,
    seen_id INTEGER, is_equal, has_same_bytes, is_untouched, profile_id INTEGER
);

-- The runs from files with the same bytes as an open one. A grown log has had several digests.
-- `is_same_file` finds an untouched `out/a` again as `./out/a` or `/home/me/out/a`.
-- Other tags make another run. Those of a run from version 1 are not known.
CREATE TEMP VIEW prof_import_copies AS
SELECT o.profile, h.profile_id, h.label, t.tags <> o.tags AS has_other_tags, FALSE AS is_same_file
  FROM temp.prof_import_open o
 CROSS JOIN main.history_profiles h ON (h.digest, h.part, h.format) = (o.digest, o.part, o.format)
 CROSS JOIN temp.prof_import_shapes s ON s.options = h.shape
  LEFT JOIN main.history_tags t ON t.profile_id = h.profile_id
 WHERE ifnull(h.metric, '') = o.metric AND s.shape = o.shape
 UNION ALL
SELECT o.profile, h.profile_id, h.label, t.tags <> o.tags,
       s.mtime = o.mtime AND ifnull(s.mtime_ns = o.mtime_ns, TRUE)
       AND (substr(o.path, -length(ltrim(s.path, './')) - 1) = '/' || ltrim(s.path, './')
            OR substr(s.path, -length(ltrim(o.path, './')) - 1) = '/' || ltrim(o.path, './'))
  FROM temp.prof_import_open o
 CROSS JOIN main.history_last_seen s USING (digest, part, format, metric, shape)
 CROSS JOIN main.history_profiles h ON h.profile_id = s.profile_id
  LEFT JOIN main.history_tags t ON t.profile_id = h.profile_id;

CREATE TEMP TABLE prof_import (
    version, tables, label TEXT, last_id, imported, skipped,
    CONSTRAINT "this history is of a newer version; use a newer profvtab" CHECK (version <= 2),
    CONSTRAINT "the history_ tables here are incomplete, or not profvtab's; use another database"
        CHECK (tables = CASE version WHEN 2 THEN 5 WHEN 1 THEN 3 ELSE 0 END)
);

-- Write before reading: SQLite waits for another writer only if the transaction has read nothing.
-- BEGIN IMMEDIATE would fail inside the user's transaction.
SAVEPOINT history_import;
CREATE TABLE main.prof_import_lock AS SELECT :label AS label;

-- A full disk can end the transaction; `step` then begins another, so that no change is committed.
SAVEPOINT step;
CREATE TABLE IF NOT EXISTS main.history_version (version INTEGER NOT NULL);

SAVEPOINT step;
INSERT INTO temp.prof_import (version, tables, label)
SELECT (SELECT max(version) FROM main.history_version),
       (SELECT count(*) FROM main.sqlite_schema WHERE lower(name)
            IN ('history_profiles', 'history_nodes', 'history_edges', 'history_tags',
                'history_last_seen')),
       label
  FROM main.prof_import_lock;
DROP TABLE IF EXISTS main.prof_import_lock;

-- Users keep these databases, so a change to the tables needs a new version and a migration.
-- AUTOINCREMENT keeps a new profile from inheriting the rows of a deleted one.
SAVEPOINT step;
CREATE TABLE IF NOT EXISTS main.history_profiles (
    profile_id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT, imported_at TEXT NOT NULL, profvtab_version TEXT NOT NULL,
    part INTEGER NOT NULL, shape TEXT NOT NULL,
    profile TEXT NOT NULL, path TEXT, format TEXT NOT NULL, metric TEXT, unit TEXT,
    total REAL, samples INTEGER, duration REAL, has_stacks INTEGER, warnings INTEGER,
    mtime TEXT, digest TEXT NOT NULL, read_options TEXT, meta TEXT
);

SAVEPOINT step;
CREATE TABLE IF NOT EXISTS main.history_nodes (
    profile_id INTEGER NOT NULL REFERENCES history_profiles ON DELETE CASCADE,
    id INTEGER NOT NULL, name TEXT, file TEXT, line INTEGER, col INTEGER, module TEXT,
    self REAL, total REAL, self_pct REAL, total_pct REAL, calls INTEGER, key TEXT, extra TEXT,
    PRIMARY KEY (profile_id, id)
) WITHOUT ROWID;

SAVEPOINT step;
CREATE TABLE IF NOT EXISTS main.history_edges (
    profile_id INTEGER NOT NULL REFERENCES history_profiles ON DELETE CASCADE,
    caller_id INTEGER, callee_id INTEGER, caller TEXT, callee TEXT,
    total REAL, pct_of_caller REAL, pct_of_callee REAL, calls INTEGER, extra TEXT
);

-- A table of its own, as plain SQL cannot add a column only where it is missing.
SAVEPOINT step;
CREATE TABLE IF NOT EXISTS main.history_tags (
    profile_id INTEGER PRIMARY KEY REFERENCES history_profiles ON DELETE CASCADE,
    tags TEXT NOT NULL
);

SAVEPOINT step;
CREATE TABLE IF NOT EXISTS main.history_last_seen (
    path TEXT NOT NULL, format TEXT NOT NULL, metric TEXT NOT NULL, shape TEXT NOT NULL,
    part INTEGER NOT NULL, digest TEXT NOT NULL, mtime TEXT, mtime_ns INTEGER,
    profile_id INTEGER NOT NULL REFERENCES history_profiles ON DELETE CASCADE,
    PRIMARY KEY (path, format, metric, shape, part)
) WITHOUT ROWID;

-- Version 1 let no two runs have the same bytes.
SAVEPOINT step;
DROP INDEX IF EXISTS main.history_profiles_by_content;

SAVEPOINT step;
CREATE INDEX IF NOT EXISTS main.history_profiles_by_digest ON history_profiles (digest, part, label);
SAVEPOINT step;
CREATE INDEX IF NOT EXISTS main.history_last_seen_by_digest ON history_last_seen (digest, part);
SAVEPOINT step;
CREATE INDEX IF NOT EXISTS main.history_last_seen_by_profile ON history_last_seen (profile_id);
CREATE INDEX IF NOT EXISTS main.history_profiles_by_label ON history_profiles (label);
CREATE INDEX IF NOT EXISTS main.history_nodes_by_key ON history_nodes (key);
CREATE INDEX IF NOT EXISTS main.history_nodes_by_name ON history_nodes (name);
CREATE INDEX IF NOT EXISTS main.history_edges_by_caller ON history_edges (profile_id, caller_id);
CREATE INDEX IF NOT EXISTS main.history_edges_by_callee ON history_edges (profile_id, callee_id);

CREATE TEMP TRIGGER prof_import_copy AFTER UPDATE OF last_id ON prof_import
BEGIN
    SELECT RAISE(ABORT, 'an index of the history could not be made; see the error above')
     WHERE (SELECT count(*) FROM main.sqlite_schema WHERE name GLOB 'history_*_by_*') < 8;

    -- Each profile that `per` makes is noted as a file of its own.
    INSERT INTO prof_import_open (
        profile, path, part, format, metric, read_options, digest, mtime, mtime_ns, tags)
    SELECT profile, iif(path = 'open:', profile, path),
           iif(path IN (profile, 'open:'), 1, substr(profile, length(path) + 2)),
           ifnull(format, 'mixed'), ifnull(metric, ''), read_options, digest, mtime, mtime_ns, tags
      FROM prof_profiles;
    INSERT INTO prof_import_shapes SELECT options, shape FROM prof_import_shaping
     UNION SELECT shape, shape FROM prof_import_shaping;
    UPDATE prof_import_open SET shape = s.shape
      FROM prof_import_shapes s WHERE s.options = read_options;

    -- From version 1: what each file last held. A report is gone if an earlier one was replaced.
    INSERT OR REPLACE INTO history_last_seen (
        path, format, metric, shape, part, digest, mtime, profile_id)
    SELECT path, format, ifnull(metric, ''), shape, part, digest, mtime, profile_id
      FROM (SELECT path, format, metric, s.shape, part, digest, mtime, profile_id,
                   profile_id = max(profile_id) OVER (file ORDER BY part)
                   OR digest = first_value(digest) OVER (file ORDER BY profile_id DESC) AS is_there
              FROM history_profiles h JOIN prof_import_shapes s ON s.options = h.shape
             WHERE NEW.version = 1 AND path NOT NULL
            WINDOW file AS (PARTITION BY path, format, metric, s.shape))
     WHERE is_there
     ORDER BY profile_id;
    INSERT INTO history_version (version) SELECT 2 WHERE NEW.version IS NULL;
    UPDATE history_version SET version = 2 WHERE version = 1;

    -- Version 1 knew the time only to the second.
    UPDATE prof_import_open
       SET seen_id = s.profile_id, has_same_bytes = s.digest = prof_import_open.digest,
           is_untouched = s.mtime = prof_import_open.mtime
                          AND ifnull(s.mtime_ns = prof_import_open.mtime_ns, TRUE)
      FROM history_last_seen s JOIN history_profiles h ON h.profile_id = s.profile_id
     WHERE (s.path, s.format, s.metric, s.shape, s.part)
         = (prof_import_open.path, prof_import_open.format, prof_import_open.metric,
            prof_import_open.shape, prof_import_open.part);

    -- The digest is of the whole file. Where that has changed, compare the report's own costs.
    UPDATE prof_import_open SET is_equal = CASE
        WHEN has_same_bytes THEN TRUE
        WHEN NOT EXISTS (
            SELECT 1 FROM history_profiles h CROSS JOIN prof_profiles p
             WHERE h.profile_id = seen_id AND p.profile = prof_import_open.profile
               AND (h.total, h.samples, h.duration) IS (p.total, p.samples, p.duration)) THEN FALSE
        WHEN (SELECT count(*) FROM history_nodes h WHERE h.profile_id = seen_id)
          <> (SELECT count(*) FROM prof_nodes n WHERE n.profile = prof_import_open.profile) THEN FALSE
        ELSE NOT EXISTS (
            SELECT name, file, line, self, total, calls FROM prof_nodes n
             WHERE n.profile = prof_import_open.profile
            EXCEPT
            SELECT name, file, line, self, total, calls FROM history_nodes h
             WHERE h.profile_id = seen_id
        ) AND NOT EXISTS (
            SELECT caller, callee, total, calls FROM prof_edges e
             WHERE e.profile = prof_import_open.profile
            EXCEPT
            SELECT caller, callee, total, calls FROM history_edges h WHERE h.profile_id = seen_id)
        END
     WHERE seen_id NOT NULL;

    -- The same run: its file is untouched, or has a run of this label already, or is a log that has
    -- gained reports. A report with warnings may have been half written, and so may have changed.
    UPDATE prof_import_open SET profile_id = seen_id
     WHERE is_equal AND (has_same_bytes AND is_untouched OR path IN (
           SELECT o.path
             FROM prof_import_open o LEFT JOIN history_profiles h ON h.profile_id = o.seen_id
            GROUP BY o.path
           HAVING max(o.is_equal AND h.label IS NEW.label)
               OR (NOT max(o.has_same_bytes)
                   AND max(o.part) > max(o.part) FILTER (WHERE o.is_equal)
                   AND count(*) FILTER (WHERE NOT o.is_equal AND NOT h.warnings) = 0)));

    -- The same run, too: a copy under the same label, or the file by another way to it.
    UPDATE prof_import_open SET profile_id = c.profile_id
      FROM prof_import_copies c
     WHERE prof_import_open.profile_id IS NULL AND c.profile = prof_import_open.profile
       AND (c.label IS NEW.label AND c.has_other_tags IS NOT TRUE OR c.is_same_file);

    -- Of copies of one profile, min() picks the first by name.
    INSERT INTO history_profiles (
        label, imported_at, profvtab_version, part, shape, profile, path, format, metric, unit,
        total, samples, duration, has_stacks, warnings, mtime, digest, read_options, meta)
    SELECT NEW.label, strftime('%Y-%m-%dT%H:%M:%SZ'), prof_version(), o.part, o.shape, o.profile,
           min(o.path), o.format, p.metric, p.unit, p.total, p.samples, p.duration, p.has_stacks,
           p.warnings, o.mtime, o.digest, o.read_options, p.meta
      FROM prof_import_open o CROSS JOIN prof_profiles p ON p.profile = o.profile
     WHERE o.profile_id IS NULL
     GROUP BY o.digest, o.part, o.format, o.metric, o.shape, o.tags
     ORDER BY min(o.path), o.part;

    INSERT INTO history_tags (profile_id, tags)
    SELECT h.profile_id, o.tags
      FROM history_profiles h CROSS JOIN prof_import_open o ON o.profile = h.profile
     WHERE h.profile_id > NEW.last_id;

    UPDATE prof_import_open SET profile_id = c.profile_id
      FROM prof_import_copies c
     WHERE prof_import_open.profile_id IS NULL AND c.profile = prof_import_open.profile
       AND c.profile_id > NEW.last_id AND NOT c.has_other_tags;

    -- Skipped copies are noted too, or the next import would give them its label.
    DELETE FROM history_last_seen WHERE (path, format, metric, shape, part) IN (
        SELECT path, format, metric, shape, s.part
          FROM (SELECT path, format, metric, shape, digest, min(part) AS first_part
                  FROM prof_import_open GROUP BY path, format, metric, shape) o
         CROSS JOIN history_last_seen s USING (path, format, metric, shape)
         WHERE s.part >= first_part AND s.digest <> o.digest);
    INSERT OR REPLACE INTO history_last_seen (
        path, format, metric, shape, part, digest, mtime, mtime_ns, profile_id)
    SELECT path, format, metric, shape, part, digest, mtime, mtime_ns, profile_id
      FROM prof_import_open;

    INSERT INTO history_nodes (
        profile_id, id, name, file, line, col, module, self, total, self_pct, total_pct, calls,
        key, extra)
    SELECT h.profile_id, n.id, n.name, n.file, n.line, n.col, n.module, n.self, n.total,
           n.self_pct, n.total_pct, n.calls, n.key, n.extra
      FROM history_profiles h CROSS JOIN prof_nodes n ON n.profile = h.profile
     WHERE h.profile_id > NEW.last_id;

    INSERT INTO history_edges (
        profile_id, caller_id, callee_id, caller, callee, total, pct_of_caller, pct_of_callee,
        calls, extra)
    SELECT h.profile_id, e.caller_id, e.callee_id, e.caller, e.callee, e.total, e.pct_of_caller,
           e.pct_of_callee, e.calls, e.extra
      FROM history_profiles h CROSS JOIN prof_edges e ON e.profile = h.profile
     WHERE h.profile_id > NEW.last_id;

    SELECT RAISE(ABORT, 'a file changed during the import; import again')
      FROM history_profiles h LEFT JOIN prof_profiles p ON p.profile = h.profile
     WHERE h.profile_id > NEW.last_id AND p.digest IS NOT h.digest;

    UPDATE prof_import SET (imported, skipped) = (
        SELECT count(*), (SELECT count(*) FROM prof_import_open) - count(*)
          FROM history_profiles WHERE profile_id > NEW.last_id);
END;

UPDATE temp.prof_import SET last_id = (SELECT ifnull(max(profile_id), 0) FROM main.history_profiles);

-- Made again, in case an error has rolled back a transaction that held it.
CREATE TEMP TABLE IF NOT EXISTS prof_import (imported, skipped);
CREATE TEMP TABLE prof_import_result (
    is_done, CONSTRAINT "nothing was imported; see the first error" CHECK (is_done)
);
INSERT OR ROLLBACK INTO temp.prof_import_result SELECT count(imported) FROM temp.prof_import;
RELEASE history_import;

SELECT imported, skipped FROM temp.prof_import WHERE imported NOT NULL;

DROP VIEW IF EXISTS temp.prof_import_shaping;
DROP VIEW IF EXISTS temp.prof_import_copies;
DROP TABLE IF EXISTS temp.prof_import_shapes;
DROP TABLE IF EXISTS temp.prof_import_open;
DROP TABLE IF EXISTS temp.prof_import;
DROP TABLE IF EXISTS temp.prof_import_result;
