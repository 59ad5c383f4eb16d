-- A flame graph of the change between two sources. Its title says if any stacks are estimated.
--   :before, :after  the sources, which must be set
--   :options         for reading both
--   :title, :width   as for prof_flamegraph_diff
WITH reading(options) AS (
    SELECT 'stacks=estimate spelling=simple ' || coalesce(:options, '')
),
sides(source) AS (VALUES (:before), (:after)),
picture(options) AS MATERIALIZED (
    SELECT format('title="%w%s"', coalesce(:title, 'Flame graph of the change in ' || min(metric)),
                  iif(max(meta ->> 'estimated'), ' (estimated stacks)', ''))
           || coalesce(' width=' || :width, '')
      FROM sides s CROSS JOIN reading r CROSS JOIN prof_profiles(s.source, r.options || ' merge=none per=')
)
SELECT prof_flamegraph_diff(stack, before, after,
                            picture.options || format(' unit="%w"', coalesce(unit, ''))) AS svg
  FROM picture CROSS JOIN reading r CROSS JOIN prof_diff_stacks(:before, :after, r.options);
