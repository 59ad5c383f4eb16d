-- From the costliest root, always into the costliest callee: over the open profiles, for each metric.
--   :min_pct  the path ends above a callee with less than this share of its root (1)
-- Summary reports have no stacks. Theirs are inferred from the call graph, and `estimated` is 1.
WITH RECURSIVE merges AS MATERIALIZED (
    SELECT 'open:' || json_group_array(profile) AS runs, NOT has_stacks AS estimated,
           'merge=sum per= stacks=estimate' AS reading
      FROM prof_profiles('open:', 'merge=none per=')
     GROUP BY metric, unit, has_stacks
),
path(runs, estimated, reading, id) AS (
    SELECT *, (SELECT id FROM prof_tree(runs, reading) WHERE parent_id IS NULL ORDER BY total DESC, name)
      FROM merges
     UNION ALL
    SELECT runs, estimated, reading,
           (SELECT id FROM prof_tree(runs, reading) WHERE parent_id = path.id ORDER BY total DESC, name)
      FROM path
     WHERE id NOT NULL
)
SELECT metric, depth, key, round(total, 3) AS total, round(self, 3) AS self, unit, estimated
  FROM (SELECT t.metric, t.depth, n.key, t.total, t.self, t.unit, estimated,
               first_value(t.total) OVER (PARTITION BY runs ORDER BY t.depth) AS root_total
          FROM path
         CROSS JOIN prof_tree(runs, reading) t ON t.id = path.id
         CROSS JOIN prof_nodes(runs, reading) n ON n.id = t.node_id)
 WHERE depth = 0 OR total >= root_total * coalesce(:min_pct, 1) / 100
 ORDER BY metric, unit, estimated, depth;
