-- The callers and callees of one function, over the open profiles, for each metric.
--   :function  a name or a key (the function with the most cost of its own)
-- `pct` is of the function's total. Under recursion the rows overlap, and add up to more than 100.
WITH merges AS MATERIALIZED (
    SELECT row_number() OVER () AS merge, 'open:' || json_group_array(profile) AS runs
      FROM prof_profiles('open:', 'merge=none per=')
     GROUP BY metric, unit, has_stacks
),
functions AS MATERIALIZED (
    SELECT merge, id, total, metric, unit,
           iif(:function IS NULL, row_number() OVER (PARTITION BY merge ORDER BY self DESC, key) = 1,
               CAST(:function AS TEXT) IN (name, key)) AS is_chosen,
           key || CASE WHEN count(*) OVER (PARTITION BY merge, key) = 1 THEN ''
                       WHEN count(*) OVER (PARTITION BY merge, key, line) = 1 AND line NOT NULL
                       THEN ':' || line
                       ELSE ' [' || id || ']' END AS label
      FROM merges CROSS JOIN prof_nodes(runs, 'merge=sum per=')
)
SELECT f.metric, f.label AS function, relation.value AS relation,
       coalesce(other.label, iif(relation.key, e.callee, e.caller)) AS other,
       round(e.total, 3) AS total, round(100 * e.total / f.total, 1) AS pct, f.unit
  FROM functions f
 CROSS JOIN merges USING (merge)
 CROSS JOIN json_each('["called by", "calls"]') relation
 CROSS JOIN prof_edges(runs, 'merge=sum per=') e ON f.id = iif(relation.key, caller_id, callee_id)
  LEFT JOIN functions other
    ON other.merge = f.merge AND other.id = iif(relation.key, callee_id, caller_id)
 WHERE f.is_chosen
 ORDER BY f.metric, f.unit, f.merge, f.label, relation, e.total DESC, other;
