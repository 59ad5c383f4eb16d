# make bench          times us beside each peer; BENCH_CASES='perf folded' picks some
# make bench-scale    the same queries on ten times the input, and the cache
# make bench-estimate stacks=estimate on large call graphs, which it generates
# make measure-gate   how often prof_gate is right, on simulated runs and on edited programs;
#                     GATE holds options for the script: GATE='--only simulated go --verbose'
#
# The inputs are recorded once, into BENCH_DIR. `make deps-bench` installs all but duckdb.

BENCH_DIR ?= $(BUILD)/bench
RUN_BENCH = PROFVTAB_BUILD='$(BUILD)' SQLITE3='$(SQLITE3)' $(PYTHON)

.PHONY: deps-bench bench-inputs bench bench-scale bench-estimate measure-gate
deps-bench: deps
	@.ci/install-packages time linux-perf golang-go valgrind g++ clang nodejs npm racket

bench-inputs: | $(AFTER_DEPS)
	@$(RUN_BENCH) tests/bench/record.py $(BENCH_DIR)

bench: $(LIBRARY) bench-inputs
	@$(RUN_BENCH) tests/bench/bench.py $(BENCH_DIR) $(BENCH_CASES)

bench-scale: $(LIBRARY) bench-inputs
	@$(RUN_BENCH) tests/bench/scale.py $(BENCH_DIR)

bench-estimate: $(LIBRARY)
	@$(RUN_BENCH) tests/bench/estimate.py

measure-gate: $(LIBRARY)
	@$(RUN_BENCH) tests/bench/gate.py --directory $(BUILD)/gate-runs $(GATE)
