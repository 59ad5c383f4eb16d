# make test-plain        the tests, on the library as it ships
# make test-sanitized    the same under AddressSanitizer, LeakSanitizer and UBSan
# make test              both
# make test-live         records fresh profiles, and compares with the profilers' own tools
# make test-browser      zoom and search in flame graphs, in Chromium (`make deps-browser` has it)
#
# TESTS picks some of them: make test-plain TESTS='tests/sql/test_cache.py -k evict'

TESTS ?= tests/unit tests/sql tests/formats tests/damage
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# A sub-make uses every core, unless the caller has said how many to use.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

SANITIZED := $(BUILD)/sanitized
SANITIZE := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all \
            -fsanitize=address,undefined,float-cast-overflow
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
programs: $(LIBRARY) $(STATIC_LIBRARY) $(UNIT_TESTS)

# So that `make -j all test` does not build the libraries twice at once.
plain-programs: $(if $(filter all demo install deb wheel npm-package,$(MAKECMDGOALS)),all) | $(AFTER_DEPS)
	@$(MAKE) -s $(PARALLEL) programs

sanitized-programs: | $(AFTER_DEPS)
	@$(MAKE) -s $(PARALLEL) programs BUILD=$(SANITIZED) CFLAGS='$(SANITIZE)'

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

test-sanitized: sanitized-programs
	@$(RUN_TESTS) $(SANITIZED_RUN) -- $(TESTS)

LIVE_PACKAGES := linux-perf valgrind binutils clang golang-go nodejs npm ghc ghc-prof php-cli
LIVE_PACKAGES += php-xdebug graphviz python3-jsonschema

deps-live: deps
	@.ci/install-packages $(LIVE_PACKAGES)

# -rs lists each test that was skipped, and why.
.PHONY: deps-live test-live
test-live: plain-programs
	@$(RUN_TESTS) $(PLAIN_RUN) -- -rs tests/live tests/formats/*/live_*.py

.PHONY: deps-browser test-browser
deps-browser:
	@.ci/install-packages chromium chromium-driver python3-selenium fonts-dejavu-core

test-browser: JOBS = 0
test-browser: $(LIBRARY) | $(AFTER_DEPS)
	@$(RUN_TESTS) $(PLAIN_RUN) -- tests/browser

include tests/coverage.mk
-include $(UNIT_TESTS:=.d)
