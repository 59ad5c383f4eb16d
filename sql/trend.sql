-- The largest step of each function through a series of runs: causes first, and then by size.
--   :source   a source (the open profiles)
--   :options  for reading it, such as per=version
--   :limit    rows, or 0 for all (20)
WITH reading(source, options) AS (
    SELECT coalesce(:source, 'open:'), 'spelling=simple ' || coalesce(:options, '')
)
SELECT name, spark,
       -- With per=, the name of a position is the source and then its tags.
       iif(instr(changed_at ->> 'profile', r.source || '#') = 1
               AND instr(substr(changed_at ->> 'profile', length(r.source) + 1), '='),
           substr(changed_at ->> 'profile', length(r.source) + 2),
           changed_at ->> 'profile') AS changed_at,
       before, after, growth_pct, p_value, is_cause, file, line, measure, unit
  FROM reading r CROSS JOIN prof_trend(r.source, r.options)
 WHERE changed_at NOT NULL
 ORDER BY is_cause DESC, abs(after - before) DESC, name, file, line
 LIMIT coalesce(nullif(CAST(coalesce(:limit, 20) AS INTEGER), 0), -1);
