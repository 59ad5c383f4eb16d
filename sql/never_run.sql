-- Functions and branches that none of the open count profiles ever entered. To make one:
--   mlton -profile count -profile-branch true prog.sml && ./prog
--   mlprof -raw true -show-line true prog mlmon.out
-- Other profiles are passed over: a function without samples may well have run.
DROP TABLE IF EXISTS temp.prof_never_run;
CREATE TEMP TABLE prof_never_run (
    name, file, line, entered,
    CONSTRAINT "a count profile has only percentages, and 0.0% is not never; use mlprof -raw true"
        CHECK (entered NOT NULL),
    CONSTRAINT "no count profile is open; make one with mlton -profile count" CHECK (entered >= 0)
);

WITH counts AS MATERIALIZED (
    SELECT n.name, n.file, n.line, n.extra ->> 'cur' AS entered
      FROM prof_profiles p CROSS JOIN prof_nodes n ON n.profile = p.profile
     WHERE p.format IN ('mlprof', 'mlprof-dot') AND p.metric = 'count'
)
INSERT INTO temp.prof_never_run
SELECT * FROM counts
 UNION ALL
SELECT NULL, NULL, NULL, -1 WHERE NOT EXISTS (SELECT 1 FROM counts);

-- Each use of a functor has its own copy of the code. One copy that ran is enough.
SELECT file, line, name
  FROM temp.prof_never_run
 WHERE name NOT IN ('<gc>', '<main>', '<unknown>')
 GROUP BY file, line, name
HAVING sum(entered) = 0
 ORDER BY file, line, name;

DROP TABLE temp.prof_never_run;
