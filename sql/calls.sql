-- The callers and callees of one function, over the open profiles, for each metric.
--   :function  a name or a key (the function with the most cost of its own)
-- `pct` is of the function's total. Under recursion the rows overlap, and add up to more than 100.
WITH functions AS MATERIALIZED (
    SELECT profile, id, name, key, total, metric, unit,
           -- Namesakes in one profile may call each other, so they are kept apart.
           key || CASE WHEN count(*) OVER same_key = 1 THEN ''
                       WHEN count(*) OVER same_line = 1 AND line NOT NULL THEN ':' || line
                       ELSE ' [' || id || ']' END AS label
      FROM prof_nodes
    WINDOW same_key AS (PARTITION BY profile, key), same_line AS (PARTITION BY profile, key, line)
),
hottest AS (
    SELECT metric, unit, key,
           row_number() OVER (PARTITION BY metric, unit ORDER BY sum(self) DESC, key) AS place
      FROM prof_nodes
     WHERE :function IS NULL
     GROUP BY metric, unit, key
),
chosen AS MATERIALIZED (
    SELECT *, iif(count(total) OVER runs = count(*) OVER runs, sum(total) OVER runs, NULL) AS whole
      FROM functions
     WHERE CAST(:function AS TEXT) IN (name, key)
        OR (ifnull(metric, ''), ifnull(unit, ''), key) IN
           (SELECT ifnull(metric, ''), ifnull(unit, ''), key FROM hottest WHERE place = 1)
    WINDOW runs AS (PARTITION BY metric, unit, label)
),
calls AS MATERIALIZED (
    SELECT c.*, 'called by' AS relation, e.caller_id AS other_id, e.caller AS other_name,
           e.total AS cost
      FROM chosen c CROSS JOIN prof_edges e ON e.profile = c.profile AND e.callee_id = c.id
     UNION ALL
    SELECT c.*, 'calls', e.callee_id, e.callee, e.total
      FROM chosen c CROSS JOIN prof_edges e ON e.profile = c.profile AND e.caller_id = c.id
)
SELECT c.metric, c.label AS function, relation, coalesce(o.label, other_name) AS other,
       iif(count(cost) = count(*), round(sum(cost), 3), NULL) AS total,
       iif(count(cost) = count(*), round(100 * sum(cost) / whole, 1), NULL) AS pct, c.unit
  FROM calls c
  LEFT JOIN functions o ON o.profile = c.profile AND o.id = other_id
 GROUP BY c.metric, c.unit, c.label, relation, other
 ORDER BY c.metric, c.unit, c.label, relation, sum(cost) DESC, other;
