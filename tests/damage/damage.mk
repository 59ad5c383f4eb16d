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
	@printf '%s\n' tests/formats/*/fixtures | xargs -P $(JOBS) -I {} \
	    sh -c '$(SANITIZED)/$(DAMAGE) 1 $(DAMAGE_SEED) {}/*'

-include $(DAMAGE_OBJECTS:.o=.d)
