# make          builds build/profvtab.so, build/libprofvtab.a and build/bin/profvtab
#               V=1 shows the commands
#               ELFUTILS=0 builds without libelf and libdw, and so reads no binaries
# make install  installs them (ext/packaging/packaging.mk has PREFIX, dist and deb)
# make deps     installs the packages that the build, the demo and the tests need
# make demo     runs a few queries on the reports in examples/
# make test     runs every test, plain and under sanitizers (tests/tests.mk has more targets)
# make lint     checks layout and style; `make format` mends the layout

BUILD ?= build
CFLAGS ?= -O2 -g

# What differs between macOS and the systems that use ELF. The macOS half is untested.
SYSTEM := $(shell uname -s)
ifeq ($(SYSTEM),Darwin)
# Homebrew's SQLite comes first, because Apple's headers are for one that cannot load extensions.
HOMEBREW_PREFIX ?= $(or $(shell brew --prefix 2>/dev/null),/usr/local)
PLATFORM_CPPFLAGS := -I$(HOMEBREW_PREFIX)/opt/sqlite/include -I$(HOMEBREW_PREFIX)/include
# This shows lgamma_r.
PLATFORM_CPPFLAGS += -D_REENTRANT
# libiberty is part of binutils.
PLATFORM_CPPFLAGS += -I$(HOMEBREW_PREFIX)/opt/binutils/include
PLATFORM_LIBS := -L$(HOMEBREW_PREFIX)/lib -L$(HOMEBREW_PREFIX)/opt/binutils/lib -liconv
SQLITE3 ?= $(HOMEBREW_PREFIX)/opt/sqlite/bin/sqlite3
LIBRARY_SUFFIX := dylib
LIBRARY_LDFLAGS := -dynamiclib -Wl,-install_name,profvtab.dylib
# Apple's `ld -r` has made hidden symbols local already.
LOCALIZE_HIDDEN := :
ARCHIVE_LIBS := -L$(HOMEBREW_PREFIX)/opt/libarchive/lib -larchive
PLATFORM_CPPFLAGS += -I$(HOMEBREW_PREFIX)/opt/libarchive/include
ELFUTILS ?= 0
LINKER_CAN_WRAP :=
CAN_PRELOAD_SANITIZER :=
else
SQLITE3 ?= sqlite3
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
LIBRARY_SUFFIX := so
# The SONAME is the name that `.load profvtab` asks the loader's cache for. nodelete, because
# SQLite unloads a library whose entry point fails, though its tables may be registered already.
LIBRARY_LDFLAGS := -shared -Wl,-soname,profvtab.so -Wl,-z,nodelete
# libiberty comes only as an archive, whose names must not show in the host.
LIBRARY_LDFLAGS += -Wl,--exclude-libs,libiberty.a
LOCALIZE_HIDDEN = $(OBJCOPY) --localize-hidden
# Debian's shared libarchive would load libxml2 and ICU into every host.
ARCHIVE_LIBS ?= -l:libarchive.a -Wl,--exclude-libs,libarchive.a -lnettle -lbz2
ELFUTILS ?= 1
LINKER_CAN_WRAP := yes
CAN_PRELOAD_SANITIZER := yes
endif

VERSION := $(shell sed -n 's/.*define PROFVTAB_VERSION "\(.*\)"/\1/p' include/profvtab.h)
LIBRARY := $(BUILD)/profvtab.$(LIBRARY_SUFFIX)
STATIC_LIBRARY := $(BUILD)/libprofvtab.a
COMMAND := $(BUILD)/bin/profvtab
MAN_PAGE := ext/cli/profvtab.1
SOURCES := $(filter-out ext/cli/%,$(sort $(wildcard ext/*.c ext/*/*.c ext/*/*/*.c)))
# Each of these becomes a C string: flamegraph.js is flamegraph_js.
EMBEDDED := ext/writers/flamegraph.css ext/writers/flamegraph.js
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(EMBEDDED:%=$(BUILD)/%.o)

# Only these see SQLite, so the static library compiles them again, to call it directly.
ADAPTER_SOURCES := $(filter ext/profvtab.c ext/sqlite/%,$(SOURCES))
CORE_OBJECTS := $(ADAPTER_SOURCES:%.c=$(BUILD)/core/%.o)
STATIC_OBJECTS := $(CORE_OBJECTS) $(filter-out $(ADAPTER_SOURCES:%.c=$(BUILD)/%.o),$(OBJECTS))

# The command uses the library as any program would. That hides its names, so the few pieces of
# ext/base that the command needs are linked again.
COMMAND_QUERIES := $(patsubst %,sql/%.sql,top diff sides trend regressions compared flame flame_diff)
COMMAND_BASE := array buffer heap json_write number option_text pages task text utf8 visible
COMMAND_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard ext/cli/*.c)))
COMMAND_OBJECTS += $(COMMAND_QUERIES:%=$(BUILD)/%.o) $(COMMAND_BASE:%=$(BUILD)/ext/base/%.o)
ALL_EMBEDDED := $(EMBEDDED) $(COMMAND_QUERIES)

# Debian's Python comes first, because it can load extensions and some others cannot.
PYTHON ?= $(shell /usr/bin/python3 -c 'import pytest' 2>/dev/null && echo /usr/bin/python3 \
                  || echo python3)

# _GNU_SOURCE and _DARWIN_C_SOURCE show what POSIX 2024 has, such as memmem, on older systems.
PROJECT_CPPFLAGS := -Iinclude -Iext -D_GNU_SOURCE -D_DARWIN_C_SOURCE -D_FILE_OFFSET_BITS=64
PROJECT_CPPFLAGS += $(PLATFORM_CPPFLAGS) -DPROFVTAB_ELFUTILS=$(ELFUTILS)
PROJECT_CFLAGS := -std=c11 -Wall -Wextra -fPIC -fvisibility=hidden -pthread
ELF_LIBS := $(if $(filter 1,$(ELFUTILS)),-ldw -lelf)
PROJECT_LIBS := $(strip $(PLATFORM_LIBS) $(ELF_LIBS) $(ARCHIVE_LIBS) -llzma -lexpat -liberty -lpcre2-8 -lzstd -lz -lm)
COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP -c
LINK = $(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS)

# Debian's names for what `make deps` installs.
PACKAGES := gcc libc6-dev libsqlite3-dev libpcre2-dev libxxhash-dev libzstd-dev zlib1g-dev sqlite3
PACKAGES += libarchive-dev libbz2-dev libdw-dev libelf-dev libexpat1-dev liblzma-dev nettle-dev
PACKAGES += libiberty-dev libcmocka-dev python3-pytest python3-pytest-xdist zstd locales

# In `make -j deps test`, whatever needs a package waits for this.
AFTER_DEPS := $(filter deps deps-%,$(MAKECMDGOALS))

# Unless V=1, a recipe that starts with $(call say,WORD) prints that word and its target in place of
# the command, and one that starts with $(QUIET) prints nothing.
QUIET := $(if $(filter 1,$(V)),,@)
IS_SILENT := $(findstring s,$(filter-out --%,$(firstword -$(MAKEFLAGS))))
say = $(if $(QUIET),@$(if $(IS_SILENT),,printf '  %-5s %s\n' $(1) $@;))

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:

.PHONY: all deps demo clean
all: $(LIBRARY) $(STATIC_LIBRARY) $(COMMAND)

$(LIBRARY): $(OBJECTS)
	$(call say,LINK) $(LINK) $(LIBRARY_LDFLAGS) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS)

# One object, in which all but the entry point is local: no name of ours can clash with a program's.
$(BUILD)/core/libprofvtab.o: $(STATIC_OBJECTS)
	$(call say,MERGE) $(CC) -r -nostdlib -o $@ $^ && $(LOCALIZE_HIDDEN) $@

$(STATIC_LIBRARY): $(BUILD)/core/libprofvtab.o
	$(call say,AR) $(AR) rcs $@ $<

$(COMMAND): $(COMMAND_OBJECTS) $(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(call say,LINK) $(LINK) -o $@ $^ -lsqlite3 $(PROJECT_LIBS) $(LDLIBS)

$(CORE_OBJECTS): $(BUILD)/core/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE) -DSQLITE_CORE -o $@ $<

$(BUILD)/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,CC) $(COMPILE) -o $@ $<

$(ALL_EMBEDDED:%=$(BUILD)/%.c): $(BUILD)/%.c: %
	@mkdir -p $(@D)
	$(call say,EMBED) { echo 'const char $(subst .,_,$(<F))[] = {'; \
	  od -A n -v -t o1 $< | sed "s/[0-7]\{3\}/'\\\\&',/g"; echo '0};'; } >$@

$(ALL_EMBEDDED:%=$(BUILD)/%.o): %.o: %.c | $(AFTER_DEPS)
	$(call say,CC) $(COMPILE) -o $@ $<

deps:
	@.ci/install-packages $(PACKAGES)

demo: $(LIBRARY)
	@$(SQLITE3) -init /dev/null -batch -bail :memory: '.load $(LIBRARY)' '.read examples/demo.sql'

clean:
	rm -rf $(BUILD)

include ext/packaging/packaging.mk
include tests/tests.mk
-include $(OBJECTS:.o=.d) $(CORE_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
