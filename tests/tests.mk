# ---- Tests
#
# make test-plain        the tests, on the library as it ships
# make test-sanitized    the same under AddressSanitizer, LeakSanitizer and UBSan
# make test              both
# make test-every-format the costliest trials on every format, where those take one of each kind
# make test-live         records fresh profiles, and compares with the profilers' own tools
# make test-browser      zoom and search in flame graphs, in Chromium (`make deps-browser` has it)
#
# TESTS picks some of them: make test-plain TESTS='tests/sql/test_cache.py -k evict'

TESTS ?= tests/unit tests/sql tests/formats tests/cli tests/damage
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# A sub-make uses every core, unless the caller has said how many to use.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

SANITIZED := $(BUILD)/sanitized
SANITIZE := -O1 -fno-omit-frame-pointer -fno-sanitize-recover=all \
            -fsanitize=address,undefined,float-cast-overflow
# UBSan traps, and ASan shows where. UBSan's own messages would slow the start of every shell by half.
SANITIZE_TESTS ?= $(SANITIZE) -g1 -fsanitize-undefined-trap-on-error
SANITIZER_RUNTIME ?= $(shell $(CC) -print-file-name=libasan.so)

# A unit test is one cmocka program, linked with all of the library's objects.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/test_*.c)))
ifndef LINKER_CAN_WRAP
UNIT_TESTS := $(filter-out %/test_json %/test_faults %/test_hosting %/test_interrupt,$(UNIT_TESTS))
endif

$(UNIT_TESTS): %: %.o $(OBJECTS)
	$(call say,LINK) $(LINK) -o $@ $^ -lcmocka $(PROJECT_LIBS) $(LDLIBS)

# The JSON tests choose where the window on the input ends.
$(BUILD)/tests/unit/test_json: PROJECT_LIBS += -Wl,--wrap=input_fill

.PHONY: programs plain-programs sanitized-programs test test-plain test-sanitized
programs: $(LIBRARY) $(STATIC_LIBRARY) $(COMMAND) $(UNIT_TESTS)

# So that `make -j all test` does not build the libraries twice at once.
plain-programs: $(if $(filter all demo install deb bundle wheel npm-package,$(MAKECMDGOALS)),all) | $(AFTER_DEPS)
	@$(MAKE) -s $(PARALLEL) programs

sanitized-programs: | $(AFTER_DEPS)
	@$(MAKE) -s $(PARALLEL) programs BUILD=$(SANITIZED) CFLAGS='$(SANITIZE_TESTS)'

RUN_TESTS = SQLITE3='$(SQLITE3)' $(PYTHON) tests/run.py --jobs $(JOBS)
PLAIN_RUN = --plain $(BUILD)
SANITIZED_RUN = --sanitized $(SANITIZED) --runtime $(SANITIZER_RUNTIME)

ifdef CAN_PRELOAD_SANITIZER
test: plain-programs sanitized-programs
	@$(RUN_TESTS) $(PLAIN_RUN) $(SANITIZED_RUN) -- $(TESTS)
else
test: test-plain
endif

test-plain: plain-programs
	@$(RUN_TESTS) $(PLAIN_RUN) -- $(TESTS)

.PHONY: test-every-format
test-every-format:
	@PROFVTAB_EVERY_FORMAT=1 $(MAKE) test TESTS='tests/sql/test_limits.py tests/unit'

test-sanitized: sanitized-programs
	@$(RUN_TESTS) $(SANITIZED_RUN) -- $(TESTS)

LIVE_PACKAGES := linux-perf valgrind binutils clang golang-go ghc ghc-prof php-cli
LIVE_PACKAGES += php-xdebug graphviz python3-jsonschema default-jdk-headless
LIVE_PACKAGES += r-base-core ruby ruby-stackprof
LIVE_PACKAGES += racket
LIVE_PACKAGES += google-perftools libgoogle-perftools4 libjemalloc-dev

# The live tests also run the newer profilers in this directory.
NEWEST_PREFIX := $(CURDIR)/build/newest
NEWEST_PACKAGES := 'python>=3.15' clang go valgrind py-spy samply
# Each of these is built for another Python, and so has a directory of its own.
NEWEST_APART := austin pyinstrument
PROFVTAB_NEWEST ?= $(NEWEST_PREFIX)/bin$(subst $() ,,$(NEWEST_APART:%=:$(NEWEST_PREFIX)-%/bin))

deps-live: deps
	@.ci/install-packages $(LIVE_PACKAGES) $(NODE_PACKAGES)
	@if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p '$(NEWEST_PREFIX)' -c conda-forge $(NEWEST_PACKAGES) \
		$(foreach package,$(NEWEST_APART),&& micromamba create -q -y \
		    -p '$(NEWEST_PREFIX)-$(package)' -c conda-forge $(package)); \
	else \
		echo "micromamba is not on PATH, so py-spy, Austin, pyinstrument and the newest profilers are left out"; \
	fi

# -rs lists each test that was skipped, and why.
.PHONY: deps-live test-live
test-live: export PROFVTAB_NEWEST := $(PROFVTAB_NEWEST)
test-live: plain-programs
	@$(RUN_TESTS) $(PLAIN_RUN) -- -rs tests/live tests/formats/*/live_*.py

.PHONY: deps-browser test-browser
deps-browser:
	@.ci/install-packages chromium chromium-driver python3-selenium fonts-dejavu-core

test-browser: JOBS = 0
test-browser: $(LIBRARY) | $(AFTER_DEPS)
	@$(RUN_TESTS) $(PLAIN_RUN) -- tests/browser

-include $(UNIT_TESTS:=.d)

# ---- Programs that embed SQLite
#
# make test-threads        whatever uses threads, under ThreadSanitizer
# make measure-interrupt   how long each kind of long work takes to notice an interrupt

# These programs embed SQLite and the extension, and can make the system fail them. libarchive is
# the shared one, which that does not reach: it aborts on some failed allocations.
EMBEDDED_TESTS := $(addprefix $(BUILD)/tests/unit/test_,faults hosting interrupt)
MEASURE_INTERRUPT := $(BUILD)/tests/embedded/measure_interrupt
EMBEDDED_SUPPORT := $(addprefix $(BUILD)/tests/embedded/,host.o injection.o long_work.o)
COMMA := ,
WRAPPED = $(shell sed -n 's/^WRAPPER[^,]*, \([a-z0-9_]*\).*/\1/p' tests/embedded/injection.c)

$(EMBEDDED_TESTS) $(MEASURE_INTERRUPT): $(EMBEDDED_SUPPORT)
$(EMBEDDED_TESTS) $(MEASURE_INTERRUPT): PROJECT_LIBS = -liberty -lpcre2-8 -l:libzstd.a -l:libz.a -lm -lsqlite3 \
                                                   $(ELF_LIBS) -larchive -lexpat -l:liblzma.a -Wl,--exclude-libs,ALL \
                                                   $(WRAPPED:%=-Wl$(COMMA)--wrap=%)

$(MEASURE_INTERRUPT): %: %.o $(OBJECTS)
	$(call say,LINK) $(LINK) -o $@ $^ -lcmocka $(PROJECT_LIBS) $(LDLIBS)

.PHONY: measure-interrupt test-threads
measure-interrupt: $(MEASURE_INTERRUPT)
	@$(PYTHON) tests/manifests.py $(BUILD)/long-profiles 1000000
	@$(MEASURE_INTERRUPT) $(abspath $(BUILD))/long-profiles $(WORK)

THREAD_SANITIZED := $(BUILD)/threads
THREAD_TESTS := $(addprefix $(THREAD_SANITIZED)/tests/unit/test_,faults hosting interrupt)

# ThreadSanitizer does not see _longjmp, and would keep the frames of every failure for ever.
SANITIZE_THREADS := -O1 -g -fsanitize=thread -D_longjmp=longjmp

test-threads: export TSAN_OPTIONS = halt_on_error=1:die_after_fork=0:hard_rss_limit_mb=2048
test-threads: | $(AFTER_DEPS)
	@$(MAKE) -s $(PARALLEL) $(THREAD_TESTS) BUILD=$(THREAD_SANITIZED) \
	    CFLAGS='$(SANITIZE_THREADS)'
	@$(foreach test,$(THREAD_TESTS),$(test) '*thread*' &&) true

-include $(EMBEDDED_SUPPORT:.o=.d) $(MEASURE_INTERRUPT).d

# ---- Damage
#
# make test-damage    cuts every fixture at every byte and changes bytes at random, under ASan and
#                     UBSan. DAMAGE_SEED picks the changes. `make test` runs a part of this.

DAMAGE_SEED ?= 1
DAMAGE := tests/damage/damage
DAMAGE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/damage/*.c) tests/fuzz/invariants.c)

$(BUILD)/$(DAMAGE): $(DAMAGE_OBJECTS) $(OBJECTS)
	$(call say,LINK) $(LINK) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS)

programs: $(BUILD)/$(DAMAGE)

.PHONY: test-damage
test-damage: sanitized-programs
	@DAMAGE_STRIDE=1 DAMAGE_SEED=$(DAMAGE_SEED) $(RUN_TESTS) $(SANITIZED_RUN) -- -rP tests/damage

-include $(DAMAGE_OBJECTS:.o=.d)

# ---- Fuzzing
#
# make fuzz          runs each libFuzzer target for FUZZ_SECONDS, under ASan and UBSan
# make fuzz-perf     one of them: a format, `detect`, `options` or `archive`
# make fuzz-short    a fixed number of runs from a fixed seed, as CI does
#
# What a target learns is kept in $(FUZZ)/corpus, and what it finds in $(FUZZ)/finds.

FUZZ := $(BUILD)/fuzz
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 300
FUZZ_LENGTH ?= -max_total_time=$(FUZZ_SECONDS)
FUZZ_CFLAGS := $(SANITIZE) -g -fsanitize=fuzzer-no-link

FUZZED_READERS := $(patsubst tests/formats/%/fixtures,%,$(wildcard tests/formats/*/fixtures)) detect
FUZZ_TARGETS := $(FUZZED_READERS) options archive
FUZZ_RUNS := $(FUZZ_TARGETS:%=fuzz-%)

$(FUZZED_READERS:%=$(BUILD)/fuzz_%): $(BUILD)/fuzz_%: tests/fuzz/fuzz_reader.c \
                                     $(BUILD)/tests/fuzz/invariants.o $(OBJECTS)
	$(CC) $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -DFUZZED_FORMAT='"$*"' \
	    -fsanitize=fuzzer -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/fuzz_options: $(BUILD)/tests/fuzz/fuzz_options.o $(OBJECTS)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ -lsqlite3 $(PROJECT_LIBS)

$(BUILD)/fuzz_archive: $(BUILD)/tests/fuzz/fuzz_archive.o $(OBJECTS)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(PROJECT_LIBS)

.PHONY: deps-fuzz fuzz fuzz-short fuzz-programs $(FUZZ_RUNS)
deps-fuzz: deps
	@.ci/install-packages clang libclang-rt-dev

fuzz-programs: | $(AFTER_DEPS)
	@$(MAKE) -s $(PARALLEL) $(FUZZ_TARGETS:%=$(FUZZ)/fuzz_%) \
	    BUILD=$(FUZZ) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)'

fuzz: $(FUZZ_RUNS)

fuzz-short:
	@$(MAKE) $(PARALLEL) fuzz FUZZ_LENGTH='-seed=1 -runs=10000'

$(FUZZ_RUNS): fuzz-%: fuzz-programs
	@mkdir -p $(FUZZ)/corpus/$* $(FUZZ)/finds
	@$(if $(filter options,$*),tests/fuzz/option-seeds $(FUZZ)/corpus/$*)
	@$(if $(filter archive,$*),tests/fuzz/archive-seeds $(FUZZ)/corpus/$*)
	@$(FUZZ)/fuzz_$* $(FUZZ_LENGTH) -max_len=16384 -timeout=25 -artifact_prefix=$(FUZZ)/finds/$*- \
	    $(FUZZ)/corpus/$* $(wildcard tests/formats/$(subst detect,*,$*)/fixtures) \
	    2>$(FUZZ)/$*.log || { tail -n 40 $(FUZZ)/$*.log; exit 1; }
	@echo "fuzz-$*: $$(tail -n 1 $(FUZZ)/$*.log)"

-include $(BUILD)/tests/fuzz/invariants.d $(BUILD)/tests/fuzz/fuzz_options.d
-include $(BUILD)/tests/fuzz/fuzz_archive.d

# ---- Coverage
#
# make coverage    the lines and branches of ext/ that the plain tests run

COVERED := $(BUILD)/coverage

# The counters are globals, and slow the unpacking of a bomb past the time that it is given.
COVERED_TESTS = $(TESTS) -k "not (writable_global or unpacks_to_gigabytes or bomb_inside)"

.PHONY: deps-coverage coverage
deps-coverage: deps
	@.ci/install-packages gcovr

coverage: | $(AFTER_DEPS)
	@find $(COVERED) -name '*.gcda' -delete 2>/dev/null || true
	@$(MAKE) test-plain BUILD=$(COVERED) CFLAGS='-O0 --coverage -fprofile-update=atomic' \
	    TESTS='$(COVERED_TESTS)'
	@gcovr --root . --filter ext/ --exclude-unreachable-branches --print-summary \
	    --sort-uncovered --output $(COVERED)/report.txt $(COVERED)/ext
	@echo "By file: $(COVERED)/report.txt"

# ---- Hosts
#
# make deps-hosts    installs the other languages and programs, from Debian and conda-forge
# make test-hosts    installs profvtab as a new user would, and runs each example in its host
# make test-install  only the shell and C, which need no more than `make deps-install`
#
# The tests of the portable packages need root: they make a bare Debian in $(BUILD)/bare-root.
# HOST_TESTS picks some: make test-hosts HOST_TESTS=tests/hosts/test_python.py

HOST_TESTS ?= tests/hosts
HOSTS_CONDA ?= $(abspath $(BUILD))/conda-hosts

INSTALL_PACKAGES := git dpkg-dev pkg-config g++
HOST_PACKAGES := $(INSTALL_PACKAGES) ruby ruby-sqlite3 libdbd-sqlite3-perl racket
HOST_PACKAGES += default-jre-headless chromium chromium-driver python3-selenium
HOST_PACKAGES += python3-yaml python3-venv python3-pandas python3-matplotlib mypy debootstrap
HOST_CONDA_PACKAGES := datasette pyspark pyarrow nodejs=20

.PHONY: deps-hosts test-hosts
deps-hosts: deps deps-portable
	@.ci/install-packages $(HOST_PACKAGES)
	@micromamba $(if $(wildcard $(HOSTS_CONDA)/conda-meta),install,create) \
	    -q -y -p $(HOSTS_CONDA) -c conda-forge $(HOST_CONDA_PACKAGES)

# conda's programs come last, so that they hide none of the system's.
test-hosts: plain-programs
	@PATH="$$PATH:$(HOSTS_CONDA)/bin" HOSTS_CONDA='$(HOSTS_CONDA)' \
	    PORTABLE_CONDA='$(PORTABLE_CONDA)' \
	    $(RUN_TESTS) $(PLAIN_RUN) -- -rs $(HOST_TESTS)

.PHONY: deps-install test-install
deps-install: deps
	@.ci/install-packages $(INSTALL_PACKAGES)

test-install: plain-programs
	@$(RUN_TESTS) $(PLAIN_RUN) -- -rs tests/hosts/test_install.py tests/hosts/test_c.py

# ---- Another processor
#
# make deps-aarch64    installs Debian's cross compiler and qemu-user
# make test-aarch64    cross-builds, and runs the unit and SQL tests in arm64 programs under qemu
#
# AARCH64_TESTS picks some of them.

AARCH64_TESTS ?= tests/unit tests/sql tests/formats
AARCH64 := $(BUILD)/aarch64
SYSROOT := $(abspath $(AARCH64))/sysroot
SYSROOT_PACKAGES := libsqlite3-dev libpcre2-dev libxxhash-dev libzstd-dev zlib1g-dev libcmocka-dev
SYSROOT_PACKAGES += libdw-dev libelf-dev libexpat1-dev
SYSROOT_PACKAGES += libarchive-dev libbz2-dev liblzma-dev nettle-dev libiberty-dev sqlite3 python3
EMULATOR := qemu-aarch64 -L $(SYSROOT)

.PHONY: deps-aarch64 test-aarch64
deps-aarch64: deps
	@.ci/install-packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

$(AARCH64)/sysroot.done: | $(AFTER_DEPS)
	$(call say,APT) tests/aarch64/make-sysroot $(SYSROOT) $(SYSROOT_PACKAGES) && touch $@

# The tests start these as they would the machine's own.
$(AARCH64)/sqlite3 $(AARCH64)/python3: $(AARCH64)/sysroot.done
	$(QUIET)printf '#!/bin/sh\nexec %s "$$@"\n' '$(EMULATOR) $(SYSROOT)/usr/bin/$(@F)' >$@
	$(QUIET)chmod +x $@

test-aarch64: SQLITE3 = $(abspath $(AARCH64))/sqlite3
test-aarch64: $(AARCH64)/sqlite3 $(AARCH64)/python3
	@$(MAKE) -s $(PARALLEL) programs BUILD=$(AARCH64) CFLAGS='-O2 -Werror' \
	    CC='aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)'
	@PROFVTAB_EMULATOR='$(EMULATOR)' PROFVTAB_PYTHON='$(abspath $(AARCH64))/python3' \
	    $(RUN_TESTS) --plain $(AARCH64) -- -rs $(AARCH64_TESTS)

# ---- Linters
#
# The linters: clang-format, clang-tidy and mypy (Debian packages), and ruff (conda-forge or PyPI).

RUFF ?= ruff

# Programs in a record/ are there to be profiled, and are slow or odd on purpose.
C_FILES = $(shell find ext include tests examples -name '*.[ch]' \
                       -not -path '*/node_modules/*' -not -path '*/record/*' | sort)
TYPED_PYTHON = $(shell find . -name '*.py' -not -path './tests/*' -not -path './build/*' \
                            -not -path './.*' -not -path '*/node_modules/*' | sort)

.PHONY: deps-lint lint lint-layout lint-python lint-warnings lint-layers lint-tidy format
deps-lint: deps
	@.ci/install-packages clang-format clang-tidy mypy

lint: | $(AFTER_DEPS)
	@$(MAKE) --keep-going lint-layout lint-python lint-warnings lint-layers lint-tidy

lint-layout:
	@clang-format --dry-run --Werror $(C_FILES)

lint-python:
	$(RUFF) check .
	$(RUFF) format --check .
	$(if $(TYPED_PYTHON),mypy --strict $(TYPED_PYTHON))

lint-warnings:
	@$(MAKE) -s $(PARALLEL) programs BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror'

lint-layers: $(OBJECTS)
	@$(PYTHON) tests/lint/layers.py $^

# Without carets, clang does not count aloud the warnings that it hides in system headers.
lint-tidy:
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -I {} \
	    clang-tidy --quiet {} -- -std=c11 -fno-caret-diagnostics $(PROJECT_CPPFLAGS)

format:
	@clang-format -i $(C_FILES)
	$(RUFF) check --select I --fix .
	$(RUFF) format .

# ---- Benchmarks
#
# make bench          times us beside each peer; BENCH_CASES='perf folded' picks some
# make bench-scale    the same queries on ten times the input, and the cache
# make bench-estimate stacks=estimate on large call graphs, which it generates
# make measure-gate   how often prof_gate is right, on simulated runs and on edited programs;
#                     GATE holds options for the script: GATE='--only simulated go --verbose'
#
# The inputs are recorded once, into BENCH_DIR.

BENCH_DIR ?= $(BUILD)/bench
BENCH_CONDA ?= $(abspath $(BUILD))/conda-bench
RUN_BENCH = PATH="$(BENCH_CONDA)/bin:$$PATH" PROFVTAB_BUILD='$(BUILD)' SQLITE3='$(SQLITE3)' $(PYTHON)

# Debian's packages of these conflict with those from Node's makers.
NODE_PACKAGES = $(if $(shell command -v npm),,nodejs npm)

.PHONY: deps-bench bench-inputs bench bench-scale bench-estimate measure-gate
deps-bench: deps
	@.ci/install-packages time linux-perf golang-go valgrind g++ clang racket $(NODE_PACKAGES)
	@micromamba $(if $(wildcard $(BENCH_CONDA)/conda-meta),install,create) \
	    -q -y -p $(BENCH_CONDA) -c conda-forge duckdb-cli 'openjdk>=21'

bench-inputs: | $(AFTER_DEPS)
	@$(RUN_BENCH) tests/bench/record.py $(BENCH_DIR)

bench: $(LIBRARY) bench-inputs
	@$(RUN_BENCH) tests/bench/bench.py $(BENCH_DIR) $(BENCH_CASES)

bench-scale: $(LIBRARY) bench-inputs
	@$(RUN_BENCH) tests/bench/scale.py $(BENCH_DIR) $(BENCH_CASES)

bench-estimate: $(LIBRARY)
	@$(RUN_BENCH) tests/bench/estimate.py

measure-gate: $(LIBRARY)
	@$(RUN_BENCH) tests/bench/gate.py --directory $(BUILD)/gate-runs $(GATE)

# ---- Matching
#
# make measure-matching    precision and recall of prof_diff on edited Racket programs (needs racket)
#
# MATCHING holds options for the script: MATCHING='--first-seed 1 --keep build/matching --verbose'

.PHONY: measure-matching
measure-matching: $(LIBRARY)
	@$(PYTHON) -B tests/bench/matching.py $(LIBRARY) $(MATCHING)
