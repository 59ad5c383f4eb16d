-- Copies the open profiles into history tables in the main database, which it creates if need be.
--   :label  kept with each new profile, such as a commit or a version (NULL)
-- It passes over profiles that it has. After any error the database is as it was.
--
-- A shell without -bail goes on after an error. So one statement copies everything, through a
-- trigger, and unless that has left its counts, the check at the end rolls the transaction back.
DROP VIEW IF EXISTS temp.prof_import_open;
DROP TABLE IF EXISTS temp.prof_import;
DROP TABLE IF EXISTS temp.prof_import_result;

CREATE TEMP VIEW prof_import_open AS
WITH RECURSIVE opened AS MATERIALIZED (SELECT * FROM prof_profiles),
-- read_options begins with those that leave the rows as they are. Drop them, word by word.
trimmed(read_options, rest, in_quotes) AS (
    SELECT DISTINCT read_options, read_options || ' ', 0 FROM opened
     UNION ALL
    SELECT read_options, substr(rest, instr(rest, ' ') + 1),
           (in_quotes + instr(rest, ' ')
                - length(replace(substr(rest, 1, instr(rest, ' ')), '"', ''))) % 2
      FROM trimmed
     WHERE in_quotes OR substr(rest, 1, instr(rest, '='))
           IN ('metric=', 'format=', 'on_error=', 'strict=', 'names=')
),
shapes AS (
    SELECT read_options, rtrim(rest) AS shape, min(length(rest)) FROM trimmed GROUP BY read_options
)
SELECT opened.*, shape,
       iif(profile = path, 1, CAST(substr(profile, length(path) + 2) AS INTEGER)) AS part
  FROM opened JOIN shapes USING (read_options);

CREATE TEMP TABLE prof_import (
    version, tables, label, last_id, imported, skipped,
    CONSTRAINT "this history is of a newer version; use a newer profvtab" CHECK (version <= 1),
    CONSTRAINT "the history_ tables here are incomplete, or not profvtab's; use another database"
        CHECK (tables = iif(version NOT NULL, 3, 0))
);

SAVEPOINT history_import;
CREATE TABLE IF NOT EXISTS main.history_version (version INTEGER NOT NULL);

INSERT INTO temp.prof_import (version, tables, label)
SELECT (SELECT max(version) FROM main.history_version), count(*), :label
  FROM main.sqlite_schema
 WHERE lower(name) IN ('history_profiles', 'history_nodes', 'history_edges');

-- Version 1. Databases of it exist, so a change to these tables needs a new version.
-- AUTOINCREMENT keeps a new profile from inheriting the rows of a deleted one.
-- A full disk can end the transaction; `step` then begins another, so that no table is committed.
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

CREATE UNIQUE INDEX IF NOT EXISTS main.history_profiles_by_content
    ON history_profiles (digest, part, format, ifnull(metric, ''), shape);
CREATE INDEX IF NOT EXISTS main.history_profiles_by_label ON history_profiles (label);
CREATE INDEX IF NOT EXISTS main.history_nodes_by_key ON history_nodes (key);
CREATE INDEX IF NOT EXISTS main.history_nodes_by_name ON history_nodes (name);
CREATE INDEX IF NOT EXISTS main.history_edges_by_caller ON history_edges (profile_id, caller_id);
CREATE INDEX IF NOT EXISTS main.history_edges_by_callee ON history_edges (profile_id, callee_id);

CREATE TEMP TRIGGER prof_import_copy AFTER UPDATE OF last_id ON prof_import
BEGIN
    SELECT RAISE(ABORT, 'an index of the history could not be made; see the error above')
     WHERE (SELECT count(*) FROM main.sqlite_schema WHERE name GLOB 'history_*_by_*') < 6;

    INSERT INTO history_version (version) SELECT 1 WHERE NEW.version IS NULL;

    -- Of copies of one profile, min() picks the first by name.
    INSERT INTO history_profiles (
        label, imported_at, profvtab_version, part, shape, profile, path, format, metric, unit,
        total, samples, duration, has_stacks, warnings, mtime, digest, read_options, meta)
    SELECT NEW.label, strftime('%Y-%m-%dT%H:%M:%SZ'), prof_version(), part, shape, profile,
           min(path), format, metric, unit, total, samples, duration, has_stacks, warnings, mtime,
           digest, read_options, meta
      FROM prof_import_open o
     WHERE NOT EXISTS (
           SELECT 1 FROM history_profiles h
            WHERE (h.digest, h.part, h.format, h.shape) = (o.digest, o.part, o.format, o.shape)
              AND h.metric IS o.metric)
     GROUP BY digest, part, format, metric, shape
     ORDER BY min(path), part;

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
        SELECT count(*), (SELECT count(*) FROM prof_profiles) - count(*)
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

DROP VIEW IF EXISTS temp.prof_import_open;
DROP TABLE IF EXISTS temp.prof_import;
DROP TABLE IF EXISTS temp.prof_import_result;
