-- The functions with the most cost of their own, over the open profiles, for each metric.
--   :limit  rows for each metric (10)
WITH metrics AS MATERIALIZED (
    SELECT 'open:' || json_group_array(profile) AS profiles,
           iif(count(total) = count(*), sum(total), NULL) AS whole
      FROM prof_profiles('open:', 'merge=none per=')
     GROUP BY metric, unit
),
-- max() takes `profile` and `node_id` from the last run that has the function.
functions AS MATERIALIZED (
    SELECT metric, unit, whole, profile, node_id, max(position * (node_id NOT NULL)),
           count(node_id) AS runs, sum(self) AS self,
           iif(count(total) = count(*), sum(total), NULL) AS total
      FROM metrics CROSS JOIN prof_series(profiles, 'merge=none per=')
     GROUP BY metric, unit, function_id
)
SELECT metric, key, runs, self, iif(least < 0, NULL, round(100 * self / whole, 1)) AS self_pct,
       total, unit, line
  FROM (SELECT f.*, n.key, n.line, min(f.self) OVER metric AS least,
               row_number() OVER (metric ORDER BY f.self DESC, n.key, n.line) AS place
          FROM functions f
         CROSS JOIN prof_nodes('open:', 'merge=none per=') n ON n.profile = f.profile AND n.id = node_id
        WINDOW metric AS (PARTITION BY f.metric, f.unit))
 WHERE place <= CAST(coalesce(:limit, 10) AS INTEGER)
 ORDER BY metric, unit, place;
