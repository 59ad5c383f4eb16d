-- One function in each of the open profiles, in the natural order of their names, for each metric.
--   :function  a name or a key, in any run (the function with the most cost of its own)
-- Costs are NULL where a profile does not list it. `change` is in self, since the row before.
WITH metrics AS MATERIALIZED (
    SELECT 'open:' || json_group_array(profile) AS profiles
      FROM prof_profiles('open:', 'merge=none per=')
     GROUP BY metric, unit
),
series AS MATERIALIZED (
    SELECT s.metric, s.unit, function_id, position, s.profile, s.line, n.name, n.key,
           iif(n.id NOT NULL, s.self, NULL) AS self, iif(n.id NOT NULL, s.total, NULL) AS total,
           iif(n.id NOT NULL, round(s.self_pct, 1), NULL) AS self_pct
      FROM metrics CROSS JOIN prof_series(profiles, 'merge=none per=') s
      LEFT JOIN prof_nodes('open:', 'merge=none per=') n ON n.profile = s.profile AND n.id = node_id
),
-- max() takes `key` from the last run that has the function.
functions AS (
    SELECT metric, unit, function_id, key, max(position * (key NOT NULL)),
           iif(:function IS NULL,
               row_number() OVER (PARTITION BY metric, unit ORDER BY sum(self) DESC, key) = 1,
               sum(CAST(:function AS TEXT) IN (name, key))) AS is_chosen
      FROM series
     GROUP BY metric, unit, function_id
)
SELECT s.metric, f.key, profile, self, self_pct, total, self - lag(self) OVER runs AS change, s.unit, line
  FROM functions f
 CROSS JOIN series s ON (s.metric, s.unit, s.function_id) IS (f.metric, f.unit, f.function_id)
 WHERE is_chosen
WINDOW runs AS (PARTITION BY s.metric, s.unit, s.function_id ORDER BY position)
 ORDER BY s.metric, s.unit, f.key, line, s.function_id, position;
