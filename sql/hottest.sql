-- The functions with the most cost of their own, over the open profiles, for each metric.
--   :limit  rows for each metric (10)
WITH wholes AS MATERIALIZED (
    SELECT metric, unit, iif(count(total) = count(*), sum(total), NULL) AS whole
      FROM prof_profiles
     GROUP BY metric, unit
),
functions AS (
    SELECT metric, unit, key, count(DISTINCT profile) AS runs, sum(self) AS self,
           -- Namesakes in one profile may call each other, so their totals do not add up.
           iif(count(total) = count(*) AND count(*) = count(DISTINCT profile), sum(total), NULL)
               AS total,
           min(min(self)) OVER (PARTITION BY metric, unit) AS least,
           row_number() OVER (PARTITION BY metric, unit ORDER BY sum(self) DESC, key) AS place
      FROM prof_nodes
     GROUP BY metric, unit, key
)
SELECT f.metric, key, runs, self, iif(least < 0, NULL, round(100 * self / whole, 1)) AS self_pct,
       total, f.unit
  FROM functions f
  JOIN wholes w ON w.metric IS f.metric AND w.unit IS f.unit
 WHERE place <= CAST(coalesce(:limit, 10) AS INTEGER)
 ORDER BY f.metric, f.unit, place;
