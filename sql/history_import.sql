-- Copies the open profiles into history tables in the main database, which it creates if need be.
--   :label  kept with each new profile, such as a commit or a version (NULL)
-- It passes over profiles that it has. After any error the database is as it was.
--
-- From here to the second SAVEPOINT no line may end in a semicolon. The shell then runs these
-- statements as one batch, and stops at the first error even without -bail.
SAVEPOINT history_import

-- This reads every file, so a damaged one fails before anything is written.
; CREATE TEMP TABLE prof_import AS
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
SELECT opened.*, shape, CAST(NULL AS INTEGER) AS profile_id,
       iif(profile = path, 1, CAST(substr(profile, length(path) + 2) AS INTEGER)) AS part
  FROM opened JOIN shapes USING (read_options)

; CREATE TEMP TABLE prof_import_checks (
    version, tables, changed_files,
    CONSTRAINT "this history is of a newer version; use a newer profvtab" CHECK (version <= 1),
    CONSTRAINT "the history_ tables here are incomplete, or not profvtab's; use another database"
        CHECK (tables = iif(version NOT NULL, 3, 0)),
    CONSTRAINT "a file changed during the import; import again" CHECK (changed_files = 0)
)

; CREATE TABLE IF NOT EXISTS main.history_version (version INTEGER NOT NULL)

; INSERT INTO temp.prof_import_checks (version, tables)
SELECT (SELECT max(version) FROM main.history_version), count(*)
  FROM main.sqlite_schema
 WHERE lower(name) IN ('history_profiles', 'history_nodes', 'history_edges')

; INSERT INTO main.history_version (version)
SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM main.history_version)

-- Version 1. Databases of it exist, so a change to these tables needs a new version.
-- AUTOINCREMENT keeps a new profile from inheriting the rows of a deleted one.
; CREATE TABLE IF NOT EXISTS main.history_profiles (
    profile_id INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT, imported_at TEXT NOT NULL, profvtab_version TEXT NOT NULL,
    part INTEGER NOT NULL, shape TEXT NOT NULL,
    profile TEXT NOT NULL, path TEXT, format TEXT NOT NULL, metric TEXT, unit TEXT,
    total REAL, samples INTEGER, duration REAL, has_stacks INTEGER, warnings INTEGER,
    mtime TEXT, digest TEXT NOT NULL, read_options TEXT, meta TEXT
)
; CREATE TABLE IF NOT EXISTS main.history_nodes (
    profile_id INTEGER NOT NULL REFERENCES history_profiles ON DELETE CASCADE,
    id INTEGER NOT NULL, name TEXT, file TEXT, line INTEGER, col INTEGER, module TEXT,
    self REAL, total REAL, self_pct REAL, total_pct REAL, calls INTEGER, key TEXT, extra TEXT,
    PRIMARY KEY (profile_id, id)
) WITHOUT ROWID
; CREATE TABLE IF NOT EXISTS main.history_edges (
    profile_id INTEGER NOT NULL REFERENCES history_profiles ON DELETE CASCADE,
    caller_id INTEGER, callee_id INTEGER, caller TEXT, callee TEXT,
    total REAL, pct_of_caller REAL, pct_of_callee REAL, calls INTEGER, extra TEXT
)
; CREATE UNIQUE INDEX IF NOT EXISTS main.history_profiles_by_content
    ON history_profiles (digest, part, format, ifnull(metric, ''), shape)
; CREATE INDEX IF NOT EXISTS main.history_profiles_by_label ON history_profiles (label)
; CREATE INDEX IF NOT EXISTS main.history_nodes_by_key ON history_nodes (key)
; CREATE INDEX IF NOT EXISTS main.history_nodes_by_name ON history_nodes (name)
; CREATE INDEX IF NOT EXISTS main.history_edges_by_caller ON history_edges (profile_id, caller_id)
; CREATE INDEX IF NOT EXISTS main.history_edges_by_callee ON history_edges (profile_id, callee_id)

; CREATE TEMP TABLE prof_import_new AS
-- Of copies of one profile, the first by name is kept.
SELECT *, min(path) AS first_path
  FROM temp.prof_import i
 WHERE NOT EXISTS (
       SELECT 1 FROM main.history_profiles h
        WHERE (h.digest, h.part, h.format, h.shape) = (i.digest, i.part, i.format, i.shape)
          AND h.metric IS i.metric)
 GROUP BY digest, part, format, metric, shape

; INSERT INTO main.history_profiles (
    label, imported_at, profvtab_version, part, shape, profile, path, format, metric, unit,
    total, samples, duration, has_stacks, warnings, mtime, digest, read_options, meta)
SELECT :label, strftime('%Y-%m-%dT%H:%M:%SZ'), prof_version(), part, shape, profile, path, format,
       metric, unit, total, samples, duration, has_stacks, warnings, mtime, digest, read_options, meta
  FROM temp.prof_import_new
 ORDER BY path, part

; UPDATE temp.prof_import_new AS i SET profile_id = (
    SELECT h.profile_id FROM main.history_profiles h
     WHERE (h.digest, h.part, h.format, h.shape) = (i.digest, i.part, i.format, i.shape)
       AND h.metric IS i.metric)

; INSERT INTO main.history_nodes (
    profile_id, id, name, file, line, col, module, self, total, self_pct, total_pct, calls, key, extra)
SELECT i.profile_id, n.id, n.name, n.file, n.line, n.col, n.module, n.self, n.total, n.self_pct,
       n.total_pct, n.calls, n.key, n.extra
  FROM temp.prof_import_new i CROSS JOIN prof_nodes n ON n.profile = i.profile

; INSERT INTO main.history_edges (
    profile_id, caller_id, callee_id, caller, callee, total, pct_of_caller, pct_of_callee, calls, extra)
SELECT i.profile_id, e.caller_id, e.callee_id, e.caller, e.callee, e.total, e.pct_of_caller,
       e.pct_of_callee, e.calls, e.extra
  FROM temp.prof_import_new i CROSS JOIN prof_edges e ON e.profile = i.profile

-- Each statement sees the files afresh, and rows must not be kept under another version's digest.
; UPDATE temp.prof_import_checks SET changed_files = (
    SELECT count(*) FROM temp.prof_import_new i LEFT JOIN prof_profiles p ON p.profile = i.profile
     WHERE p.digest IS NOT i.digest)

; RELEASE history_import

-- The last lines undo a batch that stopped. If it came this far, they undo only this savepoint.
; SAVEPOINT history_import
; SELECT count(*) AS imported, (SELECT count(*) FROM temp.prof_import) - count(*) AS skipped
    FROM temp.prof_import_new;

ROLLBACK TO history_import;
RELEASE history_import;
DROP TABLE IF EXISTS temp.prof_import;
DROP TABLE IF EXISTS temp.prof_import_new;
DROP TABLE IF EXISTS temp.prof_import_checks;
