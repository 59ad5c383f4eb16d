-- A flame graph of a source, with its profiles merged. Its title says if the stacks are estimated.
--   :source         a source (the open profiles)
--   :options        for reading it, but not per= or merge=none
--   :title, :width  as for prof_flamegraph
WITH reading(source, options) AS (
    SELECT coalesce(:source, 'open:'),
           'merge=sum stacks=estimate names=distinct spelling=simple ' || coalesce(:options, '')
),
picture(options) AS MATERIALIZED (
    SELECT format('title="%w%s" unit="%w"',
                  coalesce(:title, 'Flame graph of ' || metric
                                   || coalesce(' in ' || nullif(meta ->> 'runs', 1) || ' runs', '')),
                  iif(meta ->> 'estimated', ' (estimated stacks)', ''), coalesce(unit, ''))
           || coalesce(' width=' || :width, '')
      FROM reading r CROSS JOIN prof_profiles(r.source, r.options)
)
SELECT prof_flamegraph(stack, value, picture.options) AS svg
  FROM picture CROSS JOIN reading r CROSS JOIN prof_samples(r.source, r.options);
