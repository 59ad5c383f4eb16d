-- From the costliest root, always into the costliest callee: over the open profiles, for each metric.
--   :min_pct  the path ends above a callee with less than this share of its root (1)
-- Summary reports have no stacks. Theirs are inferred from the call graph, and `estimated` is 1.
WITH RECURSIVE roots AS (
    SELECT t.metric, t.unit, n.key, sum(t.total) AS total,
           json_group_array(json_array(t.profile, t.id)) AS places,
           row_number() OVER (PARTITION BY t.metric, t.unit ORDER BY sum(t.total) DESC, n.key) AS place
      FROM prof_tree t CROSS JOIN prof_nodes n ON n.profile = t.profile AND n.id = t.node_id
     WHERE t.parent_id IS NULL AND t.options = 'stacks=estimate' AND n.options = 'stacks=estimate'
     GROUP BY t.metric, t.unit, n.key
),
-- `places` lists the rows of `tree`, from all profiles, that make up one step.
path(depth, least, places) AS (
    SELECT 0, total * coalesce(:min_pct, 1) / 100, places FROM roots WHERE place = 1
     UNION ALL
    SELECT depth + 1, least, (
        SELECT json_group_array(json_array(t.profile, t.id))
          FROM json_each(places) parent
         CROSS JOIN prof_tree t ON t.profile = parent.value ->> 0 AND t.parent_id = parent.value ->> 1
         CROSS JOIN prof_nodes n ON n.profile = t.profile AND n.id = t.node_id
         WHERE t.options = 'stacks=estimate' AND n.options = 'stacks=estimate'
         GROUP BY n.key
        HAVING sum(t.total) >= least
         ORDER BY sum(t.total) DESC, n.key
         LIMIT 1)
      FROM path
     WHERE places NOT NULL
)
SELECT t.metric, path.depth, n.key, round(sum(t.total), 3) AS total, round(sum(t.self), 3) AS self,
       t.unit, max(p.meta ->> 'estimated' IS 1) AS estimated
  FROM path
 CROSS JOIN json_each(places) step
 CROSS JOIN prof_tree t ON t.profile = step.value ->> 0 AND t.id = step.value ->> 1
 CROSS JOIN prof_nodes n ON n.profile = t.profile AND n.id = t.node_id
 CROSS JOIN prof_profiles p ON p.profile = t.profile
 WHERE t.options = 'stacks=estimate' AND n.options = 'stacks=estimate'
   AND p.options = 'stacks=estimate'
 GROUP BY t.metric, t.unit, path.depth
 ORDER BY t.metric, t.unit, path.depth;
