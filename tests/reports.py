"""Profiles small enough to work out by hand, for the tests of the SQL layer."""

# 20 samples. Self: main 2, parse 3, lex 5, eval 10. `eval` calls itself.
FOLDED = """\
main 2
main;parse 3
main;parse;lex 4
main;eval;eval 10
main;eval;lex 1
"""

# Two metrics: `before` (5 in all) and `after` (9, the default).
TWO_METRICS = """\
main;old 4 0
main;new 0 7
main;both 1 2
"""

# 100 ms in 10 samples: main calls work, and has 30 ms of its own.
RACKET = """\
Profiling results
-----------------
  Total cpu time observed: 100ms (out of 120ms)
  Number of samples taken: 10 (once every 10ms)

==========================================================
                              Caller
 Idx  Total       Self      Name+src                Local%
      ms(pct)     ms(pct)     Callee
==========================================================
 [1] 100(100.0%)  30(30.0%) main /src/app.rkt:3:0
                              work [2]               70.0%
----------------------------------------------------------
                              main [1]              100.0%
 [2]  70(70.0%)   70(70.0%) work /src/lib/work.rkt:12:2
----------------------------------------------------------
"""

# A log with two reports; the second has `rest` where the first has `work`.
RACKET_LOG = f"first run\n{RACKET}second run\n{RACKET.replace('work', 'rest')}done\n"

PROSE = "Notes on the nightly runs.\nNothing here is a profile.\n"

TABLES = ("profiles", "metrics", "nodes", "edges", "samples", "frames")
