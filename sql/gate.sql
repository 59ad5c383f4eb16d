-- prof_gate as a script: prints what regressed and what was compared, and then fails on a
-- regression, so that sqlite3 exits with 1.
--   :after      a source (the last open file, in natural order)
--   :before     a source (the other open files). Many runs count as their mean
--   :options    for reading both (those of the open profiles)
--   :min_growth, :min_share, :max_p, :max_total    the thresholds of prof_gate (10, 2, 0.01, 25)
--   :markdown   1 escapes names for the shell's markdown mode
DROP TABLE IF EXISTS temp.prof_gate_settings;
DROP TABLE IF EXISTS temp.prof_gate_rows;
DROP TABLE IF EXISTS temp.prof_gate_verdict;

-- A shell without -bail goes on after an error. Each step then finds no rows from the one before.
CREATE TEMP TABLE prof_gate_settings (
    before_source, after_source, options, spellings_of_options, thresholds,
    CONSTRAINT "nothing to compare; open two profiles, or set :before and :after"
        CHECK (before_source <> '[]' AND after_source NOT NULL),
    CONSTRAINT "the open profiles have different options; set :options"
        CHECK (spellings_of_options <= 1)
);

-- This has no row if both sources are set, and then nothing need be open.
WITH wanted AS MATERIALIZED (SELECT 1 WHERE :before IS NULL OR :after IS NULL),
opened(profile, read_options, run) AS MATERIALIZED (
    SELECT profile, read_options, json_array(digest, mtime_ns, substr(profile, length(path) + 1))
      FROM wanted CROSS JOIN prof_profiles
     UNION
    -- A run that crashed is no profile, and must not be passed over for that.
    SELECT coalesce(profile, path), NULL, path FROM wanted CROSS JOIN prof_problems
     WHERE severity <> 'warning'
),
-- :after may name an open profile by another path.
given AS MATERIALIZED (
    SELECT json_array(digest, mtime_ns, substr(profile, length(path) + 1))
      FROM wanted CROSS JOIN prof_profiles(:after, 'on_error=skip partial=1')
),
latest(source) AS MATERIALIZED (
    SELECT coalesce(:after, (SELECT max(profile COLLATE prof_natural) FROM opened))
)
INSERT INTO temp.prof_gate_settings
SELECT coalesce(:before, (SELECT json_group_array(profile) FROM opened
                           WHERE profile <> source AND run NOT IN given)),
       source, coalesce(:options, (SELECT max(read_options) FROM opened), ''),
       (SELECT count(DISTINCT read_options) FROM opened WHERE :options IS NULL),
       ifnull(' min_growth=' || :min_growth, '') || ifnull(' min_share=' || :min_share, '')
           || ifnull(' max_p=' || :max_p, '') || ifnull(' max_total=' || :max_total, '')
  FROM latest;

-- Where all is well this gets one row of NULLs, which tells that from an error.
CREATE TEMP TABLE prof_gate_rows (
    name, file, line, measure, before, after, unit, growth_pct, p_value, callee, match, compared
);
INSERT INTO temp.prof_gate_rows
WITH sides(side, source, options) AS (
    SELECT 'before', before_source, options FROM temp.prof_gate_settings
     UNION ALL
    SELECT 'after', after_source, options FROM temp.prof_gate_settings
),
runs AS MATERIALIZED (
    SELECT side, iif(count(*) = 1, min(profile),
                     format('%s to %s (%d runs)', min(profile COLLATE prof_natural),
                            max(profile COLLATE prof_natural), count(*))) AS names
      FROM sides s CROSS JOIN prof_profiles(s.source, s.options) WHERE total > 0 GROUP BY side
)
SELECT g.*, (SELECT names FROM runs WHERE side = 'after') || ' against '
                || (SELECT names FROM runs WHERE side = 'before')
  FROM temp.prof_gate_settings s
  LEFT JOIN prof_gate(s.before_source, s.after_source, s.options || s.thresholds) g;

SELECT iif(:markdown, prof_markdown(name), name) AS name,
       iif(:markdown, prof_markdown(file), file) AS file, match,
       round(before, 1) AS before, round(after, 1) AS after,
       iif(:markdown, prof_markdown(unit), unit) AS unit, round(growth_pct, 1) AS growth_pct,
       round(p_value, 4) AS p_value, measure,
       iif(:markdown, prof_markdown(callee), callee) AS callee,
       iif(rowid = 1, iif(:markdown, prof_markdown(compared), compared), NULL) AS compared
  FROM temp.prof_gate_rows WHERE measure NOT NULL ORDER BY rowid;

SELECT 'passed' AS gate,
       (SELECT count(*) FROM prof_diff(s.before_source, s.after_source, s.options))
           AS functions_compared,
       iif(:markdown, prof_markdown(compared), compared) AS compared
  FROM temp.prof_gate_rows CROSS JOIN temp.prof_gate_settings s WHERE measure IS NULL;

CREATE TEMP TABLE prof_gate_verdict (
    regressions CONSTRAINT "performance has regressed" CHECK (regressions = 0)
);
INSERT INTO temp.prof_gate_verdict SELECT count(measure) FROM temp.prof_gate_rows;

DROP TABLE IF EXISTS temp.prof_gate_settings;
DROP TABLE IF EXISTS temp.prof_gate_rows;
DROP TABLE IF EXISTS temp.prof_gate_verdict;
