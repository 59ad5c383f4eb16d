-- How the schema of version 2 differs from history_v1.sql.
DROP INDEX history_profiles_by_content;
CREATE TABLE history_tags (
    profile_id INTEGER PRIMARY KEY REFERENCES history_profiles ON DELETE CASCADE,
    tags TEXT NOT NULL
);
CREATE TABLE history_last_seen (
    path TEXT NOT NULL, format TEXT NOT NULL, metric TEXT NOT NULL, shape TEXT NOT NULL,
    part INTEGER NOT NULL, digest TEXT NOT NULL, mtime TEXT, mtime_ns INTEGER,
    profile_id INTEGER NOT NULL REFERENCES history_profiles ON DELETE CASCADE,
    PRIMARY KEY (path, format, metric, shape, part)
) WITHOUT ROWID;
CREATE INDEX history_profiles_by_digest ON history_profiles (digest, part, label);
CREATE INDEX history_last_seen_by_digest ON history_last_seen (digest, part);
CREATE INDEX history_last_seen_by_profile ON history_last_seen (profile_id);
