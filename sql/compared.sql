-- Which runs regressions.sql compares, as a phrase.
--   :before, :after  the sources, which must be set
--   :reading         the options for reading both, without thresholds
WITH sides(side, source) AS (VALUES ('before', :before), ('after', :after)),
runs AS MATERIALIZED (
    SELECT side, min(metric) AS metric,
           iif(count(*) = 1, min(profile),
               format('%s to %s (%d runs)', min(profile COLLATE prof_natural),
                      max(profile COLLATE prof_natural), count(*))) AS names
      FROM sides s CROSS JOIN prof_profiles(s.source, coalesce(:reading, '') || ' merge=none per=')
     WHERE total > 0
     GROUP BY side
)
SELECT format('%s of %s against %s', a.metric, a.names, b.names) AS compared
  FROM runs a, runs b
 WHERE a.side = 'after' AND b.side = 'before';
