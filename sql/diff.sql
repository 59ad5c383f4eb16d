-- The functions that changed most between two sources. Many runs count as their mean.
--   :before, :after  the sources, which must be set
--   :options         for reading both
--   :sort            by the change in 'self' or in 'total' ('self')
--   :limit           rows, or 0 for all (20)
SELECT name, before_self, after_self, delta_self, p_value,
       before_total, after_total, delta_total, p_total,
       is_cause, match, file, coalesce(after_line, before_line) AS line, unit
  FROM prof_diff(:before, :after, 'spelling=simple ' || coalesce(:options, ''))
 ORDER BY abs(iif(:sort = 'total', delta_total, delta_self)) DESC, is_cause DESC,
          abs(delta_total) DESC, abs(delta_self) DESC, name, file, line
 LIMIT coalesce(nullif(CAST(coalesce(:limit, 20) AS INTEGER), 0), -1);
