# `make` builds build/profvtab.so. The README lists the other targets.

BUILD ?= build
CFLAGS ?= -O2 -g

LIBRARY := $(BUILD)/profvtab.so
SOURCES := $(sort $(wildcard ext/*.c ext/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

# _GNU_SOURCE and _DARWIN_C_SOURCE show what POSIX 2024 has, such as memmem, on older systems.
PROJECT_CPPFLAGS := -Iinclude -Iext -D_GNU_SOURCE -D_DARWIN_C_SOURCE -D_FILE_OFFSET_BITS=64
PROJECT_CFLAGS := -std=c11 -Wall -Wextra -fPIC -fvisibility=hidden -pthread
PROJECT_LIBS := -lzstd -lz -lm

.PHONY: all clean
all: $(LIBRARY)

$(LIBRARY): $(OBJECTS)
	$(CC) -shared $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# A unit test is one cmocka program, linked with all of the library's objects.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/test_*.c)))

$(UNIT_TESTS): %: %.o $(OBJECTS)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(PROJECT_LIBS) $(LDLIBS)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
