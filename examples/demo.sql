-- A first look at profvtab. `make demo` runs this from the top of the repository.
.mode box

.print
.print Racket profile reports, one for each nightly run:
SELECT prof_open('examples/profiles/nightly/*.txt') AS files_opened;
SELECT profile, format, total, unit, samples FROM profiles;

CREATE TEMP VIEW latest AS SELECT max(profile) AS profile FROM profiles;

.print
.print The hottest functions of the latest run:
SELECT name, file, line, self AS self_ms, round(self_pct, 1) AS self_pct, total AS total_ms
  FROM nodes((SELECT profile FROM latest))
 ORDER BY self DESC
 LIMIT 5;

.print
.print Who calls the top three:
WITH hottest AS (
    SELECT profile, id, name, self
      FROM nodes((SELECT profile FROM latest))
     ORDER BY self DESC
     LIMIT 3
)
SELECT hottest.name, edges.caller, round(edges.total) AS ms, round(edges.pct_of_callee, 1) AS pct
  FROM hottest
  JOIN edges ON edges.profile = hottest.profile AND edges.callee_id = hottest.id
 ORDER BY hottest.self DESC, edges.total DESC;

.print
.print Across all the runs, the functions whose own time varies most:
WITH per_run AS (
    SELECT key, sum(self) AS ms FROM nodes GROUP BY key, profile
)
SELECT key, count(*) AS runs, min(ms) AS least_ms, max(ms) AS most_ms, sum(ms) AS all_ms
  FROM per_run
 GROUP BY key
 ORDER BY most_ms - least_ms DESC
 LIMIT 5;
