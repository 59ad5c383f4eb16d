-- The costliest functions of a source. Several profiles are added up.
--   :source   a source (the open profiles)
--   :options  for reading it. With per= or merge=none, each profile has its own rows
--   :sort     'self' or 'total' ('self')
--   :limit    rows for each profile, or 0 for all (20)
WITH given(source, options) AS (SELECT coalesce(:source, 'open:'), coalesce(:options, '')),
-- A lone profile needs no merging. Counting needs no reshaping.
first_two AS (
    SELECT 1 FROM given g CROSS JOIN prof_profiles(g.source, g.options
        || ' merge=none per= root_frame= stacks=recorded spelling=recorded by=function'
        || ' focus= ignore= hide= show= show_from= recursion=keep invert=0') LIMIT 2
),
reading(source, options) AS MATERIALIZED (
    SELECT source, iif((SELECT count(*) FROM first_two) > 1, 'merge=sum ', '')
                   || 'spelling=simple ' || options
      FROM given
)
SELECT n.name, n.self, n.self_pct, n.total, n.total_pct, n.calls, n.module, n.file, n.line,
       -- The name of a merged profile is its source, and then any tags of per=.
       iif(p.path = r.source AND p.meta ->> 'runs',
           nullif(substr(p.profile, length(p.path) + 2), ''), p.profile) AS profile,
       n.metric, nullif(p.meta ->> 'runs', 1) AS runs, n.unit
  FROM reading r
 CROSS JOIN prof_profiles(r.source, r.options) p
 CROSS JOIN prof_nodes(r.source, r.options) n
    ON n.profile = p.profile
   AND n.id IN (SELECT id FROM prof_nodes(r.source, r.options) WHERE profile = p.profile
                 ORDER BY abs(iif(:sort = 'total', total, self)) DESC, abs(total) DESC, abs(self) DESC,
                          name, file, line
                 LIMIT coalesce(nullif(CAST(coalesce(:limit, 20) AS INTEGER), 0), -1))
 ORDER BY p.profile COLLATE prof_natural,
          abs(iif(:sort = 'total', n.total, n.self)) DESC, abs(n.total) DESC, abs(n.self) DESC,
          n.name, n.file, n.line;
