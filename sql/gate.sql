-- A regression gate: prints what regressed, and then fails, so that sqlite3 exits with 1.
--   :after          a source (the last open profile, by name)
--   :before         a source (the other open profiles). Many runs count as their mean
--   :options        for reading both (those of the open profiles)
-- A function has regressed if its own cost passes all of these:
--   :min_growth     it grew by this percentage of what it was (10)
--   :min_share      it grew by this percentage of the whole run before (2)
--   :max_p          its p_value is at most this, or the profiles allow none (0.01)
-- A slowdown that is spread over all functions shows only in the whole:
--   :max_total      the whole run may grow by this percentage (25)
DROP TABLE IF EXISTS temp.prof_gate_settings;
DROP TABLE IF EXISTS temp.prof_gate_runs;
DROP TABLE IF EXISTS temp.prof_gate_rows;
DROP TABLE IF EXISTS temp.prof_gate;

-- A shell without -bail goes on after an error. Each step then finds no rows from the one before.
CREATE TEMP TABLE prof_gate_settings (
    before_source, after_source, options, spellings_of_options,
    min_growth REAL, min_share REAL, max_p REAL, max_total REAL,
    CONSTRAINT "nothing to compare; open two profiles, or set :before and :after"
        CHECK (before_source <> '[]' AND after_source NOT NULL),
    CONSTRAINT "the open profiles have different options; set :options"
        CHECK (spellings_of_options <= 1),
    CONSTRAINT "a threshold is no number, or is out of range; see the top of gate.sql"
        CHECK (min_growth BETWEEN 0 AND 9e999 AND min_share BETWEEN 0 AND 9e999
               AND max_p > 0 AND max_p <= 1 AND max_total BETWEEN 0 AND 9e999)
);

WITH opened AS MATERIALIZED (
    -- The outer table has no row if both sources are set, and then nothing need be open.
    SELECT profile, path, read_options
      FROM (SELECT 1 WHERE :before IS NULL OR :after IS NULL) CROSS JOIN prof_profiles
),
latest(source) AS MATERIALIZED (
    SELECT coalesce(:after, (SELECT profile FROM opened
                              ORDER BY path DESC, length(profile) DESC, profile DESC))
)
INSERT INTO temp.prof_gate_settings
SELECT coalesce(:before, (SELECT json_group_array(profile) FROM opened
                           WHERE profile NOT IN (SELECT p.profile FROM prof_profiles(latest.source) p))),
       source, coalesce(:options, (SELECT read_options FROM opened), ''),
       (SELECT count(DISTINCT read_options) FROM opened WHERE :options IS NULL),
       coalesce(:min_growth, 10), coalesce(:min_share, 2), coalesce(:max_p, 0.01),
       coalesce(:max_total, 25)
  FROM latest;

CREATE TEMP TABLE prof_gate_runs (side, profile, metric, unit, total, warnings);
INSERT INTO temp.prof_gate_runs
SELECT 'before', profile, metric, unit, total, warnings
  FROM temp.prof_gate_settings s, prof_profiles(s.before_source, s.options)
 UNION ALL
SELECT 'after', profile, metric, unit, total, warnings
  FROM temp.prof_gate_settings s, prof_profiles(s.after_source, s.options);

CREATE TEMP TABLE prof_gate_rows (name, file, match, old, new, unit, p_value, has_regressed);
INSERT INTO temp.prof_gate_rows
WITH whole AS MATERIALIZED (
    SELECT avg(total) FILTER (WHERE side = 'before') AS old,
           avg(total) FILTER (WHERE side = 'after') AS new, min(unit) AS unit
      FROM temp.prof_gate_runs
    HAVING count(*) > 0
)
SELECT d.name, d.file, d.match, d.before_self, d.after_self, d.unit, d.p_value,
       d.delta_self > 0 AND 100 * d.delta_self >= s.min_growth * d.before_self
           AND 100 * d.delta_self >= s.min_share * whole.old
           AND coalesce(d.p_value, 0) <= s.max_p
  FROM whole CROSS JOIN temp.prof_gate_settings s
 CROSS JOIN prof_diff(s.before_source, s.after_source, s.options) d
 UNION ALL
SELECT '(the whole run)', NULL, NULL, old, new, unit, NULL, 100 * (new - old) > s.max_total * old
  FROM whole, temp.prof_gate_settings s;

CREATE TEMP TABLE prof_gate (
    empty_runs, warnings, metrics, shared_runs, regressions,
    CONSTRAINT "a profile has no samples or no total; record it again" CHECK (empty_runs = 0),
    CONSTRAINT "a profile is damaged or cut off; see the table problems" CHECK (warnings = 0),
    CONSTRAINT "the profiles measure different things; set a metric= in :options" CHECK (metrics <= 1),
    CONSTRAINT "a profile is on both sides; take it out of :before" CHECK (shared_runs = 0),
    CONSTRAINT "performance has regressed" CHECK (regressions = 0)
);

INSERT INTO temp.prof_gate
SELECT count(*) FILTER (WHERE ifnull(total, 0) <= 0 OR NOT EXISTS (
           SELECT 1 FROM temp.prof_gate_rows
            WHERE match NOT NULL AND iif(side = 'before', old, new) > 0)),
       sum(warnings), count(DISTINCT metric), count(*) - count(DISTINCT profile), NULL
  FROM temp.prof_gate_runs
HAVING EXISTS (SELECT 1 FROM temp.prof_gate_rows);

SELECT name, file, match, round(old, 1) AS before, round(new, 1) AS after, unit,
       round(100 * (new - old) / old, 1) AS growth_pct, round(p_value, 4) AS p_value
  FROM temp.prof_gate, temp.prof_gate_rows
 WHERE has_regressed
 ORDER BY match IS NULL, new - old DESC, name;

UPDATE temp.prof_gate SET regressions = (SELECT sum(has_regressed) FROM temp.prof_gate_rows);

SELECT 'passed' AS gate, (SELECT count(match) FROM temp.prof_gate_rows) AS functions_compared
  FROM temp.prof_gate
 WHERE regressions = 0;

DROP TABLE IF EXISTS temp.prof_gate_settings;
DROP TABLE IF EXISTS temp.prof_gate_runs;
DROP TABLE IF EXISTS temp.prof_gate_rows;
DROP TABLE IF EXISTS temp.prof_gate;
