-- Cost by source file, over the open profiles, for each metric.
--   :limit  rows for each metric (10)
-- Functions without a file count under their module, or else under NULL.
WITH wholes AS MATERIALIZED (
    SELECT metric, unit, iif(count(total) = count(*), sum(total), NULL) AS whole
      FROM prof_profiles
     GROUP BY metric, unit
),
spelled AS MATERIALIZED (
    SELECT metric, unit, coalesce(file, module) AS spelling, sum(self) AS self, min(self) AS least
      FROM prof_nodes
     GROUP BY metric, unit, spelling
),
-- Racket cuts paths from the left, each report in its own way: "...b/c.rkt" may be "/a/b/c.rkt".
fits AS (
    SELECT DISTINCT cut.spelling, ltrim(other.spelling, '.') AS ending,
           first_value(other.spelling) OVER (
               PARTITION BY cut.spelling ORDER BY length(ltrim(other.spelling, '.')) DESC,
               length(other.spelling)) AS longest
      FROM spelled cut
     CROSS JOIN spelled other
        ON substr(other.spelling, 3 - length(cut.spelling)) = substr(cut.spelling, 4)
     WHERE cut.spelling GLOB '...?*'
),
restored AS MATERIALIZED (
    SELECT spelling, longest FROM fits
     GROUP BY spelling HAVING min(substr(longest, -length(ending)) = ending)
),
files AS (
    SELECT metric, unit, coalesce(longest, spelling) AS file, sum(self) AS self,
           min(min(least)) OVER (PARTITION BY metric, unit) AS least,
           row_number() OVER (PARTITION BY metric, unit
                              ORDER BY sum(self) DESC, coalesce(longest, spelling)) AS place
      FROM spelled LEFT JOIN restored USING (spelling)
     GROUP BY metric, unit, file
)
SELECT f.metric, file, self, iif(least < 0, NULL, round(100 * self / whole, 1)) AS self_pct, f.unit
  FROM files f
  JOIN wholes w ON w.metric IS f.metric AND w.unit IS f.unit
 WHERE place <= CAST(coalesce(:limit, 10) AS INTEGER)
 ORDER BY f.metric, f.unit, place;
