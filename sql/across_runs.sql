-- One function in each of the open profiles, in the natural order of their names, for each metric.
--   :function  a name or a key (the function with the most cost of its own)
-- Costs are NULL where a profile does not list it. `change` is in self, since the row before.
WITH functions AS (
    SELECT metric, unit, key, max(CAST(:function AS TEXT) IN (name, key)) AS is_named,
           row_number() OVER (PARTITION BY metric, unit ORDER BY sum(self) DESC, key) AS place
      FROM prof_nodes
     GROUP BY metric, unit, key
),
chosen AS MATERIALIZED (
    SELECT metric, unit, key FROM functions WHERE iif(:function IS NULL, place = 1, is_named)
)
SELECT c.metric, c.key, p.profile, sum(n.self) AS self, round(sum(n.self_pct), 1) AS self_pct,
       -- Namesakes in one profile may call each other, so their totals do not add up.
       iif(count(*) = 1, sum(n.total), NULL) AS total,
       sum(n.self) - lag(sum(n.self)) OVER runs AS change, c.unit
  FROM chosen c
 CROSS JOIN prof_profiles p ON p.metric IS c.metric AND p.unit IS c.unit
  LEFT JOIN prof_nodes n ON n.profile = p.profile AND n.key = c.key
 GROUP BY c.metric, c.unit, c.key, p.profile
WINDOW runs AS (PARTITION BY c.metric, c.unit, c.key ORDER BY p.profile COLLATE prof_natural)
 ORDER BY c.metric, c.unit, c.key, p.profile COLLATE prof_natural;
