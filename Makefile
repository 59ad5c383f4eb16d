# make          builds build/profvtab.so
# make deps     installs the packages that the build, the demo and the tests need
# make demo     runs a few queries on the reports in examples/
# make test     runs every test, plain and under sanitizers (tests/tests.mk has more targets)
# make lint     checks layout and style; `make format` mends the layout

BUILD ?= build
CFLAGS ?= -O2 -g
SQLITE3 ?= sqlite3

LIBRARY := $(BUILD)/profvtab.so
SOURCES := $(sort $(wildcard ext/*.c ext/*/*.c))
# Each of these becomes a C string: flamegraph.js is flamegraph_js.
EMBEDDED := ext/writers/flamegraph.css ext/writers/flamegraph.js
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(EMBEDDED:%=$(BUILD)/%.o)

COMMA := ,

# _GNU_SOURCE and _DARWIN_C_SOURCE show what POSIX 2024 has, such as memmem, on older systems.
PROJECT_CPPFLAGS := -Iinclude -Iext -D_GNU_SOURCE -D_DARWIN_C_SOURCE -D_FILE_OFFSET_BITS=64
PROJECT_CFLAGS := -std=c11 -Wall -Wextra -fPIC -fvisibility=hidden -pthread
PROJECT_LIBS := -lzstd -lz -lm
# SQLite unloads a library whose entry point fails, though its tables may be registered already.
LIBRARY_LDFLAGS := -shared $(if $(filter Darwin,$(shell uname -s)),,-Wl$(COMMA)-z$(COMMA)nodelete)

# Debian's names for what `make deps` installs.
PACKAGES := gcc libc6-dev libsqlite3-dev libxxhash-dev libzstd-dev zlib1g-dev sqlite3
PACKAGES += libcmocka-dev python3-pytest python3-pytest-xdist zstd

# In `make -j deps test`, whatever needs a package waits for this.
AFTER_DEPS := $(filter deps deps-%,$(MAKECMDGOALS))

MAKEFLAGS += --no-print-directory

.PHONY: all deps demo clean
all: $(LIBRARY)

$(LIBRARY): $(OBJECTS)
	$(CC) $(LIBRARY_LDFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS)

$(BUILD)/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(EMBEDDED:%=$(BUILD)/%.c): $(BUILD)/%.c: %
	@mkdir -p $(@D)
	{ echo 'const char $(subst .,_,$(<F))[] = {'; \
	  od -A n -v -t o1 $< | sed "s/[0-7]\{3\}/'\\\\&',/g"; echo '0};'; } >$@

$(EMBEDDED:%=$(BUILD)/%.o): %.o: %.c | $(AFTER_DEPS)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) -c -o $@ $<

deps:
	@.ci/install-packages $(PACKAGES)

demo: $(LIBRARY)
	@$(SQLITE3) -init /dev/null -batch -bail :memory: '.load $(LIBRARY)' '.read examples/demo.sql'

clean:
	rm -rf $(BUILD)

include tests/tests.mk
include tests/lint.mk
include tests/bench/matching.mk
include tests/fuzz/fuzz.mk
include tests/damage/damage.mk
include tests/bench/bench.mk
include tests/hosts/hosts.mk
-include $(OBJECTS:.o=.d)
