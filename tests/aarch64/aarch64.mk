# make deps-aarch64    installs Debian's cross compiler and qemu-user
# make test-aarch64    cross-builds, and runs the unit and SQL tests in arm64 programs under qemu
#
# AARCH64_TESTS picks some of them.

AARCH64_TESTS ?= tests/unit tests/sql tests/formats
AARCH64 := $(BUILD)/aarch64
SYSROOT := $(abspath $(AARCH64))/sysroot
SYSROOT_PACKAGES := libsqlite3-dev libpcre2-dev libxxhash-dev libzstd-dev zlib1g-dev libcmocka-dev
SYSROOT_PACKAGES += sqlite3 python3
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
