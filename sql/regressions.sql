-- What has regressed, the likeliest cause first. No rows mean that all is well.
--   :before, :after  the sources, which must be set
--   :options         for reading both, and the thresholds of prof_gate
--   :limit           rows, or 0 for all (0)
-- Names are not made simple, since that merges overloads, and one could hide another's growth.
SELECT name, measure, before, after, growth_pct, p_value, callee, match, file, line, unit
  FROM prof_gate(:before, :after, 'spelling=demangled ' || coalesce(:options, ''))
 LIMIT coalesce(nullif(CAST(:limit AS INTEGER), 0), -1);
