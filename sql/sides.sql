-- What diff.sql compares, and a warning if that makes its rows misleading.
--   :before, :after  the sources, which must be set
--   :options         for reading both
-- It stops after a side's first 101 runs, since a whole fleet would fill the cache.
WITH first_runs AS MATERIALIZED (
    SELECT * FROM (SELECT 'before' AS side, profile, path, digest, mtime_ns, metric, total
                     FROM prof_profiles(:before, coalesce(:options, '') || ' merge=none per=')
                    LIMIT 101)
     UNION ALL
    SELECT * FROM (SELECT 'after', profile, path, digest, mtime_ns, metric, total
                     FROM prof_profiles(:after, coalesce(:options, '') || ' merge=none per=')
                    LIMIT 101)
)
SELECT format('metric: %s, runs before: %s, runs after: %s', min(metric),
              coalesce(nullif(sum(side = 'before'), 101), 'over 100'),
              coalesce(nullif(sum(side = 'after'), 101), 'over 100')) AS caption,
       coalesce((SELECT profile || ': it has no samples' FROM first_runs WHERE total = 0),
                -- These are the same for a profile under any path.
                (SELECT min(profile) || ': this profile is on both sides, which hides some change'
                   FROM first_runs GROUP BY digest, mtime_ns, substr(profile, length(path) + 1)
                 HAVING count(DISTINCT side) = 2)) AS warning
  FROM first_runs;
