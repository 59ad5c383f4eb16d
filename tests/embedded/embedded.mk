# make test-threads        whatever uses threads, under ThreadSanitizer
# make measure-interrupt   how long each kind of long work takes to notice an interrupt

# These programs embed SQLite and the extension, and can make the system fail them.
EMBEDDED_TESTS := $(addprefix $(BUILD)/tests/unit/test_,faults hosting interrupt)
MEASURE_INTERRUPT := $(BUILD)/tests/embedded/measure_interrupt
EMBEDDED_SUPPORT := $(addprefix $(BUILD)/tests/embedded/,host.o injection.o long_work.o)
COMMA := ,
WRAPPED = $(shell sed -n 's/^WRAPPER[^,]*, \([a-z0-9_]*\).*/\1/p' tests/embedded/injection.c)

$(EMBEDDED_TESTS) $(MEASURE_INTERRUPT): $(EMBEDDED_SUPPORT)
$(EMBEDDED_TESTS) $(MEASURE_INTERRUPT): PROJECT_LIBS = -lpcre2-8 -l:libzstd.a -l:libz.a -lm -lsqlite3 \
                                                   $(WRAPPED:%=-Wl$(COMMA)--wrap=%)

$(MEASURE_INTERRUPT): %: %.o $(OBJECTS)
	$(call say,LINK) $(LINK) -o $@ $^ -lcmocka $(PROJECT_LIBS) $(LDLIBS)

.PHONY: measure-interrupt test-threads
measure-interrupt: $(MEASURE_INTERRUPT)
	@$(MEASURE_INTERRUPT) $(WORK)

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
