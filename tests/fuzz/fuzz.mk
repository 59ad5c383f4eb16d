# make fuzz          runs each libFuzzer target for FUZZ_SECONDS, under ASan and UBSan
# make fuzz-perf     one of them: a format, `detect` or `options`
# make fuzz-short    a fixed number of runs from a fixed seed, as CI does
#
# What a target learns is kept in $(FUZZ)/corpus, and what it finds in $(FUZZ)/finds.

FUZZ := $(BUILD)/fuzz
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 300
FUZZ_LENGTH ?= -max_total_time=$(FUZZ_SECONDS)
FUZZ_CFLAGS := $(SANITIZE) -fsanitize=fuzzer-no-link

FUZZED_READERS := $(patsubst tests/formats/%/fixtures,%,$(wildcard tests/formats/*/fixtures)) detect
FUZZ_TARGETS := $(FUZZED_READERS) options
FUZZ_RUNS := $(FUZZ_TARGETS:%=fuzz-%)

$(FUZZED_READERS:%=$(BUILD)/fuzz_%): $(BUILD)/fuzz_%: tests/fuzz/fuzz_reader.c \
                                     $(BUILD)/tests/fuzz/invariants.o $(OBJECTS)
	$(CC) $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -DFUZZED_FORMAT='"$*"' \
	    -fsanitize=fuzzer -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/fuzz_options: $(BUILD)/tests/fuzz/fuzz_options.o $(OBJECTS)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ -lsqlite3 $(PROJECT_LIBS)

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
	@$(FUZZ)/fuzz_$* $(FUZZ_LENGTH) -max_len=16384 -timeout=25 -artifact_prefix=$(FUZZ)/finds/$*- \
	    $(FUZZ)/corpus/$* $(wildcard tests/formats/$(subst detect,*,$*)/fixtures) \
	    2>$(FUZZ)/$*.log || { tail -n 40 $(FUZZ)/$*.log; exit 1; }
	@echo "fuzz-$*: $$(tail -n 1 $(FUZZ)/$*.log)"

-include $(BUILD)/tests/fuzz/invariants.d $(BUILD)/tests/fuzz/fuzz_options.d
